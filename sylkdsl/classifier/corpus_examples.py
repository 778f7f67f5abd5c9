"""A labelled corpus as examples to learn from."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from attrs import evolve, frozen

from sylkdsl.acoustics import front_end
from sylkdsl.acoustics.encoders import find_checkpoint
from sylkdsl.acoustics.excerpt import Instruments
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import first_pass, sampling
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.classifier.segmentation import Segmenter, excerpts, finished, narrowest_spread
from sylkdsl.classifier.training import Measured
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.recordings import Clip, Recording, ReferenceLabels
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.spec.spec import Spec
from sylkdsl.support.arrays import Arrays, Bools, Floats, Ints
from sylkdsl.support.cache import Cache, digest
from sylkdsl.support.cluster import distribute
from sylkdsl.support.errors import SylkError

Wanted = tuple[str, Measurement]

_WARPS = (0.0, -1.5, 1.5, -0.7, 0.7)
"""Each syllable is also learned with its spectrum moved by these bands, and its edges jogged."""
_SMALL_CORPUS = 8_000


def _reference(clip: Clip) -> ReferenceLabels:
    assert clip.recording.reference
    return clip.recording.reference


class CorpusExamples:
    def __init__(
        self, spec: Spec, recordings: list[Recording], cache: Cache, options: DataOptions
    ) -> None:
        self._spec = spec
        self._cache = cache
        self._options = options
        self._processes = {
            n: p for n, p in spec.used_processes.items() if not any(m.is_column for m in p)
        }
        if not self._processes:
            raise SylkError("every test of the spec reads a table's columns, so it needs a table")
        checkpoints = {name: find_checkpoint(name) for name in spec.encoder_names}
        self.instruments = Instruments(front_end.CURRENT, checkpoints)
        self._front_end = self.instruments.front_end
        self._clips = [clip for each in recordings for clip in each.clips(self._front_end)]
        numbers = sampling.some_clips([clip.last - clip.first for clip in self._clips])
        clips = [self._clips[number] for number in numbers]
        heard = self._each("Reading", partial(_read, self.instruments, spec.encoder, cache), clips)
        self._heard = dict(zip(numbers, heard, strict=True))
        self.nucleus = self._loudest_required_plane()
        self._placer = Segmenter(spec.network, self.nucleus, self._front_end)
        self._rows = [
            clip.owns(self._placer.nuclei(_reference(clip).bounds)) for clip in self._clips
        ]
        owned = list(zip(self._clips, self._rows, strict=True))
        self.members: Ints = np.concatenate(
            [_reference(clip).members[rows] for clip, rows in owned]
        )
        self.speakers = [clip.recording.speaker for clip, rows in owned for _ in rows]
        self.clip_numbers: Ints = np.repeat(
            np.arange(len(owned)), [len(rows) for rows in self._rows]
        )
        self._content = digest(
            [(c.recording.cache_key, c.first, _reference(c).bounds[rows]) for c, rows in owned]
        )

    def _each[A, T](self, title: str, work: Callable[[A], T], items: list[A]) -> Iterator[T]:
        with self._options.progress(title, len(items)) as step:
            for result in distribute(work, items, self._options.cluster):
                step()
                yield result

    def _loudest_required_plane(self) -> str:
        network = self._spec.network
        required = [name for name in network.spoken if () not in network.planes[name].members]
        if not required:
            raise SylkError("a syllable needs a nucleus: one constituent that is never empty")

        def loudness(plane: str) -> float:
            total = 0.0
            for number, (mel, _) in self._heard.items():
                clip = self._clips[number]
                times = Segmenter(network, plane, self._front_end).nuclei(_reference(clip).bounds)
                total += mel[
                    clip.frames(times[clip.owns(times)]).astype(int).clip(0, len(mel) - 1)
                ].sum()
            return total

        return max(required, key=loudness) if len(required) > 1 else required[0]

    def first_pass(self, held: Bools) -> Layers:
        """Trained without the held-out syllables, or tests would seem too good on them."""
        frames, each_clips, encoder = [], self._by_clip(held), self._spec.encoder
        clips = [self._clips[number] for number in self._heard]
        for number, clip in zip([*self._heard], clips, strict=True):
            mel, track = self._heard.pop(number)
            targets, mine = self._targets(clip, len(mel)), each_clips[number]
            if mine.any():
                first = _reference(clip).bounds[self._rows[number][mine][0], 0]
                targets[0 if mine.all() else max(0, int(clip.frames(first))) :] = -1
            if (targets >= 0).any():
                frames.append(first_pass.Frames(track, targets))

        def fit() -> Arrays:
            steps = first_pass.recipe_for(frames, bool(encoder)).steps
            phones = len(self._spec.inventory.phones)
            with self._options.progress("Training the first pass", steps) as step:
                if encoder:
                    layers = first_pass.train_encoded(frames, phones, step)
                else:
                    layers = first_pass.train(frames, phones, self._front_end, step)
            return {str(at): layer for at, layer in enumerate(layers)}

        key = (
            [(c.recording.cache_key, c.first) for c in clips],
            self._front_end,
            self.instruments.encoder_key(encoder),
            [each.targets for each in frames],
        )
        return [
            *self._cache.keep(["first pass", len(self._spec.inventory.phones), key], fit).values()
        ]

    def _by_clip(self, flags: Bools) -> list[Bools]:
        return np.split(flags, np.cumsum([len(rows) for rows in self._rows])[:-1])

    def _targets(self, clip: Clip, length: int) -> Ints:
        """Each frame's phone and role. What has no label is silence, and a noise is left out."""
        inventory, reference = self._spec.inventory, _reference(clip)
        numbers = dict.fromkeys(inventory.silences, first_pass.SILENCE) | dict.fromkeys(
            inventory.noises, -1
        )
        numbers |= {phone: number for number, phone in enumerate(inventory.phones, 1)}
        spans: Floats = self._placer.nucleus_spans(reference.bounds)
        near = (spans[:, 1] > clip.start) & (spans[:, 0] < clip.end)
        targets = np.column_stack(
            [
                np.full(length, first_pass.SILENCE),
                first_pass.roles(length, clip.frames(spans[near])),
            ]
        )
        for start, end, phone, in_syllable in reference.sounds_in(clip.start, clip.end):
            if end > clip.start and start < clip.end:
                frames = slice(*(max(0, round(at)) for at in clip.frames(np.array([start, end]))))
                targets[frames, 0] = numbers[phone]
                if not in_syllable and numbers[phone] != first_pass.SILENCE:
                    targets[frames, 1] = -1
        return targets

    def measure(
        self, layers: Layers, givens: Sequence[str], chosen: Bools
    ) -> dict[str, dict[str, Measured]]:
        """For each starting point, every process on the chosen syllables."""
        warps = _WARPS[: 3 if len(self.members) > _SMALL_CORPUS else None]
        planes = self._spec.network.planes_in
        heard = self.instruments.encoder_key(self._spec.encoder), layers, self._front_end
        common = digest([self._content, heard, self.nucleus, planes, warps, chosen])
        keys = {
            (given, _raw(m)): digest(
                [common, given, _raw(m), self.instruments.encoder_key(m.encoder)]
            )
            for given in givens
            for process in self._processes.values()
            for m in process
        }
        # A plugin's code may have changed, and no key could tell.
        found = {
            w: kept["values"]
            for w, key in keys.items()
            if w[1].function != "plugin" and (kept := self._cache.find(key))
        }
        if missing := [wanted for wanted in keys if wanted not in found]:
            work = _Measurer(
                self._placer,
                self.instruments,
                layers,
                self._spec.encoder,
                self._cache,
                warps,
                missing,
            )
            items = [*zip(self._clips, self._by_clip(chosen), strict=True)]
            filled = dict.fromkeys(missing, 0)
            for piece in self._each("Measuring", work, [each for each in items if len(each[1])]):
                for wanted, values in piece.items():
                    if wanted not in found:
                        count = len(chosen) if wanted[1].by_speaker else chosen.sum()
                        found[wanted] = np.empty((len(warps), count, values.shape[2]), values.dtype)
                    start, filled[wanted] = filled[wanted], filled[wanted] + values.shape[1]
                    found[wanted][:, start : filled[wanted]] = values
            for wanted in missing:
                self._cache.store(keys[wanted], {"values": found[wanted]})

        self.narrowest = {
            key: narrowest_spread(found[givens[0], _raw(each)][0], self.speakers)
            for name in self._processes
            for key, each in self._spec.measurements(name).items()
            if each.by_speaker
        }

        def measured(given: str, process: tuple[Measurement, ...]) -> Measured:
            parts = [
                np.stack([finished(c, m, self.speakers)[chosen] for c in found[given, _raw(m)]])
                if m.by_speaker
                else found[given, m]
                for m in process
            ]
            values = np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]
            return Measured(values, tuple(part.shape[2] for part in parts), digest(values))

        return {
            given: {name: measured(given, p) for name, p in self._processes.items()}
            for given in givens
        }


def _read(
    instruments: Instruments, encoder: Encoder | None, cache: Cache, clip: Clip
) -> tuple[Track, Track]:
    """The mel spectra, and what the first pass listens to."""
    mel = (excerpt := excerpts(clip, instruments, [], None, cache)(0)).mel()
    return mel, excerpt.encoded(encoder) if encoder else mel


@frozen
class _Measurer:
    placer: Segmenter
    instruments: Instruments
    layers: Layers
    encoder: Encoder | None
    cache: Cache
    warps: Sequence[float]
    wanted: list[Wanted]

    def __call__(self, item: tuple[Clip, Bools]) -> dict[Wanted, Track]:
        """Copies × syllables × columns. A speaker's norms need all of their syllables."""
        clip, chosen = item
        bounds, warped = (
            _reference(clip).bounds,
            excerpts(clip, self.instruments, self.layers, self.encoder, self.cache),
        )
        copies: dict[Wanted, list[Track]] = {each: [] for each in self.wanted}
        for number, warp in enumerate(self.warps):
            excerpt = warped(warp)
            for given in dict.fromkeys(given for given, _ in self.wanted):
                seed = [int(clip.recording.digest[:8], 16), int(clip.first), number]
                random = np.random.default_rng(seed) if number else None
                if given == "segments":
                    placed = self.placer.from_segments(clip, bounds, random)
                else:
                    nuclei = self.placer.nuclei(bounds)
                    placed = self.placer.from_nuclei(clip, excerpt, nuclei, random)
                for each in (each for each in self.wanted if each[0] == given):
                    values = excerpt.measure(each[1], placed.placement)
                    if each[1].encoder and not each[1].by_speaker:
                        values = values.astype(np.float16)  # as precise as the encoder's own
                    copies[each].append(values if each[1].by_speaker else values[chosen])
        return {each: np.stack(values) for each, values in copies.items()}


def _raw(measurement: Measurement) -> Measurement:
    """Centred or normalised, the same is measured."""
    return evolve(measurement, by_speaker="centred") if measurement.by_speaker else measurement
