"""Sound files, known by their headers: WAV, FLAC, Ogg, AIFF, MP3 and uncompressed SPHERE."""

import io
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from sylkdsl.acoustics.front_end import RATE
from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.errors import SylkError

LOWEST_RATE, HIGHEST_RATE, MAX_HOURS = 4_000, 768_000, 48
DECODERS = soundfile.__libsndfile_version__, soxr.__version__
"""Whatever is cached from a sound depends on these."""
_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size|riff) +: (\d+) \(should be (\d+)\)")
_SLOPPY_BYTES = 100
"""Some programs count the header in the size of the data."""
_UNKNOWN_SIZE = 0x7F00_0000
"""A program that writes to a pipe cannot go back, and claims a size of at least this."""
_UNKNOWN_FRAMES = 2**63 - 1
_MP3_TAG_BYTES = 16_384
"""More than this after the last frame that was decoded is sound, and not a tag."""
_MP3_SLACK_SECONDS = 0.25
"""An MP3 that does not state its length has it estimated, at times a few frames over."""
_BLOCKS_COMPARED = 240
"""Of a second each, spread over the recording."""
_SILENT_CHANNEL = 1e-3
"""Of the loudest channel's power: 30 dB down."""
_MIN_CORRELATION = 0.7
"""Two microphones on two speakers stay below this while each hears the other 8 dB down or more."""
_DECODING = Lock()


class Header(NamedTuple):
    rate: int
    seconds: float
    channels: int


def read_header(path: Path) -> Header:
    """Raises SylkError for a file that is no sound, is past a limit or is cut short."""
    with _opened(path) as sound:
        if not LOWEST_RATE <= sound.samplerate <= HIGHEST_RATE:
            limits = f"the limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,}"
            raise SylkError(f"{path} is sampled at {sound.samplerate:,} Hz, and {limits}")
        frames = sound.frames
        if frames == _UNKNOWN_FRAMES or sound.format == "MP3":
            frames = sum(map(len, _seconds_of(path)))
        _require_within_limit(frames / sound.samplerate, path)
        if _is_cut_short(sound, frames, path):
            raise SylkError(f"{path} is cut short. Copy it again, or save what is left of it anew")
        return Header(sound.samplerate, frames / sound.samplerate, sound.channels)


def _require_within_limit(seconds: float, path: Path) -> None:
    if seconds > MAX_HOURS * 3600:
        raise SylkError(f"{path} says that it lasts over {MAX_HOURS} hours, the limit")


def _is_cut_short(sound: soundfile.SoundFile, frames: int, path: Path) -> bool:
    """libsndfile reads what is there, and says at most in its log that there should be more."""
    log = sound.extra_info
    for claimed, found in _WRONG_SIZE.findall(log):
        if int(found) + _SLOPPY_BYTES < int(claimed) < _UNKNOWN_SIZE:
            return True
    if sound.format == "NIST":
        with path.open("rb") as stream:
            stated = re.search(rb"sample_count -i (\d{1,18})", stream.read(1024))
        return stated is not None and int(stated[1]) > sound.frames * sound.channels
    if sound.format == "MP3":
        return bool(frames < sound.frames - _MP3_SLACK_SECONDS * sound.samplerate)
    if sound.format == "FLAC" and 0 < sound.frames < _UNKNOWN_FRAMES:
        try:
            sound.seek(sound.frames - 1)
        except soundfile.SoundFileError:
            return True
    return "end-of-stream" in log.lower() or "does not match value from 'ds64'" in log


def require_one_voice(path: Path, header: Header, channel: int | None) -> None:
    """Refuse a channel that is not there, or without one, channels that must not be mixed.

    They may be mixed if each is silent or follows the loudest. One that is inverted would cancel
    the speech, and a second speaker or a laryngograph would be heard over it.
    """
    if channel is not None and not 1 <= channel <= header.channels:
        raise SylkError(f"{path} has no channel {channel}: it has {header.channels}")
    if channel is not None or header.channels == 1:
        return
    products = np.zeros((header.channels, header.channels))
    with _opened(path) as sound:
        for start in np.unique(np.linspace(0, header.seconds, _BLOCKS_COMPARED, False).astype(int)):
            block = _read(sound, path, start, start + 1).astype(float)
            block -= block.sum(axis=0) / max(len(block), 1)
            products += block.T @ block
    powers = products.diagonal()
    loudest = powers.argmax()
    audible = powers > _SILENT_CHANNEL * powers[loudest]
    correlations = products[loudest, audible] / np.sqrt(powers[loudest] * powers[audible])
    if (correlations < _MIN_CORRELATION).any():
        cause = "one is inverted" if correlations.min() < -_MIN_CORRELATION else "they differ"
        raise SylkError(
            f"the channels of {path} cannot be mixed, since {cause}. Choose one with --channel, "
            "where 1 is the left"
        )


def read_sound(path: Path, start: float, end: float, channel: int | None = None) -> Track:
    """Some seconds of a file at 16 kHz: one channel, counted from 1, or else the mean of all."""
    with _opened(path) as sound:
        rate = sound.samplerate
        channels = _read(sound, path, start, end)
    samples: Track = channels.mean(axis=1) if channel is None else channels[:, channel - 1].copy()
    resampled: Track = samples if rate == RATE else soxr.resample(samples, rate, RATE)
    return resampled if len(resampled) else np.zeros(1, np.float32)


def _read(sound: soundfile.SoundFile, path: Path, start: float, end: float) -> Track:
    """Frames × channels, at the file's own rate."""
    first = round(start * sound.samplerate)
    count = round((end - start) * sound.samplerate)
    if sound.frames == _UNKNOWN_FRAMES or not sound.seekable():
        frames = np.array(_decoded(path)[first : first + count])
    else:
        try:
            if first != sound.tell():
                sound.seek(first)
            frames = sound.read(count, "float32", always_2d=True)
        except soundfile.SoundFileError as error:
            raise SylkError(f"{path} is damaged after {start:g} s: {error}") from None
    if not np.isfinite(frames).all():
        raise SylkError(f"{path} is damaged after {start:g} s: some samples are not numbers")
    return frames


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """Read from start to end. soundfile would seek after each read, which fails at the last."""

    def seekable(self) -> bool:
        return False


def _decoded(path: Path) -> Track:
    """All of a file that cannot be read from the middle, such as GSM or FLAC from a pipe."""
    status = path.stat()
    with _DECODING:
        return _decoded_once(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(4)
def _decoded_once(path: Path, _size: int, _modified: int) -> Track:
    """It is kept on disk, so that each minute is decoded once and memory stays bounded."""
    with _opened(path) as sound, TemporaryFile() as copy:
        copy.writelines(block.tobytes() for block in _seconds_of(path))
        copy.flush()
        samples = np.memmap(copy, np.float32, "r") if copy.tell() else np.zeros(0, np.float32)
        return samples.reshape(-1, sound.channels)


def _seconds_of(path: Path) -> Iterator[Track]:
    """Each second in turn, as frames × channels."""
    seconds = 0
    with path.open("rb", buffering=0) as stream, _Stream(os.dup(stream.fileno())) as sound:
        try:
            while len(block := sound.read(sound.samplerate, "float32", always_2d=True)):
                yield block
                seconds += 1
                _require_within_limit(seconds, path)
        except soundfile.SoundFileError as error:
            raise SylkError(f"{path} is cut short or damaged after {seconds} s: {error}") from None
        # libsndfile stops at its estimate of the length, which a varying bit rate can make short.
        if sound.format == "MP3" and stream.tell() < path.stat().st_size - _MP3_TAG_BYTES:
            raise SylkError(f"{path} is longer than it says. Save it as WAV or FLAC")


def flac(samples: Track) -> bytes:
    """Samples at 16 kHz, as the content of a FLAC file."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples / max(1, np.abs(samples).max()), RATE, format="FLAC")
    return buffer.getvalue()


def _opened(path: Path) -> soundfile.SoundFile:
    """Python opens the file, since soundfile cannot encode every name."""
    with path.open("rb") as stream:
        try:
            return soundfile.SoundFile(os.dup(stream.fileno()))
        except soundfile.LibsndfileError as error:
            raise SylkError(f"cannot read {path} as sound: {error.error_string}") from None
