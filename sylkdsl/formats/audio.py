"""Sound files, known by their headers: WAV, FLAC, Ogg, AIFF, MP3 and uncompressed SPHERE."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from sylkdsl.acoustics.spectra import RATE, Track
from sylkdsl.errors import SylkError

SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".mp3", ".au"})
LOWEST_RATE, HIGHEST_RATE, MOST_HOURS = 4_000, 768_000, 48
_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size) +: (\d+) \(should be (\d+)\)")
_SLOPPY_BYTES = 100
"""Some programs count the header in the size of the data."""
_UNKNOWN_SIZE = 0x7F00_0000
"""A program that writes to a pipe cannot go back, and claims a size of at least this."""


class Header(NamedTuple):
    rate: int
    seconds: float


def read_header(path: Path) -> Header:
    with _opened(path) as sound:
        header = Header(sound.samplerate, sound.frames / sound.samplerate)
        if not LOWEST_RATE <= header.rate <= HIGHEST_RATE:
            limits = f"the limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,}"
            raise SylkError(f"{path} is sampled at {header.rate:,} Hz, and {limits}")
        if header.seconds > MOST_HOURS * 3600:
            raise SylkError(f"{path} says that it lasts over {MOST_HOURS} hours, the limit")
        if _is_cut_short(sound):
            raise SylkError(f"{path} is cut short. Copy it again, or save what is left of it anew")
        return header


def _is_cut_short(sound: soundfile.SoundFile) -> bool:
    """libsndfile reads what is there, and says only in its log that there should be more."""
    for claimed, found in _WRONG_SIZE.findall(sound.extra_info):
        if int(found) + _SLOPPY_BYTES < int(claimed) < _UNKNOWN_SIZE:
            return True
    try:
        if sound.format == "FLAC" and sound.frames:
            sound.seek(sound.frames - 1)
    except soundfile.SoundFileError:
        return True
    return "end-of-stream" in sound.extra_info.lower()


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
        raise SylkError(f"cannot read {path} as sound: {error.error_string}") from None
