"""Time-aligned labels in any format, each as the TextGrid that it would be.

TIMIT `.phn` and `.wrd` count samples. HTK `.lab` files and MLFs count 100 ns, and may name a word
after its first phone. Festival `.lab` files give end times, after a header that ends in `#`. A CTM
gives utterance, channel, start and duration in seconds.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from math import isfinite
from pathlib import Path

from sylkdsl.errors import SylkError
from sylkdsl.formats import textgrid
from sylkdsl.formats.files import read_rows, read_text
from sylkdsl.formats.textgrid import Interval, TextGrid, Tier

Reader = Callable[[], TextGrid]
Rows = list[tuple[int, list[str]]]

OWN_FILE = (".textgrid", ".phn", ".lab")
"""In order of preference. Beside a TextGrid, a `.lab` is usually only the words."""
MANY_IN_ONE = (".mlf", ".ctm")
HTK_UNITS = 10_000_000
_CENTRE = re.compile(r"[^-]+-([^+]+)\+.+")
_WORD_POSITION = re.compile(r"(.+)_([BEIS])")
_OCTAL = re.compile(rb"\\([0-3][0-7]{2})")


def files_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if not p.name.startswith(".") and p.is_file())


def find_labels(
    files: Iterable[Path], rate_of: Callable[[Path], int]
) -> dict[Path, tuple[Path, Reader]]:
    """For each utterance, by its path without a suffix: where its labels are, and their reader."""
    by_suffix: dict[str, dict[Path, Path]] = defaultdict(dict)
    for path in files:
        by_suffix[path.suffix.lower()][path.with_suffix("")] = path
    found: dict[Path, tuple[Path, Reader]] = {}
    for suffix, entries in zip(MANY_IN_ONE, (_mlf_entries, _ctm_entries), strict=True):
        for path in by_suffix[suffix].values():
            for name, read in entries(path):
                if found.setdefault(path.with_name(name), (path, read))[1] is not read:
                    raise SylkError(
                        f"`{name}` has labels twice, in {found[path.with_name(name)][0]} and {path}"
                    )
    for stem, path in by_suffix[".lab"].items():
        found.setdefault(stem, (path, partial(_lab, path)))
    for stem, path in by_suffix[".phn"].items():
        found[stem] = path, partial(_timit, path, by_suffix[".wrd"].get(stem), rate_of(stem))
    for stem, path in by_suffix[".textgrid"].items():
        found[stem] = path, partial(_textgrid, path)
    return dict(sorted(found.items()))


def _textgrid(path: Path) -> TextGrid:
    return textgrid.parse(read_text(path), str(path))


def _grid(path: Path, phones: list[Interval], words: list[Interval]) -> TextGrid:
    for before, after in pairwise(phones):
        if after.start < before.end - 1e-4:
            raise SylkError(
                f"{path}: `{before.text}` and `{after.text}` overlap at {after.start:g} s"
            )
    whole = TextGrid(0.0, max((each.end for each in phones + words), default=0.0), [])
    tiers: list[Tier] = [textgrid.filled_tier("words", whole, words)] if words else []
    return TextGrid(0.0, whole.end, [*tiers, textgrid.filled_tier("phones", whole, phones)])


def _timed(path: Path, number: int, fields: list[str], units: float, form: str) -> Interval:
    try:
        start, end, label = float(fields[0]) / units, float(fields[1]) / units, fields[2]
        if isfinite(end) and 0 <= start <= end:
            return Interval(round(start, 7), round(end, 7), label)
    except ValueError, IndexError:
        pass
    raise SylkError(f"{path}:{number}: expected {form}, with times that run forward")


def _timit(path: Path, words: Path | None, rate: int) -> TextGrid:
    def intervals(source: Path) -> list[Interval]:
        return [
            _timed(source, *row, rate, "a first sample, a last and a label")
            for row in read_rows(source)
        ]

    spoken = intervals(words) if words else []
    # Two words may share a phone. It goes to the second.
    ends = [min(a.end, b.start) for a, b in pairwise(spoken)]
    apart = [
        word._replace(end=end) for word, end in zip(spoken, ends, strict=False) if end > word.start
    ]
    return _grid(path, intervals(path), apart + spoken[-1:])


def _lab(path: Path) -> TextGrid:
    rows = read_rows(path)
    header = next((at for at, (_, fields) in enumerate(rows) if fields == ["#"]), None)
    if header is None:
        return _htk(path, rows)
    phones: list[Interval] = []
    for number, fields in rows[header + 1 :]:
        start = str(phones[-1].end if phones else 0)
        phones.append(
            _timed(
                path,
                number,
                [start, fields[0], *fields[2:3]],
                1,
                "an end time, a colour and a label",
            )
        )
    return _grid(path, phones, [])


def _htk(path: Path, rows: Rows) -> TextGrid:
    rows = rows[: next((at for at, (_, fields) in enumerate(rows) if fields == ["///"]), None)]
    in_seconds = any("." in field for _, fields in rows for field in fields[:2])
    phones: list[Interval] = []
    words: list[Interval] = []
    for number, fields in rows:
        start, end, name = _timed(
            path, number, fields, 1 if in_seconds else HTK_UNITS, "a start, an end and a label"
        )
        centre = _CENTRE.fullmatch(name := htk_name(name))
        phones.append(Interval(start, end, centre[1] if centre else name))
        if named := [field for field in fields[3:] if not re.fullmatch(r"[-+.\de]*\d", field)]:
            words.append(Interval(start, end, htk_name(named[0])))
        elif words:
            words[-1] = words[-1]._replace(end=end)
    return _grid(path, phones, words)


def htk_name(field: str) -> str:
    """HTK may put a name in quotes, and writes bytes outside ASCII in octal."""
    if len(field) > 2 and field[0] == field[-1] and field[0] in "\"'":
        field = field[1:-1]
    return _OCTAL.sub(lambda found: bytes([int(found[1], 8)]), field.encode()).decode(
        errors="replace"
    )


def _mlf_entries(path: Path) -> Iterator[tuple[str, Reader]]:
    name: str | None = None
    rows: Rows = []
    for number, fields in read_rows(path):
        if name is None and fields != ["#!MLF!#"]:
            name, rows = re.split(r"[/\\]", " ".join(fields).strip('"'))[-1].rpartition(".")[0], []
            if not name or not fields[0].startswith('"') or {"->", "=>"} & set(fields):
                raise SylkError(f'{path}:{number}: expected an entry\'s name, such as "*/one.lab"')
        elif name and fields == ["."]:
            yield name, partial(_htk, path, rows)
            name = None
        else:
            rows.append((number, fields))
    if name:
        raise SylkError(f"{path} ends inside the entry for `{name}`")


def _ctm_entries(path: Path) -> Iterator[tuple[str, Reader]]:
    utterances = defaultdict(list)
    for number, fields in read_rows(path):
        if not fields[0].startswith(";;"):
            form = "an utterance, a channel, a start, a duration and a label"
            start = _timed(path, number, ["0", *fields[2:3], "-"], 1, form).end
            _, length, label = _timed(path, number, ["0", *fields[3:5]], 1, form)
            utterances[Path(fields[0]).name or "-"].append(
                Interval(start, round(start + length, 7), label)
            )
    for name, phones in utterances.items():
        yield name, partial(_ctm, path, sorted(phones))


def _ctm(path: Path, marked: list[Interval]) -> TextGrid:
    """Kaldi's endings `_B`, `_I`, `_E` and `_S` say where the words are."""
    phones: list[Interval] = []
    words: list[Interval] = []
    for each in marked:
        found = _WORD_POSITION.fullmatch(each.text)
        phones.append(each._replace(text=found[1]) if found else each)
        if found and (found[2] in "BS" or not words):
            words.append(each._replace(text=f"word {len(words) + 1}"))
        elif found:
            words[-1] = words[-1]._replace(end=each.end)
    return _grid(path, phones, words)
