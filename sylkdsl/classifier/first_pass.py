"""The first pass: a small network that hears each 10 ms in its context.

It gives the chance of each phone, which `posteriors` pools, and of being in the first, middle or
last third of a nucleus, from which nuclei are detected and spans are estimated. It learns from
every frame of a corpus, which is some 25 examples for each that a test on whole syllables gets.
"""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sylkdsl.acoustics.encoders import STRIDE
from sylkdsl.acoustics.excerpt import Excerpt
from sylkdsl.acoustics.front_end import FirstPassSettings, FrontEnd
from sylkdsl.acoustics.spectra import Track, dct_matrix, vtlp_matrix
from sylkdsl.classifier.perceptron import Hyperparameters, Layers, fit, logits, softmax, stored
from sylkdsl.spec.processes import Encoder
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

SILENCE = 0
"""The phone class of a pause, and the role of whatever is outside a nucleus."""
_FIRST, _MIDDLE, _LAST = 1, 2, 3
_ROLES = 4

_TEMPOS = 0.8, 1.25
_WARP_BANDS = np.linspace(-1.6, 1.6, 8)
_FRAMES_AT_ONCE = 1024


class Frames(NamedTuple):
    """What is heard of one excerpt, and each frame's phone and role, or -1 where unknown."""

    track: Track
    targets: Ints


def roles(length: int, nuclei: Floats) -> Ints:
    """Each frame's role, given the start and end of each nucleus."""
    found = np.full(length, SILENCE)
    for start, end in np.rint(nuclei).astype(int).tolist():
        inside = np.arange(max(start, 0), min(end, length))
        found[inside] = _FIRST + ((inside + 0.5 - start) * 3 / max(end - start, 1)).astype(int)
    return found


def widths(phones: int, front_end: FrontEnd) -> tuple[int, int]:
    """How many values it takes of the mel spectra, and how many it gives."""
    return len(front_end.first_pass.context) * front_end.spectrum.mel_bands, phones + 1 + _ROLES


def recipe_for(excerpts: Sequence[Frames], encoded: bool) -> Hyperparameters:
    """A small corpus gets a smaller network, and more passes over its data."""
    frames = sum(len(each.targets) for each in excerpts)
    if encoded:
        return Hyperparameters(
            (256,), int(np.clip(frames // 200, 300, 2_500)), 512, 2e-3, dropout=0.1
        )
    if frames > 150_000:
        return Hyperparameters((320, 256, 256), min(frames // 90, 5_500), 512, 3e-3)
    return Hyperparameters((192, 192), max(frames // 30, 400), 256, 3e-3, dropout=0.1)


def train(
    excerpts: Sequence[Frames], phones: int, front_end: FrontEnd, on_step: Callable[[], None]
) -> Layers:
    context = np.array(front_end.first_pass.context)
    margin = ceil(abs(context).max() * max(_TEMPOS))
    bands = front_end.spectrum.mel_bands
    warps = np.array([vtlp_matrix(shift, bands) for shift in _WARP_BANDS])
    tilts = dct_matrix(bands, 4).T * 0.5
    mel = np.concatenate([_padded(each.track, margin) for each in excerpts])
    targets = np.concatenate(
        [np.pad(each.targets, ((margin, margin), (0, 0)), constant_values=-1) for each in excerpts]
    )
    # Pauses are many and easy, so only every third of their frames is used.
    usable = (targets[:, 0] > SILENCE) | (
        (targets[:, 0] == SILENCE) & (np.arange(len(mel)) % 3 == 0)
    )
    places = np.flatnonzero(usable)

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        """Each example as if at another tempo, from another vocal tract and microphone."""
        at = random.choice(places, count)
        reach = np.rint(context * random.uniform(*_TEMPOS, (count, 1))).astype(int)
        windows = mel[at[:, None] + reach].reshape(len(warps), -1, bands) @ warps
        windows = windows.reshape(count, -1, bands)
        windows += (random.standard_normal((count, len(tilts)), np.float32) @ tilts)[:, None]
        return windows.reshape(count, -1), targets[at]

    recipe = recipe_for(excerpts, False)
    return fit(draw, widths(phones, front_end)[0], [phones + 1, _ROLES], recipe, on_step)


def train_encoded(excerpts: Sequence[Frames], phones: int, on_step: Callable[[], None]) -> Layers:
    """An encoder has already heard the context, so the two frames on either side are enough."""
    track = np.concatenate([each.track for each in excerpts])
    targets = np.full((len(track) * STRIDE, 2), -1)
    starts = np.cumsum([0, *(len(each.track) * STRIDE for each in excerpts)]).tolist()
    for start, each in zip(starts, excerpts, strict=False):
        known = each.targets[: len(each.track) * STRIDE]
        targets[start : start + len(known)] = known
    places = np.flatnonzero(targets[:, 0] >= 0)
    some = _beside(track, places[:: 1 + len(places) // 5_000])
    centre, spread = some.mean(axis=0), some.std(axis=0) + 1e-3

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        at = random.choice(places, count)
        return (_beside(track, at) - centre) / spread, targets[at]

    first, last = fit(draw, len(centre), [phones + 1, _ROLES], recipe_for(excerpts, True), on_step)
    weights = stored(first[:-1] / spread[:, None])
    return [np.vstack([weights, first[-1] - centre @ weights]), last]


def _beside(encoded: Track, frames: Ints) -> Track:
    pairs: Ints = np.clip((frames[:, None] + np.array([-1, 1])) // STRIDE, 0, len(encoded) - 1)
    return np.asarray(encoded[pairs].reshape(len(frames), -1), np.float32)


def _padded(mel: Track, margin: int) -> Track:
    quiet = np.tile(np.percentile(mel, 5, axis=0).astype(np.float32), (margin, 1))
    return np.concatenate([quiet, mel, quiet])


def listen(layers: Layers, encoder: Encoder | None, excerpt: Excerpt) -> tuple[Track, Track]:
    """For each frame, the chance of each phone and of each role."""
    context = np.array(excerpt.front_end.first_pass.context)
    margin = int(abs(context).max())
    mel = excerpt.mel()
    padded = _padded(mel, margin)

    def inputs(frames: Ints) -> Track:
        if encoder:
            return _beside(excerpt.encoded(encoder), frames)
        windows: Track = padded[frames[:, None] + context + margin]
        return windows.reshape(len(frames), -1)

    if encoder and 2 * excerpt.encoded(encoder).shape[1] + 1 != len(layers[0]):
        raise SylkError(f"`{encoder.name}` is not the encoder that the model was trained with")
    pieces = np.split(np.arange(len(mel)), range(_FRAMES_AT_ONCE, len(mel), _FRAMES_AT_ONCE))
    scores = np.concatenate([logits(layers, inputs(frames)) for frames in pieces])
    return softmax(scores[:, :-_ROLES]), softmax(scores[:, -_ROLES:])


def detect_nuclei(chances: Track, settings: FirstPassSettings) -> Floats:
    """The peaks in the chance of a nucleus's middle, where a dip sets them apart. In frames."""
    reach = ceil(3 * settings.smoothing)
    deviations = np.arange(-reach, reach + 1) / settings.smoothing
    gaussian = np.exp(-0.5 * deviations**2) / (settings.smoothing * np.sqrt(2 * np.pi))
    curve = np.convolve(np.pad(chances[:, _MIDDLE], reach + 1), gaussian, "valid")
    inner = curve[1:-1]
    peaks: list[int] = []
    for at in np.flatnonzero(
        (inner > curve[:-2]) & (inner >= curve[2:]) & (inner > settings.least_peak)
    ).tolist():
        if (
            not peaks
            or inner[peaks[-1] : at].min() < min(inner[peaks[-1]], inner[at]) - settings.least_dip
        ):
            peaks.append(at)
        elif inner[at] > inner[peaks[-1]]:
            peaks[-1] = at
    return np.array([peak + 0.5 for peak in peaks])


def estimate_bounds(
    heard: tuple[Track, Track], nuclei: Floats, gaps: Floats, settings: FirstPassSettings
) -> Floats:
    """Syllables × 4: where the consonants before each nucleus start, then its own start and end,
    and where the consonants after it end. Neighbours share the consonants between them."""
    before, start = _consonants(heard, nuclei, gaps[:, 0], -1, settings)
    after, end = _consonants(heard, nuclei, gaps[:, 1], 1, settings)
    return np.asarray(np.rint(nuclei)[:, None] + np.column_stack([-before, -start, end, after]))


def _consonants(
    heard: tuple[Track, Track],
    nuclei: Floats,
    gaps: Floats,
    direction: int,
    settings: FirstPassSettings,
) -> tuple[Ints, Ints]:
    """Going out from each nucleus: how far off the least vowel-like stretch ends, and begins."""
    steps = np.arange(settings.furthest_neighbour)
    at = np.rint(nuclei).astype(int)[:, None] + direction * steps - (direction < 0)
    inside = (at >= 0) & (at < len(heard[1]))
    at, reached = at.clip(0, len(heard[1]) - 1), steps < gaps[:, None]
    role = heard[1][at]

    def running(values: Floats) -> Floats:
        return np.pad(np.cumsum(values * reached, axis=1), ((0, 0), (1, 0)))

    vocalic = running(np.where(inside, 0.5 - role[..., SILENCE], -0.5))
    fall = vocalic - np.minimum.accumulate(vocalic[:, ::-1], axis=1)[:, ::-1]
    near = fall.argmax(axis=1)
    far = np.where(np.arange(vocalic.shape[1]) >= near[:, None], vocalic, np.inf).argmin(axis=1)
    # Where two nuclei meet, the boundary is where the end of one gives way to the next.
    meeting = running(direction * (role[..., _LAST] - role[..., _FIRST])).argmax(axis=1)
    near, far = np.where(far == near, meeting, near), np.where(far == near, meeting, far)
    silent = (
        ((heard[0][at, SILENCE] > settings.pause_chance) | ~inside)
        & (steps >= near[:, None])
        & (steps < far[:, None])
    )
    return np.where(silent.sum(axis=1) >= settings.shortest_pause, silent.argmax(axis=1), far), near
