"""Sound files, known by their headers: WAV, FLAC, Ogg, AIFF, MP3 and uncompressed SPHERE."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from sylkdsl.acoustics.spectra import RATE, Track
from sylkdsl.errors import SylkError

SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".mp3", ".au"})
_LOWEST_RATE = 4_000


class Header(NamedTuple):
    rate: int
    seconds: float


def read_header(path: Path) -> Header:
    with _opened(path) as sound:
        if sound.samplerate < _LOWEST_RATE:
            raise SylkError(f"{path} is sampled at {sound.samplerate} Hz, too low to hold speech")
        return Header(sound.samplerate, sound.frames / sound.samplerate)


def read_sound(path: Path, start: float, end: float) -> Track:
    """Some seconds of a file, as one channel at 16 kHz."""
    with _opened(path) as sound:
        rate = sound.samplerate
        try:
            if start:
                sound.seek(round(start * rate))
            channels = sound.read(round((end - start) * rate), "float32", always_2d=True)
        except soundfile.SoundFileError as error:
            raise SylkError(f"{path} is damaged after {start:g} s: {error}") from None
    samples: Track = np.nan_to_num(channels.mean(axis=1), posinf=0, neginf=0)
    resampled: Track = samples if rate == RATE else soxr.resample(samples, rate, RATE)
    return resampled if len(resampled) else np.zeros(1, np.float32)


def flac(samples: Track) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples / max(1, np.abs(samples).max()), RATE, format="FLAC")
    return buffer.getvalue()


def _opened(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.exists() else "there is no such file"
        raise SylkError(f"cannot read {path} as sound: {cause}") from None
