"""Placing the syllables of a clip, from each starting point.

Throughout, `bounds` is a recording's labelled syllables × the edges of their constituents, in
seconds. Constituent n lies between columns n and n + 1.
"""

from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sylkdsl.acoustics.excerpt import Excerpt, MeasurementSetup, Placement
from sylkdsl.acoustics.front_end import FRAME_RATE, FrontEnd
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.first_pass import frame_posteriors
from sylkdsl.classifier.nuclei import detect_nuclei, estimate_bounds
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.corpus.recordings import Clip, ReferenceLabels
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Encoder
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.cache import Cache

# The standard deviations, in frames, by which training moves times, so that tests tolerate a rough
# alignment. They are among the settings chosen on the development data of benchmarks/README.md.
_BOUNDARY_JITTER = 0.8
_NUCLEUS_JITTER = 1.2

_MIN_MEL_RANGE = 0.01
"""A clip whose log mel energies vary by no more is digital silence. A judgement."""


class Segmentation(NamedTuple):
    """The syllables of one clip."""

    rows: Ints
    """Which of the recording's syllables or nuclei these are."""
    times: Floats
    """Each nucleus, in seconds from the start of the recording."""
    placement: Placement


def reference_of(clip: Clip) -> ReferenceLabels:
    """The labels of the clip's whole recording, which must have been read."""
    assert clip.recording.reference
    return clip.recording.reference


def excerpts(
    clip: Clip,
    measurement_setup: MeasurementSetup,
    first_pass_layers: Layers,
    encoder: Encoder | None,
    store: Cache | None,
) -> Callable[[float], Excerpt]:
    """A function that gives the clip with its spectrum moved by any number of mel bands.

    All the excerpts share one reading of the sound, and its tracks, which `store` also keeps.
    """
    samples = cache(partial(clip.recording.read, clip.start, clip.end))
    tracks: dict[Hashable, Track] = {}

    def keep(key: Hashable, compute: Callable[[], Track]) -> Track:
        if key in tracks:
            return tracks[key]
        if store:
            store_key = (clip.recording.cache_key, clip.start, clip.end, key)
            tracks[key] = store.keep(store_key, lambda: {"track": compute()})["track"]
        else:
            tracks[key] = compute()
        return tracks[key]

    posteriors = partial(frame_posteriors, first_pass_layers, encoder)
    return partial(Excerpt, samples, keep, measurement_setup, posteriors)


class Segmenter:
    """Finds the span of each plane and unit. Given a `random`, its methods jitter the times."""

    def __init__(self, network: Network, nucleus: str, front_end: FrontEnd) -> None:
        self._settings = front_end.first_pass
        self._network = network
        self._nucleus = network.spoken.index(nucleus)

    def nucleus_spans(self, bounds: Floats) -> Floats:
        """Syllables × the start and end of the nucleus, in seconds."""
        return bounds[:, self._nucleus : self._nucleus + 2]

    def nuclei(self, bounds: Floats) -> Floats:
        """The middle of each syllable's nucleus, in seconds."""
        middles: Floats = self.nucleus_spans(bounds).mean(axis=1)
        return middles

    def from_segments(
        self, clip: Clip, bounds: Floats, random: Generator | None = None
    ) -> Segmentation:
        """The labelled syllables whose nuclei are in the clip, with their labelled spans."""
        times = self.nuclei(bounds)
        rows = clip.indices_within(times)
        edges = clip.frames(bounds[rows])
        if random:
            edges = _jittered(edges, random)
        spans = {
            plane: edges[:, column : column + 2]
            for column, plane in enumerate(self._network.spoken)
        }
        return Segmentation(rows, times[rows], self._placement(spans, self._gaps(times)[rows]))

    def from_nuclei(
        self, clip: Clip, excerpt: Excerpt, times: Floats, random: Generator | None = None
    ) -> Segmentation:
        """A syllable with estimated spans at each of these times that is in the clip.

        Every plane before the nucleus gets all the consonants before it, and likewise after.
        """
        rows = clip.indices_within(times)
        nuclei = clip.frames(times[rows])
        gaps = self._gaps(times)[rows]
        if random:
            moves = random.normal(0, _NUCLEUS_JITTER, len(rows))
            nuclei = nuclei + moves
            gaps = gaps + moves[:, None] * [1, -1]
        edges = estimate_bounds(excerpt.frame_posteriors(), nuclei, gaps, self._settings)
        spans = {}
        for number, plane in enumerate(self._network.spoken):
            if number < self._nucleus:
                spans[plane] = edges[:, 0:2]
            elif number == self._nucleus:
                spans[plane] = edges[:, 1:3]
            else:
                spans[plane] = edges[:, 2:4]
        return Segmentation(rows, times[rows], self._placement(spans, gaps))

    def from_audio(self, clip: Clip, excerpt: Excerpt) -> Segmentation:
        """A syllable with estimated spans at each nucleus that is detected in the clip."""
        frames = np.zeros(0)
        if np.ptp(excerpt.mel()) > _MIN_MEL_RANGE:
            _, roles = excerpt.frame_posteriors()
            frames = detect_nuclei(roles, self._settings)
        times = (clip.start + frames / FRAME_RATE).round(6)
        return self.from_nuclei(clip, excerpt, times)

    def _placement(self, spans: dict[str, Floats], gaps: Floats) -> Placement:
        """Adds the span of each unit, from the start of its first plane to the end of its last."""
        for unit in self._network.units:
            inside = [spans[plane] for plane in self._network.planes_in[unit] if plane in spans]
            if inside:
                spans[unit] = np.column_stack([inside[0][:, 0], inside[-1][:, 1]])
        return Placement(spans, gaps)

    def _gaps(self, times: Floats) -> Floats:
        """Nuclei × the frames to the one before and to the one after, up to a limit."""
        between = np.diff(times, prepend=-np.inf, append=np.inf) * FRAME_RATE
        gaps = np.column_stack([between[:-1], between[1:]])
        return np.minimum(gaps, self._settings.furthest_neighbour)


def _jittered(edges: Floats, random: Generator) -> Floats:
    """The two edges of an empty constituent move together, so that it stays empty."""
    is_new_edge = np.diff(edges, prepend=edges[:, :1]) > 0
    edge_numbers = np.cumsum(is_new_edge, axis=1, dtype=int)
    moves = random.normal(0, _BOUNDARY_JITTER, edges.shape)
    return np.sort(edges + np.take_along_axis(moves, edge_numbers, 1), axis=1)
