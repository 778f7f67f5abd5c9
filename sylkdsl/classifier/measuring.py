"""Measuring the syllables of one clip for training, as they were recorded and augmented."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from sylkdsl.acoustics.excerpt import Excerpt, MeasurementSetup, Placement
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.classifier.segmentation import Segmenter, excerpts, reference_of
from sylkdsl.corpus.recordings import Clip
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.support.arrays import Bools
from sylkdsl.support.cache import Cache


class MeasurementRequest(NamedTuple):
    """One measurement, to be taken from one starting point."""

    given: str
    measurement: Measurement


@frozen(kw_only=True)
class ClipMeasurer:
    """The work that is done on each clip. It can be pickled and sent to a cluster."""

    segmenter: Segmenter
    measurement_setup: MeasurementSetup
    first_pass: Layers
    encoder: Encoder | None
    """The encoder that the first pass reads, if any."""
    cache: Cache
    warps: Sequence[float]
    """For each copy, by how many mel bands its spectrum is moved."""
    requests: list[MeasurementRequest]

    def __call__(self, item: tuple[Clip, Bools]) -> dict[MeasurementRequest, Track]:
        """Copies × syllables × columns, from a clip and which of its syllables are chosen.

        A measurement that is normalised by speaker keeps all the syllables, since its norms need
        them. The others keep only the chosen ones.
        """
        clip, chosen = item
        warped = excerpts(clip, self.measurement_setup, self.first_pass, self.encoder, self.cache)
        givens = dict.fromkeys(request.given for request in self.requests)
        copies: dict[MeasurementRequest, list[Track]] = {request: [] for request in self.requests}
        for copy, warp in enumerate(self.warps):
            excerpt = warped(warp)
            placements = {given: self._place(clip, excerpt, given, copy) for given in givens}
            for request in self.requests:
                values = _measure(excerpt, request.measurement, placements[request.given], chosen)
                copies[request].append(values)
        return {request: np.stack(values) for request, values in copies.items()}

    def _place(self, clip: Clip, excerpt: Excerpt, given: str, copy: int) -> Placement:
        """Every copy but the first has its times jittered, always alike for the same sound."""
        random = None
        if copy:
            seed = [int(clip.recording.digest[:8], 16), int(clip.first), copy]
            random = np.random.default_rng(seed)
        bounds = reference_of(clip).bounds
        if given == "segments":
            return self.segmenter.from_segments(clip, bounds, random).placement
        nuclei = self.segmenter.nuclei(bounds)
        return self.segmenter.from_nuclei(clip, excerpt, nuclei, random).placement


def _measure(
    excerpt: Excerpt, measurement: Measurement, placement: Placement, chosen: Bools
) -> Track:
    values = excerpt.measure(measurement, placement)
    if measurement.by_speaker:
        return values
    if measurement.encoder:
        values = values.astype(np.float16)  # as precise as the encoder's own
    return values[chosen]
