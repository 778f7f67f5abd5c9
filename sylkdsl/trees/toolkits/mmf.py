"""HTK's text model files, and the occupancies from `HERest -s`, as statistics."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_rows, read_text
from sylkdsl.support.htk_strings import split_fields, unquoted
from sylkdsl.trees.labelled import from_names
from sylkdsl.trees.statistics import Statistics

_TOKEN = re.compile(
    r"""~(o)|~([a-z])\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s<]+)|<(\w+)>([^<~]*)"""
)
_KIND = re.compile(r"(MFCC|PLP|LPC|LPCEPSTRA|LPREFC|LPDELCEP|FBANK|MELSPEC|USER)(_[A-Z0])*")
_OTHER_COVARIANCES = {"INVCOVAR", "LLTCOVAR", "XFORM", "STREAM"}
_FLOOR = 1e-10
"""HHEd has none while it splits."""


class _Model(NamedTuple):
    states: list[Floats]
    """Each one's mean and then its mean square."""
    transitions: Floats


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: Iterator[tuple[str, str]] = (
            (f"~{m[1] or m[2]}", unquoted(m[3] or "")) if m[4] is None else (m[4].upper(), m[5])
            for m in _TOKEN.finditer(text)
        )
        self._tag, self._text = next(self._tokens, ("", ""))
        self.macros: dict[tuple[str, str], Any] = {}
        self.kind = "USER"

    def _take(self, *tags: str) -> str:
        if self._tag in _OTHER_COVARIANCES:
            raise ValueError("trees need one stream, with diagonal covariances")
        if self._tag not in tags:
            raise ValueError(f"expected <{tags[0]}>, but found {self._tag or 'the end'}")
        text, (self._tag, self._text) = self._text, next(self._tokens, ("", ""))
        return text

    def _pass_over(self, until: Sequence[str]) -> None:
        while self._tag and self._tag not in until and self._tag[0] != "~":
            if self._tag != "GCONST" and _KIND.fullmatch(self._tag):
                self.kind = self._tag
            self._take(self._tag)

    def parse(self) -> None:
        while self._tag:
            self._pass_over(())
            macro = self._tag
            if (name := self._take(macro)) and macro[1] in "hsmuvt":
                self.macros[macro, name] = self._part(macro)

    def _part(self, macro: str) -> Any:
        """Written out here, or named."""
        if self._tag == macro:
            if (key := (macro, self._take(macro))) not in self.macros:
                raise ValueError(f"the macro {' '.join(key)} is not defined before it is used")
            return self.macros[key]
        if macro == "~h":
            self._pass_over(["STATE"])
            states = []
            while self._tag == "STATE":
                self._take("STATE")
                states.append(self._part("~s"))
            model = _Model(states, self._part("~t").reshape(len(states) + 2, -1))
            self._take("ENDHMM")
            return model
        if macro == "~s":
            self._pass_over(["MIXTURE", "MEAN"])
            if self._tag != "MIXTURE":
                return self._part("~m").copy()
            weights, gaussians = [], []
            while self._tag == "MIXTURE":
                weights.append(float(self._take("MIXTURE").split()[1]))
                gaussians.append(self._part("~m"))
            return np.average(gaussians, axis=0, weights=weights)
        if macro == "~m":
            mean, variance = self._part("~u"), self._part("~v")
            self._pass_over(["MIXTURE", "STATE", "TRANSP"])
            return np.concatenate([mean, variance + mean**2])
        tag = {"~u": "MEAN", "~v": "VARIANCE", "~t": "TRANSP"}[macro]
        numbers = np.fromstring(self._take(tag), sep=" ")
        if len(numbers) - 1 != numbers[0] ** (2 if macro == "~t" else 1):
            raise ValueError(f"a <{tag}> is not of the size that it says. Is the file binary?")
        return numbers[1:]


def read_mmf(models: Sequence[Path], occupancies: Path) -> Statistics:
    parser = _Parser("\n".join(map(read_text, models)))
    try:
        parser.parse()
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise SylkError(f"{models[-1]} is not a whole HTK text model file: {error}") from None
    found = []
    for line, fields in read_rows(occupancies, split_fields):
        model = parser.macros.get(("~h", name := unquoted("".join(fields[1:2]))))
        counts = np.array([float(f) for f in fields[3:] if re.fullmatch(r"\d+\.?\d*(e.\d+)?", f)])
        if model is None or not len(counts) == len(model.states) == len(fields) - 3:
            fault = "is not among the models" if model is None else "needs a count for each state"
            raise SylkError(f"{occupancies}:{line}: `{name}` {fault}")
        found.append((name, model, counts))
    sizes = {len(state) for _, model, _ in found for state in model.states}
    if len(sizes) != 1:
        raise SylkError(f"{occupancies} lists no model, or its models differ in size")
    # HERest gives a shared state's whole count for each model that has it.
    uses = Counter(id(state) for _, model, _ in found for state in model.states)
    names, numbers, states, shares = zip(
        *(
            (name, at, state, counts[at] / uses[id(state)])
            for name, model, counts in found
            for at, state in enumerate(model.states)
        ),
        strict=True,
    )
    moments = np.column_stack([np.ones(len(names)), states]) * np.array(shares)[:, None]
    features = f"<VECSIZE> {min(sizes) // 2} <{parser.kind}>"
    statistics = from_names(names, numbers, moments, features, _FLOOR)
    schema = statistics.schema
    firsts = {schema.read(name)[schema.centre - 1]: model for name, model, _ in found[::-1]}
    transitions = {phone: model.transitions.tolist() for phone, model in sorted(firsts.items())}
    return evolve(statistics, schema=evolve(schema, transitions=transitions))
