"""Words with their labels, from a lexicon or from TextGrids, and the alphabet that they are in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, partial
from glob import escape
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from sylkdsl.errors import SylkError
from sylkdsl.formats import lexicon, textgrid
from sylkdsl.formats.files import read_text
from sylkdsl.formats.labels import MANY_IN_ONE, OWN_FILE, Reader, files_in, find_labels
from sylkdsl.formats.tiers import Stretch, TierChoice, stretches
from sylkdsl.jobs.options import DataOptions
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
    """Aligned labels. They are read anew on each pass, so a corpus of any size fits in memory."""

    def __init__(self, readers: Mapping[Path, tuple[Path, Reader]], tiers: TierChoice) -> None:
        self._readers = readers
        self._tiers = tiers
        self.paths = list(readers)
        """Each utterance's path, without a suffix."""
        self.pauses: set[str] = set()
        """The labels of pauses, once the alphabet is known."""

    def file(self, utterance: Path) -> Path:
        return self._readers[utterance][0]

    def read(self, utterance: Path) -> tuple[textgrid.TextGrid, list[tuple[Word, Stretch]]]:
        path, read = self._readers[utterance]
        grid = read()
        return grid, [
            (Word(s.word, [each.text for each in s.intervals], path, time=s.intervals[0].start), s)
            for s in stretches(grid, str(path), self._tiers, self.pauses)
        ]

    def words(self) -> Iterator[Word]:
        return (word for path in self.paths for word, _ in self.read(path)[1])

    def label_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(word.labels for word in self.words()))


def open_labelled(spec: Spec, path: Path, alphabet: str | None, tiers: TierChoice) -> Transcripts:
    """A lexicon, a file of aligned labels or a folder of them."""
    candidates = candidate_alphabets(spec, alphabet)
    if path.is_dir():
        readers = find_labels(files_in(path), _timit_rate)
        if not readers:
            raise SylkError(f"there is no TextGrid or other label file in {path} or its folders")
    elif path.suffix.lower() in (*OWN_FILE, *MANY_IN_ONE):
        readers = find_labels(
            [path, *path.parent.glob(f"{escape(path.stem)}.[wW][rR][dD]")], _timit_rate
        )
    elif textgrid.is_textgrid(text := read_text(path)):
        readers = {path.with_suffix(""): (path, partial(textgrid.parse, text, str(path)))}
    else:
        return Transcripts(spec, Lexicon(path, text, candidates), candidates, path)
    return Transcripts(spec, Grids(readers, tiers), candidates, path)


def open_aligned(spec: Spec, path: Path, options: DataOptions) -> tuple[Grids, Alphabet]:
    """Aligned labels, all of which the alphabet knows."""
    transcripts = open_labelled(spec, path, options.alphabet, options.tiers)
    if not isinstance(transcripts.source, Grids):
        raise SylkError(f"{path} is no TextGrid or other file of aligned labels")
    transcripts.require_known_labels()
    return transcripts.source, transcripts.alphabet


def candidate_alphabets(spec: Spec, alphabet: str | None) -> list[Alphabet]:
    return [spec.alphabet(alphabet)] if alphabet else [*spec.alphabets.values()]


def _timit_rate(_utterance: Path) -> int:
    return 16_000


class Labelled(Protocol):
    def words(self) -> Iterator[Word]: ...

    def label_counts(self) -> Counter[str]: ...


class Transcripts:
    """Labelled words, with every label checked before any other work."""

    def __init__(
        self, spec: Spec, source: Labelled, candidates: list[Alphabet], path: Path
    ) -> None:
        self.source = source
        counts = source.label_counts()
        if not counts:
            raise SylkError(f"{path} holds no phones")
        self.alphabet = best_fit(candidates, counts, path)
        self.unknown = {
            label: n for label, n in counts.most_common() if not self.alphabet.knows(label)
        }

        if isinstance(source, Grids):
            sounds = {label: self.alphabet.read([label]).sounds for label in counts}
            source.pauses = {
                x for x, s in sounds.items() if s and s[0].phone in spec.inventory.pauses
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


def best_fit(candidates: list[Alphabet], counts: Mapping[str, int], path: Path) -> Alphabet:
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
