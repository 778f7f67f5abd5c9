"""Edits to a spec that a corpus supports.

Start at `advice`. It divides the corpus with `study`, collects what `refinements`, `constraints`,
`classes` and `phones` find, and writes that into the spec with `edits`.
"""
