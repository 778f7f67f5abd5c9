"""Placing syllables in a clip from each starting point, and measuring them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sylkdsl.acoustics.excerpt import Excerpt, Instruments, Placement
from sylkdsl.acoustics.front_end import FRAME_RATE, FrontEnd
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import first_pass
from sylkdsl.classifier.limits import Limits
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.corpus.recordings import Clip
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.cache import Cache
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose

FEWEST_FOR_A_SPEAKER = 3
"""With fewer syllables a speaker has no mean to speak of, and normalised values are missing."""
_NARROWER = 0.7
_ROUGH_BOUNDARY, _ROUGH_NUCLEUS = 0.8, 1.2
"""Frames: how far training moves them, so that tests tolerate a rough alignment."""


class Segmentation(NamedTuple):
    rows: Ints
    """Which of the recording's syllables or nuclei these are."""
    times: Floats
    placement: Placement


def excerpts(
    clip: Clip,
    instruments: Instruments,
    layers: Layers,
    encoder: Encoder | None,
    store: Cache | None,
) -> Callable[[float], Excerpt]:
    """Gives the clip under any warp. All share one reading of the sound, and its tracks."""
    samples = cache(partial(clip.recording.read, clip.start, clip.end))
    tracks: dict[Hashable, Track] = {}

    def keep(key: Hashable, compute: Callable[[], Track]) -> Track:
        if key not in tracks and store:
            place = clip.recording.cache_key, clip.start, clip.end, key
            tracks[key] = store.keep(place, lambda: {"track": compute()})["track"]
        elif key not in tracks:
            tracks[key] = compute()
        return tracks[key]

    return partial(Excerpt, samples, keep, instruments, partial(first_pass.listen, layers, encoder))


class Segmenter:
    def __init__(self, network: Network, nucleus: str, front_end: FrontEnd) -> None:
        self._settings = front_end.first_pass
        self._network = network
        self._nucleus = network.spoken.index(nucleus)

    def nucleus_spans(self, bounds: Floats) -> Floats:
        return bounds[:, self._nucleus : self._nucleus + 2]

    def nuclei(self, bounds: Floats) -> Floats:
        middles: Floats = self.nucleus_spans(bounds).mean(axis=1)
        return middles

    def from_segments(
        self, clip: Clip, bounds: Floats, random: Generator | None = None
    ) -> Segmentation:
        times = self.nuclei(bounds)
        rows = clip.owns(times)
        edges = clip.frames(bounds[rows])
        if random:
            # The two edges of an empty part move together, so that it stays empty.
            distinct = np.cumsum(np.diff(edges, prepend=edges[:, :1]) > 0, axis=1, dtype=int)
            moves = np.take_along_axis(random.normal(0, _ROUGH_BOUNDARY, edges.shape), distinct, 1)
            edges = np.sort(edges + moves, axis=1)
        spans = {name: edges[:, at : at + 2] for at, name in enumerate(self._network.spoken)}
        return Segmentation(rows, times[rows], self._placement(spans, self._gaps(times)[rows]))

    def from_nuclei(
        self, clip: Clip, excerpt: Excerpt, times: Floats, random: Generator | None = None
    ) -> Segmentation:
        """Every plane before the nucleus gets all the consonants before it, and likewise after."""
        rows = clip.owns(times)
        nuclei, gaps = clip.frames(times[rows]), self._gaps(times)[rows]
        if random:
            moves = random.normal(0, _ROUGH_NUCLEUS, len(rows))
            nuclei, gaps = nuclei + moves, gaps + moves[:, None] * [1, -1]
        edges = first_pass.estimate_bounds(excerpt.heard(), nuclei, gaps, self._settings)
        sides = [int(np.sign(at - self._nucleus)) + 1 for at in range(len(self._network.spoken))]
        spans = {
            name: edges[:, at : at + 2]
            for name, at in zip(self._network.spoken, sides, strict=True)
        }
        return Segmentation(rows, times[rows], self._placement(spans, gaps))

    def from_audio(self, clip: Clip, excerpt: Excerpt) -> Segmentation:
        silent = not np.ptp(excerpt.mel()) > 0.01
        found = (
            np.zeros(0) if silent else first_pass.detect_nuclei(excerpt.heard()[1], self._settings)
        )
        return self.from_nuclei(clip, excerpt, (clip.start + found / FRAME_RATE).round(6))

    def _placement(self, spans: dict[str, Floats], gaps: Floats) -> Placement:
        for unit in self._network.units:
            if inside := [spans[name] for name in self._network.planes_in[unit] if name in spans]:
                spans[unit] = np.column_stack([inside[0][:, 0], inside[-1][:, 1]])
        return Placement(spans, gaps)

    def _gaps(self, times: Floats) -> Floats:
        between = np.diff(times, prepend=-np.inf, append=np.inf) * FRAME_RATE
        gaps = np.column_stack([between[:-1], between[1:]])
        return np.minimum(gaps, self._settings.furthest_neighbour)


def speaker_norms(
    values: Track, measurement: Measurement, narrowest: Track | None
) -> tuple[Track, Track]:
    """What to subtract and divide by, given all of one speaker's values.

    The mean of a few like sounds, such as the front vowels, is not the speaker's. So where a
    quarter of the columns spread much less than they did in training, all are taken as missing.
    """
    known = np.isfinite(values)
    counts = known.sum(axis=0).astype(np.float32)
    counts[counts < FEWEST_FOR_A_SPEAKER] = np.nan
    mean = np.where(known, values, 0).sum(axis=0) / counts
    spread = np.sqrt(np.where(known, (values - mean) ** 2, 0).sum(axis=0) / counts) + 1e-6
    if narrowest is not None and narrowest.shape != spread.shape:
        raise SylkError("a measurement has other columns than in training. Train the model again")
    if narrowest is not None and (spread < _NARROWER * narrowest).mean() >= 0.25:
        mean[:] = np.nan
    return mean, spread if measurement.by_speaker == "normalised" else np.ones_like(spread)


def outside(values: Track, limits: Limits | None) -> Bools:
    """Rows × columns: the values that are too far from what was learned to be evidence."""
    if limits is None:
        return np.zeros(values.shape, bool)
    if limits.low.shape != values.shape[1:]:
        raise SylkError("a measurement has other columns than in training. Train the model again")
    return limits.excludes(values)


def _rows_of(speakers: Sequence[str]) -> list[Ints]:
    rows = defaultdict(list)
    for row, speaker in enumerate(speakers):
        rows[speaker].append(row)
    return [*map(np.array, rows.values())]


def narrowest_spread(values: Track, speakers: Sequence[str]) -> Track:
    """In each column, what all but a few speakers exceed."""
    whole = Measurement("", by_speaker="normalised")
    spreads = [speaker_norms(values[rows], whole, None)[1] for rows in _rows_of(speakers)]
    return np.asarray(np.percentile(np.nan_to_num(spreads), 10, axis=0), np.float32)


def finished(
    values: Track, measurement: Measurement, speakers: Sequence[str], narrowest: Track | None = None
) -> Track:
    """Syllables × columns, set against the speaker if the spec says so."""
    if measurement.by_speaker:
        values = values.copy()
        for rows in _rows_of(speakers):
            mean, spread = speaker_norms(values[rows], measurement, narrowest)
            values[rows] = (values[rows] - mean) / spread
    return values


def note_narrow(speakers: Iterable[str], note: Callable[[str], None]) -> None:
    if names := [f"`{speaker}`" for speaker in dict.fromkeys(speakers)]:
        note(
            f"the sounds of {in_prose(names, most=3)} are too few or too alike to set against "
            "their speaker, so the tests that do so abstain"
        )
