"""Words with their labels, from a lexicon or from TextGrids, and the alphabet that they are in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.formats import lexicon, textgrid
from sylkdsl.formats.files import read_text
from sylkdsl.formats.tiers import Stretch, TierChoice, stretches
from sylkdsl.model.alphabet import Alphabet
from sylkdsl.model.spec import Spec
from sylkdsl.spelling import contrast, counted, listed, look_alike, quoted

_MOST_LABELS_SHOWN = 20


class Word(NamedTuple):
    text: str
    labels: list[str]
    file: Path
    line: int | None = None
    time: float | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else f"{self.file} at {self.time:g} s"


class Lexicon:
    def __init__(self, path: Path, text: str, alphabets: list[Alphabet]) -> None:
        self.path = path
        is_label = cache(lambda label: any(each.is_sound(label) for each in alphabets))
        self.lines = lexicon.parse(text, str(path), is_label)

    def words(self) -> Iterator[Word]:
        for number, line in enumerate(self.lines, 1):
            if line.labels:
                yield Word(line.word, line.labels, self.path, number)

    def label_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(line.labels for line in self.lines))


class Grids:
    """TextGrids are read anew on each pass, so a corpus of any size fits in memory."""

    def __init__(self, root: Path, paths: list[Path], tiers: TierChoice) -> None:
        self.root = root
        self.paths = paths
        self._tiers = tiers

    def read(self, path: Path) -> tuple[textgrid.TextGrid, list[tuple[Word, Stretch]]]:
        grid = textgrid.parse(read_text(path), str(path))
        return grid, [
            (Word(s.word, [each.text for each in s.intervals], path, time=s.intervals[0].start), s)
            for s in stretches(grid, str(path), self._tiers)
        ]

    def words(self) -> Iterator[Word]:
        return (word for path in self.paths for word, _ in self.read(path)[1])

    def label_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(word.labels for word in self.words()))


class Transcripts:
    """A lexicon, a TextGrid or a folder of them, with every label checked before any other work."""

    def __init__(self, spec: Spec, path: Path, alphabet: str | None, tiers: TierChoice) -> None:
        candidates = [spec.alphabet(alphabet)] if alphabet else [*spec.alphabets.values()]
        self.source: Lexicon | Grids
        if path.is_dir():
            self.source = Grids(path, _textgrids_in(path), tiers)
        elif textgrid.is_textgrid(text := read_text(path)) or path.suffix.lower() == ".textgrid":
            self.source = Grids(path.parent, [path], tiers)
        else:
            self.source = Lexicon(path, text, candidates)
        counts = self.source.label_counts()
        if not counts:
            raise SylkError(f"{path} holds no phones")
        self.alphabet = _best_fit(candidates, counts, path)
        self.unknown = {
            label: n for label, n in counts.most_common() if not self.alphabet.knows(label)
        }

    def require_known_labels(self) -> None:
        if not self.unknown:
            return
        shown = [*self.unknown][:_MOST_LABELS_SHOWN]
        firsts: dict[str, str] = {}
        for word in self.source.words():
            for label in self.unknown.keys() & word.labels:
                firsts.setdefault(label, word.place)
        rows = [f"the alphabet `{self.alphabet.name}` lacks {counted(len(self.unknown), 'label')}:"]
        for label in shown:
            count = counted(self.unknown[label], "time")
            rows.append(f"  {label!r:.40}, {count}, first in {firsts[label]}{self._advice(label)}")
        rows += ["  ..."] * (len(self.unknown) > len(shown))
        raise SylkError("\n".join([*rows, "Correct the labels, or add them to the spec"]))

    def _advice(self, label: str) -> str:
        if twin := look_alike(label, sorted(self.alphabet.labels)):
            return f": {contrast(label, twin)}"
        recased = [each for each in (label.upper(), label.lower()) if self.alphabet.knows(each)]
        return f": it has `{recased[0]}`, and case matters" if recased else ""


def _textgrids_in(folder: Path) -> list[Path]:
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".textgrid" and not path.name.startswith(".")
    )
    if not found:
        raise SylkError(f"there is no TextGrid in {folder} or the folders inside it")
    return found


def _best_fit(candidates: list[Alphabet], counts: Mapping[str, int], path: Path) -> Alphabet:
    if len(candidates) == 1:
        return candidates[0]
    known = {each.name: sum(n for x, n in counts.items() if each.knows(x)) for each in candidates}
    most, total = max(known.values()), sum(counts.values())
    if most * 2 <= total:
        shares = [f"`{name}` knows {n / total:.0%}" for name, n in known.items()]
        first = listed(quoted(sorted(counts, key=lambda label: -counts[label])[:5]))
        raise SylkError(
            f"no alphabet of the spec fits {path}, whose commonest labels are {first}: "
            f"{listed(shares)}. Choose one with --alphabet to see what it lacks"
        )
    best = [each for each in candidates if known[each.name] == most]
    # Alphabets that read every label alike are one alphabet as far as this input goes.
    readings = {tuple(tuple(each.read([label]).sounds) for label in counts) for each in best}
    if len(readings) > 1:
        names = listed(quoted(each.name for each in best))
        raise SylkError(f"{names} both fit {path}, but read it differently. Choose with --alphabet")
    return best[0]
