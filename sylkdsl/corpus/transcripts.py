"""Words with their labels, from a lexicon or from TextGrids, and the alphabet that they are in."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from sylkdsl.corpus import lexicon, textgrid, trigraphs
from sylkdsl.corpus.index import (
    LABEL_SUFFIXES,
    CorpusIndex,
    LabelSource,
    Utterance,
    index_labels,
)
from sylkdsl.corpus.labels import read_textgrid
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.tiers import Stretch, Tiers, find_tiers, stretches
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import decode, read_bytes
from sylkdsl.support.folders import note_paths
from sylkdsl.support.wording import contrast, counted, in_prose, look_alike, normalise, quoted

_MAX_LABELS_SHOWN = 20
_MAUS_PAUSES = "<p:>", "<p>"


class LabelledWord(NamedTuple):
    text: str
    labels: list[str]
    file: Path
    line: int | None = None
    time: float | None = None
    starts: Sequence[float] = ()
    """Of each label, in an aligned corpus."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else f"{self.file} at {self.time:g} s"

    def at_label(self, label: str) -> LabelledWord:
        """The same word, placed at the time of one of its labels."""
        return self._replace(time=self.starts[self.labels.index(label)]) if self.starts else self


class Lexicon:
    def __init__(self, path: Path, text: str, alphabets: list[Alphabet]) -> None:
        self.path = path
        is_label = cache(lambda label: any(each.is_sound(label) for each in alphabets))
        self.lines = lexicon.parse(text, str(path), is_label)

    def words(self) -> Iterator[LabelledWord]:
        for number, line in enumerate(self.lines, 1):
            if line.labels:
                yield LabelledWord(line.word, line.labels, self.path, number)

    def label_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(line.labels for line in self.lines))


class Grids:
    """Aligned labels. They are read anew on each pass, so a corpus of any size fits in memory.

    Making it reads them all once, which refuses any that are faulty and notes what was assumed.
    """

    def __init__(
        self,
        index: CorpusIndex,
        options: DataOptions,
        alphabets: Collection[Alphabet] = (),
        planes: Collection[str] = (),
    ) -> None:
        """A label that none of the `alphabets` knows is read as Praat or WebMAUS means it."""
        options.refuse(f"{index.root} holds aligned labels, and is no table", "label", "speaker")
        self.root, self.utterances = index
        self._choice = options.tiers
        self._planes = planes
        self.pauses: set[str] = set()
        """The labels of pauses, once the alphabet is known."""
        written = Counter[str]()
        files_by_remark = defaultdict(list)
        for utterance in self.utterances:
            _, tiers, remarks = self._tiers(utterance)
            written.update(interval.text for interval in tiers.phones.items)
            for remark in dict.fromkeys(remarks):
                files_by_remark[remark].append(_source(utterance).file)
        for remark, files in files_by_remark.items():
            note_paths(files, "utterance", remark, options.note)
        self._respelled: dict[str, str] = {}
        self._counts = Counter[str]()
        for text, count in written.items():
            label = normalise(text.strip())
            if not any(alphabet.knows(label) for alphabet in alphabets):
                meant = "" if label in _MAUS_PAUSES else normalise(trigraphs.to_unicode(label))
                self._respelled[label] = meant
            self._counts[self._respelled.get(label, label)] += count
        del self._counts[""]

    def _tiers(self, utterance: Utterance) -> tuple[textgrid.TextGrid, Tiers, list[str]]:
        grid, remarks = utterance.read_labels()
        tiers = find_tiers(grid, str(_source(utterance).file), self._choice, self._planes)
        return grid, tiers, [*remarks, tiers.remark] if tiers.remark else remarks

    def file(self, utterance: Utterance) -> Path:
        """The one that holds its labels."""
        return _source(utterance).file

    def name(self, utterance: Utterance, suffix: str) -> Path:
        """The path that its output has, within a folder of outputs."""
        return Path(f"{_source(utterance).stem.relative_to(self.root)}{suffix}")

    def read(
        self, utterance: Utterance
    ) -> tuple[textgrid.TextGrid, list[tuple[LabelledWord, Stretch]]]:
        grid, tiers, _ = self._tiers(utterance)
        path = self.file(utterance)
        words = []
        for stretch in stretches(tiers, self.pauses, self._respelled):
            starts, _, labels = zip(*stretch.intervals, strict=True)
            words.append(
                (LabelledWord(stretch.word, [*labels], path, None, starts[0], starts), stretch)
            )
        return grid, words

    def words(self) -> Iterator[LabelledWord]:
        return (word for utterance in self.utterances for word, _ in self.read(utterance)[1])

    def label_counts(self) -> Counter[str]:
        return self._counts


def _source(utterance: Utterance) -> LabelSource:
    assert utterance.labels
    return utterance.labels


def index_or_text(path: Path, options: DataOptions, skip: Path | None = None) -> CorpusIndex | str:
    """Aligned labels, in a file or a folder; or else the text of a file that holds none."""
    if path.is_dir() or path.suffix.lower() in LABEL_SUFFIXES:
        return index_labels(path, options.note, skip)
    data = read_bytes(path)
    if textgrid.is_textgrid(data):
        source = LabelSource(path, path.with_suffix(""), partial(read_textgrid, path, data=data))
        return CorpusIndex(path.parent, [Utterance(None, source)])
    options.refuse(f"{path} is no TextGrid", "tiers")
    return decode(data, str(path))


def open_labelled(
    spec: RuntimeSpec, path: Path, options: DataOptions, skip: Path | None = None
) -> Transcripts:
    """A lexicon, a file of aligned labels or a folder of them. `skip` is a folder of outputs."""
    candidates = candidate_alphabets(spec, options.alphabet)
    found = index_or_text(path, options, skip)
    if isinstance(found, str):
        return Transcripts(spec, Lexicon(path, found, candidates), candidates, path)
    return Transcripts(
        spec, Grids(found, options, candidates, spec.network.planes), candidates, path
    )


def open_aligned(
    spec: RuntimeSpec, source: Path | CorpusIndex, options: DataOptions, skip: Path | None = None
) -> tuple[Grids, Alphabet]:
    """Aligned labels, all of which the alphabet knows."""
    index = index_or_text(source, options, skip) if isinstance(source, Path) else source
    if isinstance(index, str):
        raise SylkError(f"{source} is no TextGrid or other file of aligned labels")
    candidates = candidate_alphabets(spec, options.alphabet)
    grids = Grids(index, options, candidates, spec.network.planes)
    path = source if isinstance(source, Path) else index.root
    transcripts = Transcripts(spec, grids, candidates, path)
    transcripts.require_known_labels()
    return grids, transcripts.alphabet


def candidate_alphabets(spec: RuntimeSpec, alphabet: str | None) -> list[Alphabet]:
    return [spec.alphabet(alphabet)] if alphabet else [*spec.alphabets.values()]


class Labelled(Protocol):
    def words(self) -> Iterator[LabelledWord]: ...

    def label_counts(self) -> Counter[str]: ...


class Transcripts:
    """Labelled words, with every label checked before any other work."""

    def __init__(
        self, spec: RuntimeSpec, source: Labelled, candidates: list[Alphabet], path: Path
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
        shown = [*self.unknown][:_MAX_LABELS_SHOWN]
        firsts: dict[str, str] = {}
        for word in self.source.words():
            for label in self.unknown.keys() & word.labels:
                firsts.setdefault(label, word.at_label(label).place)
        rows = [f"the alphabet `{self.alphabet.name}` lacks {counted(len(self.unknown), 'label')}:"]
        for label in shown:
            count = counted(self.unknown[label], "time")
            rows.append(f"  '{label:.40}', {count}, first in {firsts[label]}{self._advice(label)}")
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
        first = in_prose(quoted(sorted(counts, key=lambda label: -counts[label])[:5]))
        raise SylkError(
            f"no alphabet of the spec fits {path}, whose commonest labels are {first}: "
            f"{in_prose(shares)}. Choose one with --alphabet to see what it lacks"
        )
    best = [each for each in candidates if known[each.name] == most]
    # Alphabets that read every label alike are one alphabet as far as this input goes.
    readings = {tuple(tuple(each.read([label]).sounds) for label in counts) for each in best}
    if len(readings) > 1:
        names = in_prose(quoted(each.name for each in best))
        raise SylkError(f"{names} both fit {path}, but read it differently. Choose with --alphabet")
    return best[0]
