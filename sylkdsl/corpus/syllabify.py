"""Marking syllables in a lexicon or in TextGrids, and counting the words that parse."""

import warnings
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, define, evolve

from sylkdsl.corpus import textgrid
from sylkdsl.corpus.index import Utterance
from sylkdsl.corpus.lexicon import SYLLABLE_MARK
from sylkdsl.corpus.options import DataOptions, Progress, no_progress
from sylkdsl.corpus.textgrid import Interval
from sylkdsl.corpus.tiers import Stretch, TierChoice
from sylkdsl.corpus.transcripts import AlignedCorpus, LabelledWord, Lexicon, open_labelled
from sylkdsl.corpus.words import UNKNOWN_LABEL, Parse, WordParser
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import Note
from sylkdsl.support.files import joined_lines
from sylkdsl.support.outputs import OutputFile, writers_for_each
from sylkdsl.support.wording import counted, in_prose, unique_names
lazy from sylkdsl.compiler.loader import SpecSource, load

SYLLABLE_TIER = "syllables"
UNPARSED = "?"
"""In the syllable tier, this starts the text of a run of phones that does not parse."""
_ANY_TIERS = TierChoice()


class Unparsed(NamedTuple):
    """A word that the spec does not parse, and its first fault."""

    word: LabelledWord
    reason: str
    cluster: str
    """The labels at fault, with spaces between them."""


@define
class Coverage:
    """How many words were read, and which of them the spec does not parse."""

    alphabet: str
    """The name of the alphabet in which the words were read."""
    total: int = 0
    failures: list[Unparsed] = Factory(list)

    @property
    def parsed(self) -> int:
        """The number of words that divide wholly into syllables."""
        return self.total - len(self.failures)

    def count(self, word: LabelledWord, parse: Parse) -> None:
        """Add a word to the total, and to the failures if it has one. Pauses are not counted."""
        if parse.is_word:
            self.total += 1
        if parse.failure:
            reason, cluster = parse.failure
            located = word.at_label(cluster) if reason == UNKNOWN_LABEL else word
            self.failures.append(Unparsed(located, reason, cluster))

    def note_failures(self, note: Callable[[str], None]) -> None:
        """If any words failed, give one note that counts them and says where the first are."""
        if self.failures:
            places = [
                f"{word.text or cluster} in {word.place}" for word, _, cluster in self.failures
            ]
            words = counted(len(self.failures), "word")
            note(f"{words} left out, which the spec cannot parse: {in_prose(places, most=3)}")

    def as_json(self) -> dict[str, object]:
        """The counts and every failure, as `sylk coverage` prints them in JSON."""
        return {
            "total": self.total,
            "parsed": self.parsed,
            "alphabet": self.alphabet,
            "failures": [_failure_as_json(failure) for failure in self.failures],
        }


def _failure_as_json(failure: Unparsed) -> dict[str, object]:
    word = failure.word
    fields: dict[str, object] = {
        "word": word.text,
        "phones": " ".join(word.labels),
        "reason": failure.reason,
        "cluster": failure.cluster,
        "file": str(word.file),
    }
    if word.line:
        fields["line"] = word.line
    else:
        fields["time"] = word.time
    return fields


def coverage(
    spec: SpecSource,
    source: str | Path,
    alphabet: str | None = None,
    tiers: TierChoice = _ANY_TIERS,
    *,
    note: Note = warnings.warn,
) -> Coverage:
    """Find which words of a lexicon, a file of aligned labels or a folder of them the spec parses.

    A word with an unknown label counts as a failure. If the spec has no constituents, as one from
    `import_spec` has none, that is the only kind of failure. Raises SylkError for a source that
    cannot be read, or that no alphabet of the spec fits.
    """
    spec = load(spec)
    options = DataOptions(alphabet=alphabet, tiers=tiers, note=note)
    transcripts = open_labelled(spec, Path(source), options)
    counts = Coverage(transcripts.alphabet.name)
    if spec.network.spoken:
        parser = WordParser(spec, transcripts.alphabet)
        for word in transcripts.source.words():
            counts.count(word, parser.parse(word.labels))
        return counts
    note("the spec has no syllable yet, so a word counts as parsed if its phones are known")
    for word in transcripts.source.words():
        counts.total += 1
        unknown = next((label for label in word.labels if label in transcripts.unknown), None)
        if unknown:
            counts.failures.append(Unparsed(word.at_label(unknown), UNKNOWN_LABEL, unknown))
    return counts


def syllabify(
    spec: SpecSource,
    source: str | Path,
    output: str | Path | Callable[[str], object],
    alphabet: str | None = None,
    tiers: TierChoice = _ANY_TIERS,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
    note: Note = warnings.warn,
) -> Coverage:
    """Write a copy of the source with its syllables marked, to a file, a folder or a function.

    A lexicon gains dots between syllables. Aligned labels become TextGrids, with a tier for the
    syllables and one for each plane. A word that does not parse is kept and marked, but an unknown
    label raises SylkError. Without `overwrite`, only an unchanged output of this call is replaced.
    """
    spec = load(spec)
    source = Path(source)
    options = DataOptions(alphabet=alphabet, tiers=tiers, note=note)
    output = output if callable(output) else Path(output)
    transcripts = open_labelled(spec, source, options, skip=None if callable(output) else output)
    transcripts.require_known_labels()
    parser = WordParser(spec, transcripts.alphabet)
    counts = Coverage(transcripts.alphabet.name)
    corpus = transcripts.source
    if isinstance(corpus, Lexicon):
        if not callable(output):
            path = output / source.name if output.is_dir() else output
            output = OutputFile(path, "lexicon", overwrite=overwrite, inputs=[source]).write
        output(_marked_lexicon(corpus, parser, counts))
        return counts
    assert isinstance(corpus, AlignedCorpus)
    writers = writers_for_each(
        [corpus.name(utterance, ".TextGrid") for utterance in corpus.utterances],
        output,
        "syllable tiers",
        from_folder=source.is_dir(),
        overwrite=overwrite,
        inputs={corpus.file(utterance) for utterance in corpus.utterances},
    )
    with progress("Syllabifying", len(writers)) as step:
        for utterance, write in zip(corpus.utterances, writers, strict=True):
            grid = _marked_grid(corpus, utterance, spec, parser, counts)
            write(textgrid.dumps(grid))
            step()
    return counts


def _marked_lexicon(lexicon: Lexicon, parser: WordParser, counts: Coverage) -> str:
    """The lexicon's text with dots between syllables. Each word is added to `counts`."""
    rows = []
    for number, line in enumerate(lexicon.lines, 1):
        if not line.labels:
            rows.append(line.tail)
            continue
        parse = parser.parse(line.labels)
        row = line.with_phones(parser.marked(parse, SYLLABLE_MARK))
        if parse.failure:
            counts.count(LabelledWord(line.word, line.labels, lexicon.path, number), parse)
            reason, cluster = parse.failure
            comment = f" # does not parse: {reason} {cluster}"
            if comment not in line.tail:
                row += comment
        elif parse.is_word:
            counts.total += 1  # `count` would need a LabelledWord, which is slow to make
        rows.append(row)
    return joined_lines(rows)


def _marked_grid(
    grids: AlignedCorpus, utterance: Utterance, spec: Spec, parser: WordParser, counts: Coverage
) -> textgrid.TextGrid:
    """The utterance's TextGrid with the new tiers at its end. Each word is added to `counts`."""
    grid, words = grids.read(utterance)
    planes = [*spec.network.planes]
    intervals_by_plane: dict[str | None, list[Interval]] = {plane: [] for plane in [None, *planes]}
    for word, stretch in words:
        parse = parser.parse(word.labels)
        counts.count(word, parse)
        times = sound_times(parse, stretch)
        for plane, start, end, text in _spans(parse, spec, parser):
            intervals_by_plane[plane].append(Interval(times[start][0], times[end - 1][1], text))
    old_names = [tier.name for tier in grid.tiers]
    new_names = unique_names([*old_names, SYLLABLE_TIER, *planes])[len(old_names) :]
    new_tiers = [
        textgrid.filled_tier(name, grid, intervals)
        for name, intervals in zip(new_names, intervals_by_plane.values(), strict=True)
    ]
    return evolve(grid, tiers=grid.tiers + new_tiers)


def sound_times(parse: Parse, stretch: Stretch) -> list[tuple[float, float]]:
    """The start and end of each sound of a word, in seconds.

    The sounds of one label share its time equally. A label that gives no sound, such as a mark on
    its own, lends its time to the sound after it, or at the end of the word to the last.
    """
    intervals = stretch.intervals
    if parse.reading.extents is None:
        return [interval[:2] for interval in intervals]
    times: list[tuple[float, float]] = []
    start = intervals[0].start
    for _, of_one_label in groupby(parse.reading.extents, key=lambda extent: extent[0]):
        extents = list(of_one_label)
        last_label = extents[-1][1] - 1
        end = intervals[last_label].end
        starts = [start + (end - start) * at / len(extents) for at in range(len(extents))]
        times += pairwise([*starts, end])
        start = end
    if times:
        times[-1] = (times[-1][0], intervals[-1].end)
    return times


def _spans(
    parse: Parse, spec: Spec, parser: WordParser
) -> Iterator[tuple[str | None, int, int, str]]:
    """Each interval to add: its plane (None for the syllable), its range of sounds and its text."""
    for start, end, parts, is_pause in parser.pieces(parse):
        if is_pause:
            continue
        text = parser.written(parse, start, end)
        if parts is None:
            yield None, start, end, f"{UNPARSED} {text}"
            continue
        yield None, start, end, text
        part_start = start
        for plane, member in parts.items():
            if not member:
                continue
            if spec.network.planes[plane].prosody:
                yield plane, start, end, member[0]
            else:
                part_end = part_start + len(member)
                yield plane, part_start, part_end, parser.written(parse, part_start, part_end)
                part_start = part_end
