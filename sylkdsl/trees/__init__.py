"""Phonetic decision trees (Ngan 1998): their statistics, their growth and their use.

`sylk tree build` runs through these modules in order:

1. `planning` loads the statistics, and finds the questions and the roots.
2. `growth` splits the roots, best split first. For that, `search` shares the nodes among the cores,
   and `kernels` finds each node's best question.
3. `trimming` prunes the trees on held-out data, and merges leaves that are alike.
4. `storage` writes the result, which is a `forest.Forest`.

`schema` and `statistics` define the data. `accumulate` gathers it from a corpus, and `toolkits`
reads and writes Kaldi's and HTK's files.
"""
