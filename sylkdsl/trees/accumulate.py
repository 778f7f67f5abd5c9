"""Statistics for each context and state, from an aligned corpus."""

from collections.abc import Callable, Iterator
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
from sylkdsl.corpus.textgrid import Interval
from sylkdsl.corpus.transcripts import open_aligned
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
from sylkdsl.trees.schema import ABSENT, EDGE, Column, ContextSchema, states_column
from sylkdsl.trees.statistics import Statistics, add

FEATURES = "13 cepstra with slopes and curvatures"
DELETED = "∅"
MAX_STATES = 20
_FLOOR = 0.01
_ROWS_AT_ONCE = 50_000


class _Utterance(NamedTuple):
    schema: ContextSchema
    contexts: list[tuple[str, ...]]
    times: list[tuple[float, float]]
    recording: Recording | None
    counts: Floats | None
    """Of the outcomes, if it is those and not the sound that are accumulated."""


def frames_of(recording: Recording, settings: FrontEnd) -> Iterator[tuple[int, Floats]]:
    """A minute at a time: the number of the first frame, and the frames."""
    for clip in recording.clips(settings):
        frames = cepstra_with_deltas(recording.read(clip.start, clip.end), settings.spectrum)
        first, last = (round(time * FRAME_RATE) for time in (clip.first, clip.last))
        skipped = first - round(clip.start * FRAME_RATE)
        yield first, frames[skipped : skipped + last - first]


def context_maker(spec: Spec, alphabet: str, label: Label) -> ContextMaker:
    symbols = Symbols(spec, spec.alphabet(alphabet), str)
    silence = symbols.label(spec.inventory.silences[0]) if spec.inventory.silences else EDGE
    return ContextMaker(label, symbols, symbols.alphabet, silence)


def accumulate(
    spec: SpecSource,
    corpus: str | Path | list[Recording],
    label: str | None = None,
    options: DataOptions = DEFAULTS,
    *,
    states: int = 3,
    outcomes: str | None = None,
) -> Statistics:
    """Each phone's frames are divided equally among its states. With `outcomes`, no sound is read,
    and what is counted is what that tier has for each phone."""
    model = load(spec)
    form = model.label(label)
    if [(field.kind, field.offset) for field in form.fields].count(("phone", 0)) != 1:
        raise SylkError(f"the label `{form.name}` needs one centre phone, such as {{C}}")
    if not 1 <= states <= MAX_STATES:
        raise SylkError(f"a phone has from 1 to {MAX_STATES} states, not {states}")
    if isinstance(corpus, list) or outcomes is None:
        found = corpus if isinstance(corpus, list) else find_recordings(Path(corpus), options)
        labelled, grids, spelling = open_corpus(model, found, options)
    else:
        options.refuse("no sound is read to count outcomes", "channel")
        labelled, (grids, spelling) = [], open_aligned(model, Path(corpus), options)
    alphabet = spelling.name
    maker, coverage = context_maker(model, alphabet, form), Coverage(alphabet)
    phones, pauses = (EDGE, *maker.symbols.everything), maker.symbols.of(model.inventory.pauses)
    recordings, cut_short = {each.labels: each for each in labelled}, []

    cache = Cache() if options.cache and options.cluster else None

    def prepare(utterance: Utterance) -> _Utterance:
        grid, words = grids.read(utterance)
        length = recordings[utterance].header.seconds if recordings else grid.end
        parses, times = timed_words(maker, words, length, coverage)
        contexts = maker.contexts(parses)
        columns = [
            Column(field.name, phones, field.offset)
            if field.kind == "phone"
            else Column(field.name, tuple(dict.fromkeys(each[at] for each in contexts)))
            for at, field in enumerate(form.fields)
        ]
        if outcomes is None:
            labels, counts = tuple[str, ...](), None
            cut_short.extend(
                [recordings[utterance]]
                * recordings[utterance].ends_before(max(times, default=(0, 0))[1])
            )
        else:
            tiers = [t for n, t in enumerate(grid.tiers, 1) if outcomes in (t.name.strip(), str(n))]
            if len(tiers) != 1:
                advice = suggestion(outcomes, [tier.name for tier in grid.tiers])
                raise SylkError(f"{grids.file(utterance)} has not one tier `{outcomes}`. {advice}")
            labels, counts = _counts(tiers[0].items, times)
        schema = ContextSchema(
            (states_column(1 if labels else states), *columns),
            form.delimiters,
            "discrete labels" if labels else FEATURES,
            _FLOOR,
            labels,
            texts=model.texts,
            alphabet=alphabet,
            label=form.name,
            front_end=None if labels else front_end.CURRENT,
        )
        return _Utterance(schema, contexts, times, recordings.get(utterance), counts)

    parts: list[Statistics] = []
    work = partial(_statistics, pauses, cache)
    with options.progress("Accumulating", len(grids.utterances)) as step:
        for part in distribute(work, map(prepare, grids.utterances), options.cluster):
            step()
            parts += [part] * bool(len(part.contexts))
            if len(parts) > 1 and sum(len(each.contexts) for each in parts[1:]) > max(
                _ROWS_AT_ONCE, len(parts[0].contexts)
            ):
                parts = [add(parts)]
    if cache:
        cache.prune()
    note_files(cut_short, CUT_SHORT, options.note)
    if failed := [each.word.text or each.cluster for each in coverage.failures]:
        options.note(
            f"the spec cannot parse {in_prose(sorted(failed), most=3)}, so their phones are in "
            "no syllable"
        )
    if not parts:
        raise SylkError(f"{corpus} holds no phone within its sound")
    return add(parts).pooled()


def _moments(
    recording: Recording, times: list[tuple[float, float]], states: int, settings: FrontEnd
) -> Floats:
    """Phones × states × moments."""
    start, end = np.rint(np.reshape(times, (-1, 2)) * FRAME_RATE).T
    edges = np.rint(np.linspace(start, end, states + 1, axis=1)).astype(int)
    moments = None
    for first, frames in frames_of(recording, settings):
        sums = np.cumsum(np.hstack([np.ones((len(frames), 1)), frames, frames**2]), axis=0)
        sums = np.vstack([np.zeros(sums.shape[1]), sums])
        if moments is None:
            moments = np.zeros((len(edges), states, sums.shape[1]))
        near = (edges[:, -1] > first) & (edges[:, 0] < first + len(frames))
        moments[near] += np.diff(sums[(edges[near] - first).clip(0, len(frames))], axis=1)
    assert moments is not None
    return moments


def _counts(
    items: list[Interval], times: list[tuple[float, float]]
) -> tuple[tuple[str, ...], Floats]:
    """A phone's outcome is all the labels whose middles are within it."""
    labelled = [each for each in items if each.text.strip()]
    places = np.searchsorted([(each.start + each.end) / 2 for each in labelled], times)
    said = [
        " ".join(normalise(each.text.strip()) for each in labelled[first:last]) or DELETED
        for first, last in places.reshape(-1, 2).tolist()
    ]
    labels = tuple(dict.fromkeys(said)) or (DELETED,)
    counts = np.array(said, str)[:, None] == np.array(labels)
    return labels, np.column_stack([np.ones(len(said)), counts])[:, None]


def _statistics(pauses: list[str], cache: Cache | None, utterance: _Utterance) -> Statistics:
    schema, contexts, times, recording, moments = utterance
    if recording and schema.front_end:
        measure: Callable[[], Any] = partial(
            _moments, recording, times, schema.states, schema.front_end
        )
        key = cache and (
            "moments",
            recording.cache_key,
            np.array(times),
            schema.states,
            schema.front_end,
        )
        found = cache.keep(key, lambda: {"all": measure()})["all"] if cache else measure()
        moments = np.asarray(found, float)
    assert moments is not None
    columns, centre = schema.columns[1:], schema.centre - 1
    codes = np.array(
        [[c.index[v] for c, v in zip(columns, each, strict=True)] for each in contexts], np.int32
    )
    codes = codes.reshape(-1, len(columns))
    paused = np.isin(codes[:, centre], [columns[centre].index[pause] for pause in pauses])
    codes[np.ix_(paused, np.arange(len(columns)) != centre)] = ABSENT
    rows, states = np.nonzero(moments[:, :, 0] * (~paused | (not schema.outcomes))[:, None])
    return Statistics(
        schema, np.column_stack([states, codes[rows]]).astype(np.int32), moments[rows, states]
    )
