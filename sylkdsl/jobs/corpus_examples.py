"""A labelled corpus as examples to learn from."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from attrs import evolve

from sylkdsl.acoustics.spectra import Track
from sylkdsl.errors import SylkError
from sylkdsl.evidence.arrays import Bools, Floats, Ints
from sylkdsl.formats.cache import Cache, digest
from sylkdsl.jobs.corpus import Clip, Recording, Reference
from sylkdsl.jobs.measuring import Placer, excerpts, finished, narrowest_spread
from sylkdsl.jobs.options import Progress
from sylkdsl.learning import first_pass
from sylkdsl.learning.classifiers import Arrays
from sylkdsl.learning.perceptron import Layers
from sylkdsl.learning.training import Measured
from sylkdsl.model.processes import Measurement
from sylkdsl.model.spec import Spec
from sylkdsl.parallel import in_parallel

T = TypeVar("T")
Wanted = tuple[str, Measurement]

_WARPS = (0.0, -1.5, 1.5, -0.7, 0.7)
"""Each syllable is also learned with its spectrum moved by these bands, and its edges jogged."""
_SMALL_CORPUS = 8_000


def _reference(clip: Clip) -> Reference:
    assert clip.recording.reference
    return clip.recording.reference


class CorpusExamples:
    def __init__(
        self, spec: Spec, recordings: list[Recording], cache: Cache, progress: Progress
    ) -> None:
        self._spec = spec
        self._cache = cache
        self._progress = progress
        used = {name for test in spec.network.tests.values() for name in test.processes}
        self._processes = {
            n: p for n, p in spec.processes.items() if n in used and not any(m.is_column for m in p)
        }
        if not self._processes:
            raise SylkError("every test of the spec reads a table's columns, so it needs a table")
        self._clips = [clip for recording in recordings for clip in recording.clips()]
        self._mels = list(self._each("Reading", lambda clip: excerpts(clip, [], cache)(0).mel()))
        self.nucleus = self._loudest_required_plane()
        self._placer = Placer(spec.network, self.nucleus)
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
            [(c.recording.digest, c.first, _reference(c).bounds[rows]) for c, rows in owned]
        )

    def _each(self, title: str, work: Callable[[Clip], T]) -> Iterator[T]:
        with self._progress(title, len(self._clips)) as step:
            for result in in_parallel(work, self._clips):
                step()
                yield result

    def _loudest_required_plane(self) -> str:
        network = self._spec.network
        required = [name for name in network.spoken if () not in network.planes[name].members]
        if not required:
            raise SylkError("a syllable needs a nucleus: one constituent that is never empty")

        def loudness(plane: str) -> float:
            total = 0.0
            for clip, mel in zip(self._clips, self._mels, strict=True):
                times = Placer(network, plane).nuclei(_reference(clip).bounds)
                total += mel[
                    clip.frames(times[clip.owns(times)]).astype(int).clip(0, len(mel) - 1)
                ].sum()
            return total

        return max(required, key=loudness) if len(required) > 1 else required[0]

    def first_pass(self, held: Bools) -> Layers:
        """Trained without the held-out syllables, or tests would seem too good on them."""
        frames = []
        for number, (clip, mel) in enumerate(zip(self._clips, self._mels, strict=True)):
            targets, mine = self._targets(clip, len(mel)), held[self.clip_numbers == number]
            if mine.any():
                first = _reference(clip).bounds[self._rows[number][mine][0], 0]
                targets[0 if mine.all() else max(0, int(clip.frames(first))) :] = -1
            if (targets >= 0).any():
                frames.append(first_pass.Frames(mel, targets))

        def fit() -> Arrays:
            steps = first_pass.recipe_for(sum(len(each.mel) for each in frames)).steps
            with self._progress("Training the first pass", steps) as step:
                layers = first_pass.train(frames, len(self._spec.inventory.phones), step)
            return {str(at): layer for at, layer in enumerate(layers)}

        key = (
            [(c.recording.digest, c.first) for c in self._clips],
            [each.targets for each in frames],
        )
        return [
            *self._cache.keep(["first pass", len(self._spec.inventory.phones), key], fit).values()
        ]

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
        for start, end, phone, in_syllable in reference.sounds:
            if end > clip.start and start < clip.end:
                frames = slice(*(max(0, round(at)) for at in clip.frames(np.array([start, end]))))
                targets[frames, 0] = numbers[phone]
                if not in_syllable and numbers[phone] != first_pass.SILENCE:
                    targets[frames, 1] = -1
        return targets

    def measure(self, layers: Layers, givens: Sequence[str]) -> dict[str, dict[str, Measured]]:
        """For each starting point, every process on every syllable."""
        warps = _WARPS[: 3 if len(self.members) > _SMALL_CORPUS else None]
        common = self._content, digest(layers), self.nucleus, self._spec.network.planes_in, warps
        keys = {
            (given, _raw(each)): digest([*common, given, _raw(each)])
            for given in givens
            for process in self._processes.values()
            for each in process
        }
        # A plugin's code may have changed, and no key could tell.
        found = {
            w: kept["values"]
            for w, key in keys.items()
            if w[1].function != "plugin" and (kept := self._cache.find(key))
        }
        if missing := [wanted for wanted in keys if wanted not in found]:
            pieces = [
                p
                for p in self._each(
                    "Measuring", lambda clip: self._measure_clip(clip, layers, warps, missing)
                )
                if p
            ]
            for wanted in missing:
                found[wanted] = np.concatenate([piece.pop(wanted) for piece in pieces], axis=1)
                self._cache.store(keys[wanted], {"values": found[wanted]})

        self.narrowest = {
            f"{name}/{at}": narrowest_spread(found[givens[0], _raw(each)][0], self.speakers)
            for name, process in self._processes.items()
            for at, each in enumerate(process)
            if each.by_speaker
        }

        def measured(given: str, process: tuple[Measurement, ...]) -> Measured:
            parts = [
                np.stack([finished(copy, m, self.speakers) for copy in found[given, _raw(m)]])
                for m in process
            ]
            values = np.concatenate(parts, axis=2)
            return Measured(values, tuple(part.shape[2] for part in parts), digest(values))

        return {
            given: {name: measured(given, p) for name, p in self._processes.items()}
            for given in givens
        }

    def _measure_clip(
        self, clip: Clip, layers: Layers, warps: Sequence[float], wanted: list[Wanted]
    ) -> dict[Wanted, Track]:
        bounds, warped = _reference(clip).bounds, excerpts(clip, layers, self._cache)
        nuclei = self._placer.nuclei(bounds)
        if not len(clip.owns(nuclei)):
            return {}
        copies: dict[Wanted, list[Track]] = {each: [] for each in wanted}
        for number, warp in enumerate(warps):
            excerpt = warped(warp)
            for given in dict.fromkeys(given for given, _ in wanted):
                seed = [int(clip.recording.digest[:8], 16), int(clip.first), number]
                random = np.random.default_rng(seed) if number else None
                if given == "segments":
                    placed = self._placer.from_segments(clip, bounds, random)
                else:
                    placed = self._placer.from_nuclei(clip, excerpt, nuclei, random)
                for each in (each for each in wanted if each[0] == given):
                    copies[each].append(excerpt.measure(each[1], placed.placement))
        return {each: np.stack(values) for each, values in copies.items()}


def _raw(measurement: Measurement) -> Measurement:
    return evolve(measurement, by_speaker="")
