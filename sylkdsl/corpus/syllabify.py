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
from sylkdsl.corpus.transcripts import Grids, LabelledWord, Lexicon, open_labelled
from sylkdsl.corpus.words import UNKNOWN_LABEL, Parse, WordParser
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import Note
from sylkdsl.support.files import lines
from sylkdsl.support.outputs import OutputFile, writers_for_each
from sylkdsl.support.wording import counted, in_prose, unique_names
lazy from sylkdsl.compiler.loader import SpecSource, load

SYLLABLE_TIER = "syllables"
UNPARSED = "?"
_ANY_TIERS = TierChoice()


class Unparsed(NamedTuple):
    word: LabelledWord
    reason: str
    cluster: str


@define
class Coverage:
    alphabet: str
    total: int = 0
    failures: list[Unparsed] = Factory(list)

    @property
    def parsed(self) -> int:
        return self.total - len(self.failures)

    def count(self, word: LabelledWord, parse: Parse) -> None:
        self.total += parse.is_word
        if parse.failure:
            reason, cluster = parse.failure
            placed = word.at_label(cluster) if reason == UNKNOWN_LABEL else word
            self.failures.append(Unparsed(placed, reason, cluster))

    def note_failures(self, note: Callable[[str], None]) -> None:
        if self.failures:
            firsts = [
                f"{each.word.text or each.cluster} in {each.word.place}" for each in self.failures
            ]
            words = counted(len(self.failures), "word")
            note(f"{words} left out, which the spec cannot parse: {in_prose(firsts, most=3)}")

    def as_json(self) -> dict[str, object]:
        failures = [
            {
                "word": word.text,
                "phones": " ".join(word.labels),
                "reason": reason,
                "cluster": cluster,
                "file": str(word.file),
                **({"line": word.line} if word.line else {"time": word.time}),
            }
            for word, reason, cluster in self.failures
        ]
        counts = {"total": self.total, "parsed": self.parsed}
        return {**counts, "alphabet": self.alphabet, "failures": failures}


def coverage(
    spec: SpecSource,
    source: str | Path,
    alphabet: str | None = None,
    tiers: TierChoice = _ANY_TIERS,
    *,
    note: Note = warnings.warn,
) -> Coverage:
    """Which words of a lexicon, a TextGrid or a folder of TextGrids the spec parses.

    A spec with no constituents, as from `import_spec`, is only asked whether it knows their phones.
    """
    spec = load(spec)
    options = DataOptions(alphabet=alphabet, tiers=tiers, note=note)
    transcripts = open_labelled(spec, Path(source), options)
    found = Coverage(transcripts.alphabet.name)
    if spec.network.spoken:
        parser = WordParser(spec, transcripts.alphabet)
        for word in transcripts.source.words():
            found.count(word, parser.parse(word.labels))
        return found
    note("the spec has no syllable yet, so a word counts as parsed if its phones are known")
    for word in transcripts.source.words():
        found.total += 1
        if unknown := next(filter(transcripts.unknown.__contains__, word.labels), None):
            found.failures.append(Unparsed(word.at_label(unknown), UNKNOWN_LABEL, unknown))
    return found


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
    """Write the source again with its syllables, to a file, a folder or a function.

    A word that does not parse is kept and marked. Without `overwrite`, only an unchanged output of
    this call is replaced.
    """
    spec, source = load(spec), Path(source)
    options = DataOptions(alphabet=alphabet, tiers=tiers, note=note)
    output = output if callable(output) else Path(output)
    transcripts = open_labelled(spec, source, options, skip=None if callable(output) else output)
    transcripts.require_known_labels()
    parser, found = WordParser(spec, transcripts.alphabet), Coverage(transcripts.alphabet.name)
    read = transcripts.source
    if isinstance(read, Lexicon):
        if not callable(output):
            path = output / source.name if output.is_dir() else output
            output = OutputFile(path, "lexicon", overwrite=overwrite, inputs=[source]).write
        output(_marked_lexicon(read, parser, found))
        return found
    assert isinstance(read, Grids)
    writers = writers_for_each(
        [read.name(utterance, ".TextGrid") for utterance in read.utterances],
        output,
        "syllable tiers",
        from_folder=source.is_dir(),
        overwrite=overwrite,
        inputs={*map(read.file, read.utterances)},
    )
    with progress("Syllabifying", len(writers)) as step:
        for utterance, write in zip(read.utterances, writers, strict=True):
            write(textgrid.dumps(_marked_grid(read, utterance, spec, parser, found)))
            step()
    return found


def _marked_lexicon(lexicon: Lexicon, parser: WordParser, found: Coverage) -> str:
    rows = []
    for number, line in enumerate(lexicon.lines, 1):
        if not line.labels:
            rows.append(line.tail)
            continue
        parse = parser.parse(line.labels)
        row = line.with_phones(parser.marked(parse, SYLLABLE_MARK))
        if parse.failure:
            found.count(LabelledWord(line.word, line.labels, lexicon.path, number), parse)
            comment = " # does not parse: {} {}".format(*parse.failure)
            if comment not in line.tail:
                row += comment
        else:
            found.total += parse.is_word
        rows.append(row)
    return lines(rows)


def _marked_grid(
    grids: Grids, utterance: Utterance, spec: Spec, parser: WordParser, found: Coverage
) -> textgrid.TextGrid:
    grid, words = grids.read(utterance)
    tiers: dict[str | None, list[Interval]] = {name: [] for name in [None, *spec.network.planes]}
    for word, stretch in words:
        parse = parser.parse(word.labels)
        found.count(word, parse)
        times = sound_times(parse, stretch)
        for tier, start, end, text in _spans(parse, spec, parser):
            tiers[tier].append(Interval(times[start][0], times[end - 1][1], text))
    names = unique_names(
        [*(tier.name for tier in grid.tiers), *(t or SYLLABLE_TIER for t in tiers)]
    )
    added = [
        textgrid.filled_tier(name, grid, intervals)
        for name, intervals in zip(names[len(grid.tiers) :], tiers.values(), strict=True)
    ]
    return evolve(grid, tiers=grid.tiers + added)


def sound_times(parse: Parse, stretch: Stretch) -> list[tuple[float, float]]:
    """When each sound starts and ends. The phones of one label share its time equally."""
    intervals = stretch.intervals
    if parse.reading.extents is None:
        return [interval[:2] for interval in intervals]
    times: list[tuple[float, float]] = []
    for _, run in groupby(parse.reading.extents, key=lambda extent: extent[0]):
        extents = list(run)
        # A label that is passed over, or a mark on its own, goes with the sound after it.
        start, end = (
            times[-1][1] if times else intervals[0].start,
            intervals[extents[-1][1] - 1].end,
        )
        cuts = [start + (end - start) * n / len(extents) for n in range(len(extents))]
        times += pairwise([*cuts, end])
    return [*times[:-1], (times[-1][0], intervals[-1].end)] if times else []


def _spans(
    parse: Parse, spec: Spec, parser: WordParser
) -> Iterator[tuple[str | None, int, int, str]]:
    """Each interval to add: its plane (None for the syllable), its sounds and its text."""
    for start, end in pairwise([0, *parse.ends]):
        if end not in parse.others:
            yield None, start, end, parser.written(parse, start, end)
            at = start
            for plane, member in parser.parts(parse, start, end).items():
                if member and spec.network.planes[plane].prosody:
                    yield plane, start, end, member[0]
                elif member:
                    yield plane, at, at + len(member), parser.written(parse, at, at + len(member))
                    at += len(member)
        elif parse.others[end]:
            yield None, start, end, f"{UNPARSED} {parser.written(parse, start, end)}"
