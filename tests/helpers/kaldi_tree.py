from pathlib import Path

import numpy as np


def kaldi_leaves(path, contexts):
    """Follows a tree in Kaldi's text form."""
    tokens = iter(Path(path).read_text().split()[4:])

    def node():
        kind = next(tokens)
        if kind in ("NULL", "CE"):
            return kind == "CE" and int(next(tokens))
        key, count = int(next(tokens)) + 1, next(tokens)
        values = set(map(int, iter(tokens.__next__, "]"))) if kind == "SE" else None
        _, *children, _ = (
            next(tokens),
            *(node() for _ in range(int(count) if values is None else 2)),
            next(tokens),
        )
        return lambda row: children[row[key] if values is None else row[key] not in values]

    root, leaves = node(), []
    for row in contexts.tolist():
        at = root
        while callable(at):
            at = at(row)
        leaves.append(at)
    return np.array(leaves)
