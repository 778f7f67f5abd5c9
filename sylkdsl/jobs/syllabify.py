"""Marking syllables in a lexicon or in TextGrids, and counting the words that parse."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, define, evolve

from sylkdsl.errors import SylkError
from sylkdsl.formats import textgrid
from sylkdsl.formats.files import lines, refuse_to_replace, write_file
from sylkdsl.formats.lexicon import SYLLABLE_MARK
from sylkdsl.formats.textgrid import Interval
from sylkdsl.formats.tiers import Stretch, TierChoice
from sylkdsl.jobs.options import Progress, no_progress
from sylkdsl.jobs.transcripts import Grids, Lexicon, Word, open_labelled
from sylkdsl.jobs.words import Parse, WordParser
from sylkdsl.model.spec import Spec
from sylkdsl.spelling import counted, listed, unique_names

SYLLABLE_TIER = "syllables"
UNPARSED = "?"
_ANY_TIERS = TierChoice()


class Unparsed(NamedTuple):
    word: Word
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

    def count(self, word: Word, parse: Parse) -> None:
        self.total += parse.is_word
        if parse.failure:
            self.failures.append(Unparsed(word, *parse.failure))

    def note_failures(self, note: Callable[[str], None]) -> None:
        if self.failures:
            firsts = [
                f"{each.word.text or each.cluster} in {each.word.place}" for each in self.failures
            ]
            words = counted(len(self.failures), "word")
            note(f"{words} left out, which the spec cannot parse: {listed(firsts, most=3)}")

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
    spec: Spec, source: str | Path, alphabet: str | None = None, tiers: TierChoice = _ANY_TIERS
) -> Coverage:
    """Which words of a lexicon, a TextGrid or a folder of TextGrids the spec parses."""
    transcripts = open_labelled(spec, Path(source), alphabet, tiers)
    parser, found = WordParser(spec, transcripts.alphabet), Coverage(transcripts.alphabet.name)
    for word in transcripts.source.words():
        found.count(word, parser.parse(word.labels))
    return found


def syllabify(
    spec: Spec,
    source: str | Path,
    output: str | Path | Callable[[str], object],
    alphabet: str | None = None,
    tiers: TierChoice = _ANY_TIERS,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Coverage:
    """Write the source again with its syllables, to a file, a folder or a function.

    A word that does not parse is kept and marked. No input file is replaced without `overwrite`.
    """
    source = Path(source)
    transcripts = open_labelled(spec, source, alphabet, tiers)
    transcripts.require_known_labels()
    parser, found = WordParser(spec, transcripts.alphabet), Coverage(transcripts.alphabet.name)
    read = transcripts.source
    assert isinstance(read, Lexicon | Grids)
    root = source if source.is_dir() else source.parent
    names = (
        {source: Path(source.name)}
        if isinstance(read, Lexicon)
        else {path: Path(f"{path.relative_to(root)}.TextGrid") for path in read.paths}
    )
    into_folder = source.is_dir() or len(names) > 1
    if callable(output) and into_folder:
        raise SylkError("several TextGrids need a folder to be written to: add -o DIR")
    targets = {}
    if not callable(output):
        output = Path(output)
        into_folder |= output.is_dir() or (isinstance(read, Grids) and not output.suffix)
        targets = {path: output / name if into_folder else output for path, name in names.items()}
        if not overwrite:
            refuse_to_replace(targets.values(), [source], f" {SYLLABLE_MARK} ")
    with progress("Syllabifying", len(names)) as step:
        for path in names:
            if isinstance(read, Lexicon):
                text = _marked_lexicon(read, parser, found)
            else:
                text = textgrid.dumps(_marked_grid(read, path, spec, parser, found))
            if callable(output):
                output(text)
            else:
                write_file(targets[path], text)
            step()
    return found


def _marked_lexicon(lexicon: Lexicon, parser: WordParser, found: Coverage) -> str:
    rows = []
    for number, (text, head, labels, comment) in enumerate(lexicon.lines, 1):
        body = ""
        if labels:
            parse = parser.parse(labels)
            body = parser.marked(parse, SYLLABLE_MARK)
            if parse.failure:
                found.count(Word(text, labels, lexicon.path, number), parse)
                note = " # does not parse: {} {}".format(*parse.failure)
                comment += "" if note in comment else note
            else:
                found.total += parse.is_word
        rows.append(head + body + comment)
    return lines(rows)


def _marked_grid(
    grids: Grids, path: Path, spec: Spec, parser: WordParser, found: Coverage
) -> textgrid.TextGrid:
    grid, words = grids.read(path)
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
