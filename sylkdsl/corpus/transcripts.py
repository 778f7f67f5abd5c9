"""Words with their labels, from a lexicon or from TextGrids, and the alphabet that they are in."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Protocol

from sylkdsl.corpus import lexicon, textgrid, trigraphs
from sylkdsl.corpus.index import LABEL_SUFFIXES, CorpusIndex, Utterance, index_labels
from sylkdsl.corpus.labels import LabelSource, read_textgrid
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.tiers import Stretch, Tiers, find_tiers, stretches
from sylkdsl.spec.alphabet import Alphabet, Sound
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import decode, read_bytes
from sylkdsl.support.folders import note_paths
from sylkdsl.support.messages import ALPHABET, advice
from sylkdsl.support.wording import contrast, counted, in_prose, look_alike, normalise, quoted

# How many labels an error lists. Both are judgements of what is easy to read.
_MAX_UNKNOWN_SHOWN = 20
_MAX_COMMONEST_SHOWN = 5
_MAUS_PAUSES = "<p:>", "<p>"
"""WebMAUS's labels for a pause."""


class LabelledWord(NamedTuple):
    """A word's labels, and where it is: at a `line` of a lexicon, or at a `time` in seconds."""

    text: str
    labels: list[str]
    file: Path
    line: int | None = None
    time: float | None = None
    starts: Sequence[float] = ()
    """In an aligned corpus, the start of each label, in seconds."""

    @property
    def place(self) -> str:
        """The file and the line or time, as a message gives them."""
        return f"{self.file}:{self.line}" if self.line else f"{self.file} at {self.time:g} s"

    def at_label(self, label: str) -> LabelledWord:
        """The same word, with its time moved to where `label` first starts, if it has times."""
        if not self.starts:
            return self
        return self._replace(time=self.starts[self.labels.index(label)])


class Lexicon:
    """A pronouncing dictionary in memory. `alphabets` tell its phones from other fields."""

    def __init__(self, path: Path, text: str, alphabets: list[Alphabet]) -> None:
        self.path = path

        @cache
        def is_label(label: str) -> bool:
            return any(alphabet.is_sound(label) for alphabet in alphabets)

        self.lines = lexicon.parse(text, str(path), is_label)

    def words(self) -> Iterator[LabelledWord]:
        """Each entry in order, without comments and blank lines."""
        for number, line in enumerate(self.lines, 1):
            if line.labels:
                yield LabelledWord(line.word, line.labels, self.path, number)

    def label_counts(self) -> Counter[str]:
        """How many times each label occurs."""
        return Counter(chain.from_iterable(line.labels for line in self.lines))


class AlignedCorpus:
    """Aligned labels. They are read anew on each pass, so a corpus of any size fits in memory.

    The constructor reads them all once. It raises SylkError for any that are faulty, and gives a
    note for each thing that had to be assumed.
    """

    def __init__(
        self,
        index: CorpusIndex,
        options: DataOptions,
        alphabets: Collection[Alphabet] = (),
        planes: Collection[str] = (),
    ) -> None:
        """A label that none of the `alphabets` knows is read as Praat or WebMAUS means it.

        A tier that is named after one of the `planes` is never taken for the word tier.
        """
        options.refuse(f"{index.root} holds aligned labels, and is no table", "label", "speaker")
        self.root = index.root
        self.utterances = index.utterances
        self._choice = options.tiers
        self._planes = planes
        self.pauses: set[str] = set()
        """The labels of pauses. `Transcripts` sets them when it has chosen the alphabet."""
        self._respelled: dict[str, str] = {}
        self._counts = Counter[str]()
        for text, count in self._check_and_count(options.note).items():
            label = normalise(text.strip())
            if not any(alphabet.knows(label) for alphabet in alphabets):
                self._respelled[label] = _from_praat_or_maus(label)
            self._counts[self._respelled.get(label, label)] += count
        del self._counts[""]

    def _check_and_count(self, note: Note) -> Counter[str]:
        """Read every utterance, give the notes, and count the phone labels as they are written."""
        counts = Counter[str]()
        files_by_remark = defaultdict(list)
        for utterance in self.utterances:
            _, tiers, remarks = self._tiers(utterance)
            counts.update(interval.text for interval in tiers.phones.items)
            for remark in dict.fromkeys(remarks):
                files_by_remark[remark].append(self.file(utterance))
        for remark, files in files_by_remark.items():
            note_paths(files, "utterance", remark, note)
        return counts

    def _tiers(self, utterance: Utterance) -> tuple[textgrid.TextGrid, Tiers, list[str]]:
        grid, remarks = utterance.read_labels()
        tiers = find_tiers(grid, str(self.file(utterance)), self._choice, self._planes)
        if tiers.remark:
            remarks = [*remarks, tiers.remark]
        return grid, tiers, remarks

    def file(self, utterance: Utterance) -> Path:
        """The file that holds an utterance's labels. An MLF or a CTM holds those of many."""
        return _source(utterance).file

    def name(self, utterance: Utterance, suffix: str) -> Path:
        """The path of an utterance's output, relative to a folder of outputs."""
        return Path(f"{_source(utterance).stem.relative_to(self.root)}{suffix}")

    def read(
        self, utterance: Utterance
    ) -> tuple[textgrid.TextGrid, list[tuple[LabelledWord, Stretch]]]:
        """An utterance's TextGrid, and each of its words with the intervals of its phones."""
        grid, tiers, _ = self._tiers(utterance)
        path = self.file(utterance)
        words = []
        for stretch in stretches(tiers, self.pauses, self._respelled):
            starts, _, labels = zip(*stretch.intervals, strict=True)
            word = LabelledWord(stretch.word, [*labels], path, time=starts[0], starts=starts)
            words.append((word, stretch))
        return grid, words

    def words(self) -> Iterator[LabelledWord]:
        """Each word of each utterance, in order. The files are read as they are reached."""
        for utterance in self.utterances:
            _, words = self.read(utterance)
            for word, _ in words:
                yield word

    def label_counts(self) -> Counter[str]:
        """How many times each phone label occurs, as `read` spells it."""
        return self._counts


def _from_praat_or_maus(label: str) -> str:
    """A label with Praat's trigraphs as IPA. WebMAUS's pause becomes an empty label."""
    if label in _MAUS_PAUSES:
        return ""
    return normalise(trigraphs.to_unicode(label))


def _source(utterance: Utterance) -> LabelSource:
    assert utterance.labels
    return utterance.labels


def index_or_text(path: Path, options: DataOptions, skip: Path | None = None) -> CorpusIndex | str:
    """The index of a file or folder of aligned labels, or the text of any other file.

    The folder `skip`, which is for outputs, is not searched.
    """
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
    """Open a lexicon, a file of aligned labels or a folder of them, and choose the alphabet.

    Unknown labels are allowed: see `Transcripts.unknown`. The folder `skip` is not searched.
    """
    candidates = candidate_alphabets(spec, options.alphabet)
    content = index_or_text(path, options, skip)
    source: Labelled
    if isinstance(content, str):
        source = Lexicon(path, content, candidates)
    else:
        source = AlignedCorpus(content, options, candidates, spec.network.planes)
    return Transcripts(spec, source, candidates, path)


def open_aligned(
    spec: RuntimeSpec, source: Path | CorpusIndex, options: DataOptions, skip: Path | None = None
) -> tuple[AlignedCorpus, Alphabet]:
    """Open aligned labels, and choose their alphabet. The folder `skip` is not searched.

    Raises SylkError if the source is a lexicon, or if the alphabet lacks any label.
    """
    index = index_or_text(source, options, skip) if isinstance(source, Path) else source
    if isinstance(index, str):
        raise SylkError(f"{source} is no TextGrid or other file of aligned labels")
    candidates = candidate_alphabets(spec, options.alphabet)
    grids = AlignedCorpus(index, options, candidates, spec.network.planes)
    path = source if isinstance(source, Path) else index.root
    transcripts = Transcripts(spec, grids, candidates, path)
    transcripts.require_known_labels()
    return grids, transcripts.alphabet


def candidate_alphabets(spec: RuntimeSpec, alphabet: str | None) -> list[Alphabet]:
    """The alphabet of this name, or with no name, all of the spec's."""
    return [spec.alphabet(alphabet)] if alphabet else [*spec.alphabets.values()]


class Labelled(Protocol):
    """Any source of labelled words: a lexicon, aligned labels or a table."""

    def words(self) -> Iterator[LabelledWord]:
        """Each word in order. It may be called more than once."""

    def label_counts(self) -> Counter[str]:
        """How many times each label occurs in `words`."""


class Transcripts:
    """A source of labelled words, with the alphabet that fits it and the labels that it lacks.

    Raises SylkError, which names `path`, if there are no phones or no one alphabet fits.
    """

    def __init__(
        self, spec: RuntimeSpec, source: Labelled, candidates: list[Alphabet], path: Path
    ) -> None:
        self.source = source
        counts = source.label_counts()
        if not counts:
            raise SylkError(f"{path} holds no phones")
        self.alphabet = best_fit(candidates, counts, path)
        self.unknown = {
            label: count for label, count in counts.most_common() if not self.alphabet.knows(label)
        }
        """The count of each label that the alphabet lacks, from the commonest."""
        if isinstance(source, AlignedCorpus):
            source.pauses = {label for label in counts if self._is_pause(label, spec)}

    def _is_pause(self, label: str, spec: RuntimeSpec) -> bool:
        sounds = self.alphabet.read([label]).sounds
        return bool(sounds) and sounds[0].phone in spec.inventory.pauses

    def require_known_labels(self) -> None:
        """Raise SylkError if any label is unknown. It lists the commonest, and where each is."""
        if not self.unknown:
            return
        first_places: dict[str, str] = {}
        for word in self.source.words():
            for label in self.unknown.keys() & word.labels:
                first_places.setdefault(label, word.at_label(label).place)
        rows = [f"the alphabet `{self.alphabet.name}` lacks {counted(len(self.unknown), 'label')}:"]
        for label in islice(self.unknown, _MAX_UNKNOWN_SHOWN):
            count = counted(self.unknown[label], "time")
            hint = self._hint(label)
            rows.append(f"  '{label:.40}', {count}, first in {first_places[label]}{hint}")
        if len(self.unknown) > _MAX_UNKNOWN_SHOWN:
            rows.append("  ...")
        rows.append("Correct the labels, or add them to the spec")
        raise SylkError("\n".join(rows))

    def _hint(self, label: str) -> str:
        """A clause about a known label that looks like this one, or nothing if there is none."""
        if similar := look_alike(label, sorted(self.alphabet.labels)):
            return f": {contrast(label, similar)}"
        for recased in (label.upper(), label.lower()):
            if self.alphabet.knows(recased):
                return f": it has `{recased}`, and case matters"
        return ""


def best_fit(candidates: list[Alphabet], counts: Mapping[str, int], path: Path) -> Alphabet:
    """The alphabet that knows the most of the counted labels. A lone candidate is always taken.

    Raises SylkError, which names `path`, if none knows more than half, or if several know equally
    many and read them differently.
    """
    if len(candidates) == 1:
        return candidates[0]
    known = {alphabet.name: _count_known(alphabet, counts) for alphabet in candidates}
    most = max(known.values())
    total = sum(counts.values())
    if most * 2 <= total:
        shares = [f"`{name}` knows {count / total:.0%}" for name, count in known.items()]
        by_frequency = sorted(counts, key=lambda label: -counts[label])
        commonest = in_prose(quoted(by_frequency[:_MAX_COMMONEST_SHOWN]))
        raise SylkError(
            advice(
                t"no alphabet of the spec fits {path}, whose commonest labels are {commonest}: "
                t"{in_prose(shares)}. Choose one with {ALPHABET} to see what it lacks"
            )
        )
    best = [alphabet for alphabet in candidates if known[alphabet.name] == most]
    # Alphabets that read every label alike are one alphabet as far as this input goes.
    readings = {_sounds_of_labels(alphabet, counts) for alphabet in best}
    if len(readings) > 1:
        names = in_prose(quoted(alphabet.name for alphabet in best))
        raise SylkError(
            advice(t"{names} both fit {path}, but read it differently. Choose with {ALPHABET}")
        )
    return best[0]


def _count_known(alphabet: Alphabet, counts: Mapping[str, int]) -> int:
    return sum(count for label, count in counts.items() if alphabet.knows(label))


def _sounds_of_labels(alphabet: Alphabet, labels: Iterable[str]) -> tuple[tuple[Sound, ...], ...]:
    return tuple(tuple(alphabet.read([label]).sounds) for label in labels)
