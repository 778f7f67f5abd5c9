"""Statistics for each context and state, from an aligned corpus, as Kaldi's `acc-tree-stats` gives.

Labels are read in order, in the calling thread. Each utterance's sound is then measured on a thread
or on a cluster, and the results are added up in order.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sylkdsl.acoustics import front_end
from sylkdsl.acoustics.front_end import FRAME_RATE, FrontEnd
from sylkdsl.acoustics.spectra import cepstra_with_deltas
from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.index import Utterance
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import CUT_SHORT, Recording, find_recordings, note_files, open_corpus
from sylkdsl.corpus.syllabify import Coverage
from sylkdsl.corpus.textgrid import Interval, TextGrid
from sylkdsl.corpus.transcripts import AlignedCorpus, open_aligned
from sylkdsl.questions.contexts import ContextMaker
from sylkdsl.questions.symbols import Symbols
from sylkdsl.questions.utterances import timed_words
from sylkdsl.spec.questions import Label
from sylkdsl.spec.spec import Spec
from sylkdsl.support.arrays import Floats
from sylkdsl.support.cache import Cache
from sylkdsl.support.cluster import distribute
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, normalise, suggestion
from sylkdsl.trees.schema import ABSENT, EDGE, Codes, Column, ContextSchema, states_column
from sylkdsl.trees.statistics import VARIANCE_FLOOR, Statistics, add

FEATURES = "13 cepstra with slopes and curvatures"
"""The name of the features. It is stored, and statistics add up only if theirs are the same."""
DELETED = "∅"
"""The outcome of a phone for which the tier of outcomes has nothing."""
MAX_STATES = 20
"""A guard against a mistyped number. It is a judgement, not measured."""

_MIN_PENDING_ROWS = 50_000
"""Rows wait until there are this many before they are pooled. A judgement, not measured."""

type _Times = list[tuple[float, float]]
"""The start and the end of each phone, in seconds."""


class _LabelledUtterance(NamedTuple):
    """What a worker needs to make one utterance's statistics. It can be pickled."""

    schema: ContextSchema
    contexts: list[tuple[str, ...]]
    """For each phone, the value of each column but the state."""
    times: _Times
    recording: Recording | None
    outcome_counts: Floats | None
    """Phones × 1 × moments, if outcomes are counted and no sound is measured."""


def accumulate(
    spec: SpecSource,
    corpus: str | Path | list[Recording],
    label: str | None = None,
    options: DataOptions = DEFAULTS,
    *,
    states: int = 3,
    outcomes: str | None = None,
) -> Statistics:
    """Gather statistics from a corpus whose phones are aligned, with one row for each context.

    `label` names the spec's label whose fields make up a context. Each phone's frames are divided
    equally among its `states`. With `outcomes`, the name or number of a tier, no sound is read:
    each phone has one state, and what that tier has during the phone is counted.

    Raises SylkError if the label has not exactly one centre phone, or the corpus has no phone.
    """
    compiled = load(spec)
    form = compiled.label(label)
    centres = [field for field in form.fields if field.kind == "phone" and field.offset == 0]
    if len(centres) != 1:
        raise SylkError(f"the label `{form.name}` needs one centre phone, such as {{C}}")
    if not 1 <= states <= MAX_STATES:
        raise SylkError(f"a phone has from 1 to {MAX_STATES} states, not {states}")

    recordings, grids, alphabet = _open(compiled, corpus, options, needs_sound=outcomes is None)
    reader = _LabelReader(compiled, form, alphabet, grids, recordings, states, outcomes)
    cache = Cache() if options.cache and options.cluster else None
    work = partial(_utterance_statistics, reader.pauses, cache)
    parts: list[Statistics] = []
    with options.progress("Accumulating", len(grids.utterances)) as step:
        for part in distribute(work, map(reader.read, grids.utterances), options.cluster):
            step()
            if len(part.contexts):
                parts.append(part)
            if _should_pool(parts):
                parts = [add(parts)]
    if cache:
        cache.prune()

    note_files(reader.cut_short, CUT_SHORT, options.note)
    unparsed = [failure.word.text or failure.cluster for failure in reader.coverage.failures]
    if unparsed:
        options.note(
            f"the spec cannot parse {in_prose(sorted(unparsed), most=3)}, so their phones are in "
            "no syllable"
        )
    if not parts:
        raise SylkError(f"{corpus} holds no phone within its sound")
    return add(parts).pooled()


def context_maker(spec: Spec, alphabet: str, label: Label) -> ContextMaker:
    """Return what turns parsed words into a label's contexts, spelled in the named alphabet.

    Beyond an utterance stands the spec's first silence, or EDGE if it has none.
    """
    symbols = Symbols(spec, spec.alphabet(alphabet), str)
    silence = symbols.label(spec.inventory.silences[0]) if spec.inventory.silences else EDGE
    return ContextMaker(label, symbols, symbols.alphabet, silence)


def frames_of(recording: Recording, settings: FrontEnd) -> Iterator[tuple[int, Floats]]:
    """Yield a recording a minute at a time: its first frame's number, and frames × features."""
    for clip in recording.clips(settings):
        frames = cepstra_with_deltas(recording.read(clip.start, clip.end), settings.spectrum)
        first = round(clip.first * FRAME_RATE)
        last = round(clip.last * FRAME_RATE)
        margin = first - round(clip.start * FRAME_RATE)
        yield first, frames[margin : margin + last - first]


def _open(
    spec: Spec, corpus: str | Path | list[Recording], options: DataOptions, needs_sound: bool
) -> tuple[list[Recording], AlignedCorpus, str]:
    """Return the corpus's labelled recordings, its labels, and the name of their alphabet."""
    if isinstance(corpus, list):
        recordings, grids, alphabet = open_corpus(spec, corpus, options)
    elif needs_sound:
        found = find_recordings(Path(corpus), options)
        recordings, grids, alphabet = open_corpus(spec, found, options)
    else:
        options.refuse("no sound is read to count outcomes", "channel")
        recordings = []
        grids, alphabet = open_aligned(spec, Path(corpus), options)
    return recordings, grids, alphabet.name


def _should_pool(parts: list[Statistics]) -> bool:
    """Return whether the rows that wait outnumber those of the running total, `parts[0]`.

    Pooling only then keeps the memory bounded, without sorting the total for each utterance.
    """
    if len(parts) < 2:
        return False
    pending_rows = sum(len(part.contexts) for part in parts[1:])
    return pending_rows > max(_MIN_PENDING_ROWS, len(parts[0].contexts))


class _LabelReader:
    """Turns each utterance's labels into contexts, and collects what the user should be told."""

    def __init__(
        self,
        spec: Spec,
        label: Label,
        alphabet: str,
        grids: AlignedCorpus,
        recordings: Iterable[Recording],
        states: int,
        outcome_tier: str | None,
    ) -> None:
        self._spec = spec
        self._label = label
        self._alphabet = alphabet
        self._grids = grids
        self._recordings = {recording.labels: recording for recording in recordings}
        self._states = states
        self._outcome_tier = outcome_tier
        self._maker = context_maker(spec, alphabet, label)
        self._phones = (EDGE, *self._maker.symbols.all_labels)
        self.pauses = self._maker.symbols.of(spec.inventory.pauses)
        self.coverage = Coverage(alphabet)
        self.cut_short: list[Recording] = []

    def read(self, utterance: Utterance) -> _LabelledUtterance:
        grid, words = self._grids.read(utterance)
        recording = self._recordings.get(utterance)
        seconds = recording.header.seconds if recording else grid.end
        parses, times = timed_words(self._maker, words, seconds, self.coverage)
        contexts = self._maker.contexts(parses)

        outcomes: tuple[str, ...] = ()
        counts = None
        if self._outcome_tier is not None:
            intervals = self._intervals(self._outcome_tier, grid, utterance)
            outcomes, counts = _count_outcomes(intervals, times)
        elif recording:
            _, last_end = max(times, default=(0, 0))
            if recording.ends_before(last_end):
                self.cut_short.append(recording)
        schema = self._schema(contexts, outcomes)
        return _LabelledUtterance(schema, contexts, times, recording, counts)

    def _intervals(self, name: str, grid: TextGrid, utterance: Utterance) -> list[Interval]:
        """Return the intervals of the one tier that has this name or number."""
        tiers = [
            tier
            for number, tier in enumerate(grid.tiers, start=1)
            if name in (tier.name.strip(), str(number))
        ]
        if len(tiers) != 1:
            hint = suggestion(name, [tier.name for tier in grid.tiers])
            raise SylkError(f"{self._grids.file(utterance)} has not one tier `{name}`. {hint}")
        return tiers[0].items

    def _schema(self, contexts: list[tuple[str, ...]], outcomes: tuple[str, ...]) -> ContextSchema:
        """Return one utterance's schema: every phone, but only the other values that it has."""
        columns = [states_column(1 if outcomes else self._states)]
        for at, field in enumerate(self._label.fields):
            if field.kind == "phone":
                columns.append(Column(field.name, self._phones, field.offset))
            else:
                values = dict.fromkeys(context[at] for context in contexts)
                columns.append(Column(field.name, tuple(values)))
        return ContextSchema(
            columns=tuple(columns),
            delimiters=self._label.delimiters,
            features="discrete labels" if outcomes else FEATURES,
            floor=VARIANCE_FLOOR,
            outcomes=outcomes,
            texts=self._spec.texts,
            alphabet=self._alphabet,
            label=self._label.name,
            front_end=None if outcomes else front_end.CURRENT,
        )


def _count_outcomes(intervals: list[Interval], times: _Times) -> tuple[tuple[str, ...], Floats]:
    """Return the different outcomes, and their counts as phones × 1 × moments.

    A phone's outcome is all the labels whose middles are within it, joined by spaces.
    """
    labelled = [interval for interval in intervals if interval.text.strip()]
    texts = [normalise(interval.text.strip()) for interval in labelled]
    middles = [(interval.start + interval.end) / 2 for interval in labelled]
    spans = np.searchsorted(middles, times).reshape(-1, 2).tolist()
    observed = [" ".join(texts[first:last]) or DELETED for first, last in spans]
    outcomes = tuple(dict.fromkeys(observed)) or (DELETED,)
    one_hot = np.array(observed, str)[:, None] == np.array(outcomes)
    moments = np.column_stack([np.ones(len(observed)), one_hot])
    return outcomes, moments[:, None]


def _utterance_statistics(
    pauses: list[str], cache: Cache | None, utterance: _LabelledUtterance
) -> Statistics:
    """Return a row for each state of each phone that has any frames. This runs on a worker."""
    schema = utterance.schema
    moments = utterance.outcome_counts
    if moments is None:
        moments = _cached_moments(utterance, cache)

    codes = _coded(schema.columns[1:], utterance.contexts)
    centre = schema.centre - 1
    is_pause = np.isin(codes[:, centre], schema.columns[schema.centre].codes_of(pauses))
    is_context = np.arange(codes.shape[1]) != centre
    codes[np.ix_(is_pause, is_context)] = ABSENT  # a pause is context-independent

    is_counted = moments[:, :, 0] != 0
    if schema.outcomes:
        is_counted[is_pause] = False
    phones, states = np.nonzero(is_counted)
    contexts = np.column_stack([states, codes[phones]]).astype(np.int32)
    return Statistics(schema, contexts, moments[phones, states])


def _coded(columns: tuple[Column, ...], contexts: list[tuple[str, ...]]) -> Codes:
    codes = np.empty((len(contexts), len(columns)), np.int32)
    for at, column in enumerate(columns):
        index = column.index
        codes[:, at] = [index[context[at]] for context in contexts]
    return codes


def _cached_moments(utterance: _LabelledUtterance, cache: Cache | None) -> Floats:
    recording = utterance.recording
    settings = utterance.schema.front_end
    states = utterance.schema.states
    assert recording and settings
    measure: Callable[[], Any] = partial(
        _state_moments, recording, utterance.times, states, settings
    )
    if cache is None:
        return np.asarray(measure())
    key = ("moments", recording.cache_key, np.array(utterance.times), states, settings)
    arrays = cache.keep(key, lambda: {"all": measure()})
    return np.asarray(arrays["all"], float)


def _state_moments(recording: Recording, times: _Times, states: int, settings: FrontEnd) -> Floats:
    """Return phones × states × moments, with each phone's frames divided equally."""
    starts, ends = np.rint(np.reshape(times, (-1, 2)) * FRAME_RATE).T
    # Phones × (states + 1): the frame at which each state starts, and at which the last one ends.
    boundaries = np.rint(np.linspace(starts, ends, states + 1, axis=1)).astype(int)
    moments = None
    for first, frames in frames_of(recording, settings):
        # A state's moments are the difference between two running sums.
        frame_moments = np.hstack([np.ones((len(frames), 1)), frames, frames**2])
        width = frame_moments.shape[1]
        running_sums = np.vstack([np.zeros(width), np.cumsum(frame_moments, axis=0)])
        if moments is None:
            moments = np.zeros((len(boundaries), states, width))
        overlaps = (boundaries[:, -1] > first) & (boundaries[:, 0] < first + len(frames))
        within_clip = (boundaries[overlaps] - first).clip(0, len(frames))
        moments[overlaps] += np.diff(running_sums[within_clip], axis=1)
    assert moments is not None
    return moments
