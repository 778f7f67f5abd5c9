"""The first pass: a small network that scores each 10 ms frame in its context.

It gives the posterior of each phone, which the process `posteriors` pools, and of each role in a
nucleus, from which `nuclei.py` detects nuclei and estimates spans. It learns from every frame of a
corpus, which is some 25 examples for each that a test on whole syllables gets. Mel spectra are
augmented by vocal tract length perturbation (Jaitly and Hinton 2013), and by tempo and channel.

With 39 phones it takes 13 frames of 32 bands, and scores the phones, silence and four roles:

>>> from sylkdsl.acoustics.front_end import CURRENT
>>> widths(39, CURRENT)
(416, 44)
"""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sylkdsl.acoustics.encoders import STRIDE
from sylkdsl.acoustics.excerpt import Excerpt
from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.acoustics.spectra import Track, dct_matrix, vtlp_matrix
from sylkdsl.classifier import perceptron
from sylkdsl.classifier.frame_labels import PHONE, ROLES, SILENCE, UNKNOWN
from sylkdsl.classifier.perceptron import Hyperparameters, Layers
from sylkdsl.spec.processes import Encoder
from sylkdsl.support.arrays import Ints
from sylkdsl.support.errors import SylkError

# These, and the numbers in `hyperparameters_for`, are among the training settings, which were
# chosen on the development data of benchmarks/README.md.
_TEMPO_RANGE = (0.8, 1.25)
"""An example's context is stretched by a factor between these."""
_WARP_BANDS = np.linspace(-1.6, 1.6, 8)
"""Its spectrum is moved by one of these numbers of mel bands."""
_CHANNEL_COSINES = 4
_CHANNEL_DEVIATION = 0.5
"""A smooth random curve is added to its spectrum, of that many cosines of about this size."""
_SILENCE_STRIDE = 3
"""Pauses are many and easy, so only one in this many of their frames is used."""
_LARGE_CORPUS_FRAMES = 150_000
_FRAMES_FOR_NORMS = 5_000
"""An encoder's output is standardised by the mean and deviation of at most this many frames."""

_QUIET_PERCENTILE = 5
"""A clip is padded with this percentile of each band. Stored models depend on it."""
_FRAMES_AT_ONCE = 1024
"""This limits memory."""


class LabelledFrames(NamedTuple):
    """The training data of one clip."""

    track: Track
    """Frames × mel bands, or an encoder's output at its own rate."""
    targets: Ints
    """Frames × (phone, role), from `frame_labels.frame_targets`."""


def widths(phones: int, front_end: FrontEnd) -> tuple[int, int]:
    """How many inputs the network takes if it reads mel spectra, and how many outputs it has."""
    inputs = len(front_end.first_pass.context) * front_end.spectrum.mel_bands
    return inputs, sum(_head_sizes(phones))


def _head_sizes(phones: int) -> list[int]:
    """One head is for silence and the phones, and one for the roles."""
    return [phones + 1, ROLES]


def hyperparameters_for(clips: Sequence[LabelledFrames], *, encoded: bool) -> Hyperparameters:
    """How to train on these clips. A small corpus gets a smaller network, and more passes."""
    frames = sum(len(clip.targets) for clip in clips)
    if encoded:
        steps = int(np.clip(frames // 200, 300, 2_500))
        return Hyperparameters(hidden=(256,), steps=steps, batch=512, rate=2e-3, dropout=0.1)
    if frames > _LARGE_CORPUS_FRAMES:
        steps = min(frames // 90, 5_500)
        return Hyperparameters(hidden=(320, 256, 256), steps=steps, batch=512, rate=3e-3)
    steps = max(frames // 30, 400)
    return Hyperparameters(hidden=(192, 192), steps=steps, batch=256, rate=3e-3, dropout=0.1)


def train_on_mel(
    clips: Sequence[LabelledFrames], phones: int, front_end: FrontEnd, on_step: Callable[[], None]
) -> Layers:
    """Trains a first pass that reads a window of mel spectra around each frame."""
    context = np.array(front_end.first_pass.context)
    margin = ceil(abs(context).max() * max(_TEMPO_RANGE))
    bands = front_end.spectrum.mel_bands
    warps = np.array([vtlp_matrix(shift, bands) for shift in _WARP_BANDS])
    channels = dct_matrix(bands, _CHANNEL_COSINES).T * _CHANNEL_DEVIATION

    mel = np.concatenate([_padded(clip.track, margin) for clip in clips])
    padding = ((margin, margin), (0, 0))
    targets = np.concatenate(
        [np.pad(clip.targets, padding, constant_values=UNKNOWN) for clip in clips]
    )
    is_speech = targets[:, PHONE] > SILENCE
    is_kept_silence = (targets[:, PHONE] == SILENCE) & (np.arange(len(mel)) % _SILENCE_STRIDE == 0)
    usable = np.flatnonzero(is_speech | is_kept_silence)

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        """Each example as if at another tempo, from another vocal tract and microphone."""
        frames = random.choice(usable, count)
        tempos = random.uniform(*_TEMPO_RANGE, (count, 1))
        offsets = np.rint(context * tempos).astype(int)
        by_warp = mel[frames[:, None] + offsets].reshape(len(warps), -1, bands)
        windows = (by_warp @ warps).reshape(count, -1, bands)
        responses = random.standard_normal((count, len(channels)), np.float32) @ channels
        windows += responses[:, None]
        return windows.reshape(count, -1), targets[frames]

    inputs, _ = widths(phones, front_end)
    hyperparameters = hyperparameters_for(clips, encoded=False)
    return perceptron.fit(draw, inputs, _head_sizes(phones), hyperparameters, on_step)


def train_on_encoder(
    clips: Sequence[LabelledFrames], phones: int, on_step: Callable[[], None]
) -> Layers:
    """Trains a first pass that reads an encoder's output on each side of a frame.

    That is enough, since the encoder has already taken in the context.
    """
    track = np.concatenate([clip.track for clip in clips])
    targets = np.full((len(track) * STRIDE, 2), UNKNOWN)
    start = 0
    for clip in clips:
        length = len(clip.track) * STRIDE
        known = clip.targets[:length]
        targets[start : start + len(known)] = known
        start += length
    usable = np.flatnonzero(targets[:, PHONE] != UNKNOWN)
    sample = _encoder_inputs(track, usable[:: 1 + len(usable) // _FRAMES_FOR_NORMS])
    centre = sample.mean(axis=0)
    scale = sample.std(axis=0) + 1e-3

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        frames = random.choice(usable, count)
        return (_encoder_inputs(track, frames) - centre) / scale, targets[frames]

    hyperparameters = hyperparameters_for(clips, encoded=True)
    first, last = perceptron.fit(draw, len(centre), _head_sizes(phones), hyperparameters, on_step)
    # The standardisation is folded into the first layer, so that it need not be stored.
    weights = perceptron.half_precision(first[:-1] / scale[:, None])
    biases = first[-1] - centre @ weights
    return [np.vstack([weights, biases]), last]


def frame_posteriors(
    layers: Layers, encoder: Encoder | None, excerpt: Excerpt
) -> tuple[Track, Track]:
    """The posteriors of an excerpt, as frames × (silence and the phones) and as frames × roles.

    Raises SylkError if the encoder's output has another width than it had in training.
    """
    context = np.array(excerpt.front_end.first_pass.context)
    margin = int(abs(context).max())
    mel = excerpt.mel()
    padded = _padded(mel, margin)

    def inputs(frames: Ints) -> Track:
        if encoder:
            return _encoder_inputs(excerpt.encoded(encoder), frames)
        windows: Track = padded[frames[:, None] + context + margin]
        return windows.reshape(len(frames), -1)

    trained_inputs = len(layers[0]) - 1
    if encoder and 2 * excerpt.encoded(encoder).shape[1] != trained_inputs:
        raise SylkError(f"`{encoder.name}` is not the encoder that the model was trained with")
    batches = np.split(np.arange(len(mel)), range(_FRAMES_AT_ONCE, len(mel), _FRAMES_AT_ONCE))
    scores = np.concatenate([perceptron.logits(layers, inputs(frames)) for frames in batches])
    return perceptron.softmax(scores[:, :-ROLES]), perceptron.softmax(scores[:, -ROLES:])


def _encoder_inputs(encoded: Track, frames: Ints) -> Track:
    """For each 10 ms frame, the encoder's output just before it and just after, side by side."""
    neighbours = frames[:, None] + np.array([-1, 1])
    rows: Ints = np.clip(neighbours // STRIDE, 0, len(encoded) - 1)
    return np.asarray(encoded[rows].reshape(len(frames), -1), np.float32)


def _padded(mel: Track, margin: int) -> Track:
    quiet_frame = np.percentile(mel, _QUIET_PERCENTILE, axis=0).astype(np.float32)
    padding = np.tile(quiet_frame, (margin, 1))
    return np.concatenate([padding, mel, padding])
