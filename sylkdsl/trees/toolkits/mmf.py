"""HTK's text model files (MMFs), and the occupancies from `HERest -s`, as statistics."""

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
    r"""~(?P<options>o)
      | ~(?P<macro>[a-z]) \s* (?P<name> "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | [^\s<]+ )
      | <(?P<keyword>\w+)> (?P<arguments>[^<~]*)""",
    re.VERBOSE,
)
_PARAMETER_KIND = re.compile(
    r"(MFCC|PLP|LPC|LPCEPSTRA|LPREFC|LPDELCEP|FBANK|MELSPEC|USER)(_[A-Z0])*"
)
_OCCUPANCY = re.compile(r"\d+\.?\d*(e.\d+)?")
_UNSUPPORTED = frozenset({"INVCOVAR", "LLTCOVAR", "XFORM", "STREAM"})
_ARRAY_KEYWORDS = frozendict({"~u": "MEAN", "~v": "VARIANCE", "~t": "TRANSP"})
_KEPT_MACROS = frozenset({"~h", "~s", "~m", *_ARRAY_KEYWORDS})
_FLOOR = 1e-10
"""Next to no variance floor, since HHEd has none while it splits."""


class HtkModel(NamedTuple):
    """One HMM. Models that share a state hold the same array object for it."""

    states: list[Floats]
    """For each emitting state: its mean and then its mean square, over all its mixtures."""
    transitions: Floats


class MmfParser:
    """Reads the macros of a text model file, keeping what trees need."""

    macros: dict[tuple[str, str], Any]
    """By type and name, such as ("~h", "sil"): an `HtkModel` for `~h`, and otherwise an array."""
    parameter_kind: str

    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self._advance()
        self.macros = {}
        self.parameter_kind = "USER"

    def parse(self) -> None:
        """Fill `macros`. A damaged file raises ValueError, IndexError or ZeroDivisionError."""
        while self._tag:
            self._skip_keywords(until=())
            macro = self._tag
            name = self._take(macro)
            if name and macro in _KEPT_MACROS:
                self.macros[macro, name] = self._value(macro)

    def _advance(self) -> None:
        self._tag, self._text = next(self._tokens, ("", ""))

    def _take(self, tag: str) -> str:
        """Pass the current token, which must have this tag, and return its text."""
        if self._tag in _UNSUPPORTED:
            raise ValueError("trees need one stream, with diagonal covariances")
        if self._tag != tag:
            raise ValueError(f"expected <{tag}>, but found {self._tag or 'the end'}")
        text = self._text
        self._advance()
        return text

    def _skip_keywords(self, until: Sequence[str]) -> None:
        """Pass keywords up to one of these or a macro, noting any parameter kind among them."""
        while self._tag and self._tag not in until and not self._tag.startswith("~"):
            if _PARAMETER_KIND.fullmatch(self._tag):
                self.parameter_kind = self._tag
            self._take(self._tag)

    def _value(self, macro: str) -> Any:
        """Read a value of a macro's type, whether it is written out here or only named."""
        if self._tag == macro:
            name = self._take(macro)
            if (macro, name) not in self.macros:
                raise ValueError(f"the macro {macro} {name} is not defined before it is used")
            return self.macros[macro, name]
        match macro:
            case "~h":
                return self._model()
            case "~s":
                return self._state()
            case "~m":
                return self._gaussian()
            case _:
                return self._array(_ARRAY_KEYWORDS[macro])

    def _model(self) -> HtkModel:
        self._skip_keywords(until=["STATE"])
        states = []
        while self._tag == "STATE":
            self._take("STATE")
            states.append(self._value("~s"))
        transitions = self._value("~t").reshape(len(states) + 2, -1)
        self._take("ENDHMM")
        return HtkModel(states, transitions)

    def _state(self) -> Floats:
        self._skip_keywords(until=["MIXTURE", "MEAN"])
        if self._tag != "MIXTURE":
            # A copy, since two states that share a Gaussian are still two states.
            return np.array(self._value("~m"))
        weights = []
        gaussians = []
        while self._tag == "MIXTURE":
            arguments = self._take("MIXTURE").split()
            weights.append(float(arguments[1]))
            gaussians.append(self._value("~m"))
        return np.asarray(np.average(gaussians, axis=0, weights=weights))

    def _gaussian(self) -> Floats:
        mean = self._value("~u")
        variance = self._value("~v")
        self._skip_keywords(until=["MIXTURE", "STATE", "TRANSP"])
        return np.concatenate([mean, variance + mean**2])

    def _array(self, keyword: str) -> Floats:
        numbers = np.fromstring(self._take(keyword), sep=" ")
        size = numbers[0] ** 2 if keyword == "TRANSP" else numbers[0]
        if len(numbers) - 1 != size:
            raise ValueError(f"a <{keyword}> is not of the size that it says. Is the file binary?")
        return numbers[1:]


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Yield each macro's type with its name, and each keyword in capitals with its arguments."""
    for token in _TOKEN.finditer(text):
        if token["keyword"]:
            yield token["keyword"].upper(), token["arguments"]
        elif token["macro"]:
            yield f"~{token['macro']}", unquoted(token["name"])
        else:
            yield "~o", ""


def read_mmf(models: Sequence[Path], occupancies: Path) -> Statistics:
    """Return a row for each state of each model that the file of occupancies lists.

    A state's mixtures are pooled into one Gaussian. Raises SylkError if a file is damaged or
    binary, or has several streams or full covariances.
    """
    parser = MmfParser("\n".join(map(read_text, models)))
    try:
        parser.parse()
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise SylkError(f"{models[-1]} is not a whole HTK text model file: {error}") from None
    listed = _read_occupancies(occupancies, parser)
    sizes = {len(state) for _, model, _ in listed for state in model.states}
    if len(sizes) != 1:
        raise SylkError(f"{occupancies} lists no model, or its models differ in size")

    # HERest gives a shared state's whole occupancy for each model that has it.
    uses = Counter(id(state) for _, model, _ in listed for state in model.states)
    names = []
    state_numbers = []
    states = []
    shares = []
    for name, model, counts in listed:
        for number, state in enumerate(model.states):
            names.append(name)
            state_numbers.append(number)
            states.append(state)
            shares.append(counts[number] / uses[id(state)])
    moments = np.column_stack([np.ones(len(names)), states]) * np.array(shares)[:, None]
    features = f"<VECSIZE> {min(sizes) // 2} <{parser.parameter_kind}>"
    statistics = from_names(names, state_numbers, moments, features, _FLOOR)

    schema = statistics.schema
    first_models: dict[str, HtkModel] = {}
    for name, model, _ in listed:
        first_models.setdefault(schema.read(name)[schema.centre - 1], model)
    transitions = {
        phone: first_models[phone].transitions.tolist() for phone in sorted(first_models)
    }
    return evolve(statistics, schema=evolve(schema, transitions=transitions))


def _read_occupancies(path: Path, parser: MmfParser) -> list[tuple[str, HtkModel, list[float]]]:
    """Read lines of a number, a model's name, its count of examples, and each state's occupancy."""
    listed = []
    for line, fields in read_rows(path, split_fields):
        name = unquoted(fields[1]) if len(fields) > 1 else ""
        model = parser.macros.get(("~h", name))
        if model is None:
            raise SylkError(f"{path}:{line}: `{name}` is not among the models")
        counts = fields[3:]
        if len(fields) != 3 + len(model.states) or not all(map(_OCCUPANCY.fullmatch, counts)):
            raise SylkError(f"{path}:{line}: `{name}` needs a count for each state")
        listed.append((name, model, [float(count) for count in counts]))
    return listed
