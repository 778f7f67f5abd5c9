"""A labelled corpus as examples to learn from: frames for the first pass, syllables for tests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.acoustics import front_end
from sylkdsl.acoustics.encoders import find_checkpoint
from sylkdsl.acoustics.excerpt import MeasurementSetup
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import first_pass, sampling
from sylkdsl.classifier.examples import Measured
from sylkdsl.classifier.first_pass import LabelledFrames
from sylkdsl.classifier.frame_labels import UNKNOWN, frame_targets
from sylkdsl.classifier.measuring import ClipMeasurer, MeasurementRequest
from sylkdsl.classifier.normalisation import narrowest_deviation, normalise_by_speaker
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.classifier.segmentation import Segmenter, excerpts, reference_of
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.recordings import Clip, Recording
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.spec.spec import Spec
from sylkdsl.support.arrays import Arrays, Bools, Ints
from sylkdsl.support.cache import Cache, digest
from sylkdsl.support.cluster import distribute
from sylkdsl.support.errors import SylkError

# These are among the training settings, which were chosen on the development data of
# benchmarks/README.md.
_WARPS = (0.0, -1.5, 1.5)
"""Each syllable is learned once with its spectrum moved by each of these numbers of mel bands."""
_SMALL_CORPUS_WARPS = (*_WARPS, -0.7, 0.7)
_SMALL_CORPUS_SYLLABLES = 8_000


class _ClipTracks(NamedTuple):
    mel: Track
    first_pass_input: Track
    """The encoder's output if the spec has one, and otherwise the mel spectra again."""


class CorpusExamples:
    """The labelled syllables of some recordings, in order. Making it reads a sample of the sound.

    Raises SylkError if the spec has no test of sound, or no constituent that is never empty.
    """

    measurement_setup: MeasurementSetup
    """The current front end, and the spec's encoders."""
    nucleus: str
    """The plane that is taken as the nucleus."""
    members: Ints
    """Syllables × planes."""
    speakers: list[str]
    """Each syllable's speaker."""
    clip_numbers: Ints
    """Each syllable's clip."""
    narrowest: dict[str, Track]
    """What `Model.narrowest` is to hold. `measure` sets it."""

    def __init__(
        self, spec: Spec, recordings: list[Recording], cache: Cache, options: DataOptions
    ) -> None:
        self._spec = spec
        self._cache = cache
        self._options = options
        self._processes = {
            name: process
            for name, process in spec.used_processes.items()
            if not any(measurement.is_column for measurement in process)
        }
        if not self._processes:
            raise SylkError("every test of the spec reads a table's columns, so it needs a table")
        self._front_end = front_end.CURRENT
        checkpoints = {name: find_checkpoint(name) for name in spec.encoder_names}
        self.measurement_setup = MeasurementSetup(self._front_end, checkpoints)
        self._clips = [
            clip for recording in recordings for clip in recording.clips(self._front_end)
        ]
        self._sampled_tracks = self._read_sample()
        self.nucleus = self._loudest_required_plane()
        self._segmenter = Segmenter(spec.network, self.nucleus, self._front_end)

        # For each clip, the numbers of its syllables among those of its recording.
        self._rows: list[Ints] = []
        self.speakers = []
        members = []
        content = []
        for clip in self._clips:
            reference = reference_of(clip)
            rows = clip.indices_within(self._segmenter.nuclei(reference.bounds))
            self._rows.append(rows)
            self.speakers += [clip.recording.speaker for _ in rows]
            members.append(reference.members[rows])
            content.append((clip.recording.cache_key, clip.first, reference.bounds[rows]))
        self.members = np.concatenate(members)
        self._clip_sizes = [len(rows) for rows in self._rows]
        self.clip_numbers = np.repeat(np.arange(len(self._clips)), self._clip_sizes)
        self._content_key = digest(content)

    def _read_sample(self) -> dict[int, _ClipTracks]:
        """The tracks of as many clips as the first pass learns from, by the number of the clip."""
        numbers = sampling.some_clips([clip.last - clip.first for clip in self._clips])
        read = partial(_read_tracks, self.measurement_setup, self._spec.encoder, self._cache)
        tracks = self._distribute("Reading", read, [self._clips[number] for number in numbers])
        return dict(zip(numbers, tracks, strict=True))

    def _loudest_required_plane(self) -> str:
        network = self._spec.network
        required = [name for name in network.spoken if () not in network.planes[name].members]
        if not required:
            raise SylkError("a syllable needs a nucleus: one constituent that is never empty")
        if len(required) == 1:
            return required[0]
        return max(required, key=self._loudness)

    def _loudness(self, plane: str) -> float:
        """The sum of the log mel energies at the middle of each of the plane's sampled spans."""
        segmenter = Segmenter(self._spec.network, plane, self._front_end)
        total = 0.0
        for number, (mel, _) in self._sampled_tracks.items():
            clip = self._clips[number]
            times = segmenter.nuclei(reference_of(clip).bounds)
            frames = clip.frames(times[clip.indices_within(times)]).astype(int)
            total += mel[frames.clip(0, len(mel) - 1)].sum()
        return total

    def train_first_pass(self, held: Bools) -> Layers:
        """Trains the first pass without the held-out syllables, or tests would seem too good there.

        It frees the sampled tracks, so it can be called only once.
        """
        clips = [self._clips[number] for number in self._sampled_tracks]
        labelled = self._take_labelled_frames(held)
        encoder = self._spec.encoder
        phones = len(self._spec.inventory.phones)

        def fit() -> Arrays:
            steps = first_pass.hyperparameters_for(labelled, encoded=bool(encoder)).steps
            with self._options.progress("Training the first pass", steps) as step:
                if encoder:
                    layers = first_pass.train_on_encoder(labelled, phones, step)
                else:
                    layers = first_pass.train_on_mel(labelled, phones, self._front_end, step)
            return {str(number): layer for number, layer in enumerate(layers)}

        key = [
            "first pass",
            phones,
            [(clip.recording.cache_key, clip.first) for clip in clips],
            self._front_end,
            self.measurement_setup.encoder_key(encoder),
            [frames.targets for frames in labelled],
        ]
        return list(self._cache.keep(key, fit).values())

    def _take_labelled_frames(self, held: Bools) -> list[LabelledFrames]:
        """Labels the sampled clips, each only as far as its first held-out syllable."""
        held_by_clip = self._by_clip(held)
        labelled = []
        for number in list(self._sampled_tracks):
            clip = self._clips[number]
            tracks = self._sampled_tracks.pop(number)
            reference = reference_of(clip)
            nuclei = self._segmenter.nucleus_spans(reference.bounds)
            targets = frame_targets(clip, len(tracks.mel), nuclei, self._spec.inventory)
            held_rows = self._rows[number][held_by_clip[number]]
            if len(held_rows):
                if held_by_clip[number].all():
                    continue
                first_held_frame = int(clip.frames(reference.bounds[held_rows[0], 0]))
                targets[max(0, first_held_frame) :] = UNKNOWN
            if (targets != UNKNOWN).any():
                labelled.append(LabelledFrames(tracks.first_pass_input, targets))
        return labelled

    def measure(
        self, layers: Layers, givens: Sequence[str], chosen: Bools
    ) -> dict[str, dict[str, Measured]]:
        """For each starting point, every process's values on the chosen syllables.

        `layers` are those of the first pass. Only what is not in the cache is measured.
        """
        raw = self._raw_values(layers, givens, chosen)
        self.narrowest = {}
        for process in self._processes:
            for key, measurement in self._spec.measurements(process).items():
                if measurement.by_speaker:
                    as_recorded = raw[_request(givens[0], measurement)][0]
                    self.narrowest[key] = narrowest_deviation(as_recorded, self.speakers)
        return {
            given: {name: self._assemble(raw, given, name, chosen) for name in self._processes}
            for given in givens
        }

    def _raw_values(
        self, layers: Layers, givens: Sequence[str], chosen: Bools
    ) -> dict[MeasurementRequest, Track]:
        """Copies × syllables × columns for each measurement, before it is normalised by speaker."""
        is_small = len(self.members) <= _SMALL_CORPUS_SYLLABLES
        warps = _SMALL_CORPUS_WARPS if is_small else _WARPS
        keys = self._cache_keys(layers, givens, warps, chosen)
        raw = {}
        for request, key in keys.items():
            # A plugin's code may have changed, and no key could tell.
            if request.measurement.function == "plugin":
                continue
            if cached := self._cache.find(key):
                raw[request] = cached["values"]

        missing = [request for request in keys if request not in raw]
        if missing:
            measurer = ClipMeasurer(
                segmenter=self._segmenter,
                measurement_setup=self.measurement_setup,
                first_pass=layers,
                encoder=self._spec.encoder,
                cache=self._cache,
                warps=warps,
                requests=missing,
            )
            raw |= self._measure_clips(measurer, chosen)
            for request in missing:
                self._cache.store(keys[request], {"values": raw[request]})
        return raw

    def _cache_keys(
        self, layers: Layers, givens: Sequence[str], warps: Sequence[float], chosen: Bools
    ) -> dict[MeasurementRequest, str]:
        """For each measurement that is needed, a digest of all that its values depend on."""
        encoder_key = self.measurement_setup.encoder_key
        first_pass_key = (encoder_key(self._spec.encoder), layers, self._front_end)
        planes = self._spec.network.planes_in
        common = digest([self._content_key, first_pass_key, self.nucleus, planes, warps, chosen])
        keys = {}
        for given in givens:
            for process in self._processes.values():
                for measurement in process:
                    request = _request(given, measurement)
                    keys[request] = digest([common, request, encoder_key(measurement.encoder)])
        return keys

    def _measure_clips(
        self, measurer: ClipMeasurer, chosen: Bools
    ) -> dict[MeasurementRequest, Track]:
        """Joins the clips' values as they arrive, so that they are never in memory twice."""
        clips = zip(self._clips, self._by_clip(chosen), strict=True)
        with_syllables = [(clip, flags) for clip, flags in clips if len(flags)]
        joined: dict[MeasurementRequest, Track] = {}
        filled = dict.fromkeys(measurer.requests, 0)
        for clip_values in self._distribute("Measuring", measurer, with_syllables):
            for request, values in clip_values.items():
                copies, syllables, columns = values.shape
                if request not in joined:
                    total = len(chosen) if request.measurement.by_speaker else chosen.sum()
                    joined[request] = np.empty((copies, total, columns), values.dtype)
                start = filled[request]
                joined[request][:, start : start + syllables] = values
                filled[request] += syllables
        return joined

    def _assemble(
        self, raw: Mapping[MeasurementRequest, Track], given: str, process: str, chosen: Bools
    ) -> Measured:
        """A process's measurements side by side, each normalised by speaker if the spec says so."""
        parts = []
        for measurement in self._processes[process]:
            part = raw[_request(given, measurement)]
            if measurement.by_speaker:
                copies = (normalise_by_speaker(copy, measurement, self.speakers) for copy in part)
                part = np.stack([copy[chosen] for copy in copies])
            parts.append(part)
        values = np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]
        widths = tuple(part.shape[2] for part in parts)
        return Measured(values, widths, digest(values))

    def _by_clip(self, flags: Bools) -> list[Bools]:
        """Divides a flag for each syllable among the clips."""
        return np.split(flags, np.cumsum(self._clip_sizes)[:-1])

    def _distribute[A, B](self, title: str, work: Callable[[A], B], items: list[A]) -> Iterator[B]:
        with self._options.progress(title, len(items)) as step:
            for result in distribute(work, items, self._options.cluster):
                step()
                yield result


def _read_tracks(
    measurement_setup: MeasurementSetup, encoder: Encoder | None, cache: Cache, clip: Clip
) -> _ClipTracks:
    warped = excerpts(clip, measurement_setup, first_pass_layers=[], encoder=None, store=cache)
    excerpt = warped(0)
    mel = excerpt.mel()
    return _ClipTracks(mel, excerpt.encoded(encoder) if encoder else mel)


def _request(given: str, measurement: Measurement) -> MeasurementRequest:
    """A measurement has the same raw values whether it is centred or normalised."""
    if measurement.by_speaker:
        measurement = evolve(measurement, by_speaker="centred")
    return MeasurementRequest(given, measurement)
