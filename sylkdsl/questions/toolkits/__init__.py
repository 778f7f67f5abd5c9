"""Question sets, as each toolkit takes them. `sylk compile` writes a folder for each.

`hed` serves HTK, HTS and Merlin, which share one file format. `kaldi`, `sphinx` and `mfa` serve
one toolkit each. `mfa` is the shortest, and `sphinx` is the one to copy.

To add a toolkit:

1. Write a module here with a function `(spec: Spec, alphabet: Alphabet) -> Export`. It gives the
   text of each file by name, and any notes for the user. It opens no file, and must give the same
   bytes for the same spec, so sort whatever comes from a set.
2. In it, spell the phones with `Symbols(spec, alphabet, rewrite)`, where `rewrite` gives a label
   as the toolkit can read it (see `symbols.escape`), or is `str` if it can read any. End with
   `export.list_renamed(symbols, "renamed.txt")`.
3. If the toolkit asks about bare sets of phones, take them from `phone_sets.phone_questions`, and
   the trees' roots from `symbols.roots()`. If it matches wildcards against whole labels, take
   them from `patterns.LabelPatterns`, as `hed.prove_patterns` does.
4. Add the function to `EXPORTS` in `sylkdsl/authoring/build.py`. Its key names the folder.
5. Describe the files in docs/exports.md. Test them in tests/questions/test_exports.py, where the
   `built` fixture compiles several specs, one of them with awkward phone names.

Exports of *trained trees* are elsewhere, in `sylkdsl.trees.toolkits`.
"""
