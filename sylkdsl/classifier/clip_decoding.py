"""Classifying clips of sound: placing their syllables, measuring them and running the tests."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.excerpt import Excerpt, MeasurementSetup, Placement
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Decoder
from sylkdsl.classifier.limits import outside
from sylkdsl.classifier.model import Given, SpeechModel
from sylkdsl.classifier.normalisation import SpeakerNorms, speaker_norms
from sylkdsl.classifier.segmentation import Segmentation, Segmenter, excerpts, reference_of
from sylkdsl.corpus.recordings import Clip, Recording
from sylkdsl.evidence.engine import Solution
from sylkdsl.evidence.scheduler import Schedule
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.cache import Cache


class DecodingSetup(NamedTuple):
    """All that a worker needs, besides the clips."""

    model: SpeechModel
    given: Given
    decoder: Decoder
    schedule: Schedule | None
    measurement_setup: MeasurementSetup
    """The model's, with each encoder found on this machine."""
    norm_recordings: list[Recording]
    """The recordings from which each speaker's norms are taken."""
    marked_nuclei: Mapping[Path, Floats | None]
    """By a recording's name, the times in its point tier of nuclei, if those are to be used."""
    store: Cache | None


class DecodedClips(NamedTuple):
    """The result for some clips that were classified together."""

    segmentations: list[Segmentation]
    """For each clip."""
    solution: Solution
    """For the syllables of each clip in turn."""
    narrow_speakers: frozenset[str]
    """The speakers so far whose norms could not be taken."""
    far_measurements: frozenset[str]
    """The measurements so far that went outside their limits, as a note would name them."""


class ClipDecoder:
    """Classifies clips. Threads can share it, and it can be pickled and sent to a cluster.

    Only times reach the tests from the labels. Their members and phones are never read here.
    """

    def __init__(self, setup: DecodingSetup) -> None:
        self._setup = setup
        self._model = setup.model
        self._segmenter = Segmenter(
            setup.model.network, setup.model.nucleus, setup.measurement_setup.front_end
        )
        self._cached_norms = cache(self._speaker_norms)
        self._lock = Lock()
        self._narrow_speakers: frozenset[str] = frozenset()
        self._far_measurements: frozenset[str] = frozenset()

    def __reduce__(self) -> tuple[object, ...]:
        """A worker makes its own lock and norms."""
        return ClipDecoder, (self._setup,)

    def decode(self, clips: list[Clip]) -> DecodedClips:
        """Classifies the syllables of all these clips as one batch."""
        clip_excerpts = [self._excerpt(clip) for clip in clips]
        segmentations = list(map(self._segment, clips, clip_excerpts, strict=True))
        starts = np.cumsum([0, *(len(found.rows) for found in segmentations)]).tolist()

        def measure(process: str, syllables: Ints) -> Track:
            by_clip = np.split(syllables, np.searchsorted(syllables, starts[1:-1]))
            values = []
            for number, in_clip in enumerate(by_clip):
                if len(in_clip):
                    placement = segmentations[number].placement.only(in_clip - starts[number])
                    speaker = clips[number].recording.speaker
                    values.append(self._measure(process, clip_excerpts[number], placement, speaker))
            return np.vstack(values)

        solution = self._setup.decoder.decode(measure, starts[-1], self._setup.schedule)
        return DecodedClips(segmentations, solution, self._narrow_speakers, self._far_measurements)

    def _excerpt(self, clip: Clip) -> Excerpt:
        model = self._model
        setup = self._setup
        warped = excerpts(
            clip, setup.measurement_setup, model.first_pass, model.spec.encoder, setup.store
        )
        return warped(0)

    def _segment(self, clip: Clip, excerpt: Excerpt) -> Segmentation:
        if self._setup.given == "audio":
            return self._segmenter.from_audio(clip, excerpt)
        if self._setup.given == "segments":
            return self._segmenter.from_segments(clip, reference_of(clip).bounds)
        nuclei = self._setup.marked_nuclei.get(clip.recording.name)
        if nuclei is None:
            nuclei = self._segmenter.nuclei(reference_of(clip).bounds)
        return self._segmenter.from_nuclei(clip, excerpt, nuclei)

    def _measure(self, process: str, excerpt: Excerpt, placement: Placement, speaker: str) -> Track:
        """Syllables × the columns of the process. A value outside its limits is missing."""
        parts = []
        for key, measurement in self._model.spec.measurements(process).items():
            values = excerpt.measure(measurement, placement)
            if measurement.by_speaker:
                with self._lock:
                    norms = self._cached_norms(speaker, process)[key]
                values = norms.apply(values)
            is_far = outside(values, self._model.limits.get(key))
            if is_far.any():
                name = f"`{measurement.function}` in the process `{process}`"
                with self._lock:
                    self._far_measurements |= {name}
                values = np.where(is_far, np.nan, values)
            parts.append(values)
        return np.hstack(parts)

    def _speaker_norms(self, speaker: str, process: str) -> dict[str, SpeakerNorms]:
        """For each measurement that needs them. This takes a pass over all the speaker's clips."""
        measurements = {
            key: measurement
            for key, measurement in self._model.spec.measurements(process).items()
            if measurement.by_speaker
        }
        values: dict[str, list[Track]] = {key: [] for key in measurements}
        for clip in self._clips_of(speaker):
            excerpt = self._excerpt(clip)
            segmentation = self._segment(clip, excerpt)
            if len(segmentation.rows):
                for key, measurement in measurements.items():
                    values[key].append(excerpt.measure(measurement, segmentation.placement))

        norms = {}
        for key, measurement in measurements.items():
            narrowest = self._model.narrowest.get(key)
            norms[key] = speaker_norms(np.concatenate(values[key]), measurement, narrowest)
            if np.isnan(norms[key].mean).any():
                self._narrow_speakers |= {speaker}
        return norms

    def _clips_of(self, speaker: str) -> list[Clip]:
        clips = []
        for recording in self._setup.norm_recordings:
            if recording.speaker == speaker:
                clips += recording.clips(self._setup.measurement_setup.front_end)
        return clips
