"""Reading sound files: WAV, FLAC, Ogg, AIFF, MP3 and uncompressed SPHERE.

libsndfile tells the format from the content, and soxr resamples. A file that is cut short or
damaged raises SylkError, where libsndfile alone would give part of it.
"""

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
from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError

DECODERS = soundfile.__libsndfile_version__, soxr.__version__
"""The versions of the libraries on which anything cached from a sound depends."""

# A header beyond these limits is taken to be faulty. They are judgements, not measured.
_MIN_RATE = 4_000
_MAX_RATE = 768_000
_MAX_HOURS = 48

_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size|riff) +: (\d+) \(should be (\d+)\)")
"""A line of libsndfile's log, with the bytes that a header claims and the bytes that are there."""
_UNKNOWN_FRAMES = 2**63 - 1
"""What libsndfile gives as the length of a file that states none."""
_SPHERE_HEADER_BYTES = 1024

# The tolerances for what programs write are also judgements.
_SIZE_SLACK_BYTES = 100
"""Some programs count the header in the size of the data."""
_UNKNOWN_SIZE = 0x7F00_0000
"""A program that writes to a pipe cannot go back, and claims a size of at least this."""
_MP3_TAG_BYTES = 16_384
"""More than this after the last frame that was decoded is sound, and not a tag."""
_MP3_SLACK_SECONDS = 0.25
"""An MP3 that does not state its length has it estimated, at times a few frames over."""

_SECONDS_COMPARED = 240
"""The most of a recording that is read to compare its channels. A judgement, not measured."""
_DECODED_FILES_KEPT = 4
"""How many unseekable files are kept decoded on disk. A judgement, not measured."""
_DECODING = Lock()


class Header(NamedTuple):
    """A sound file's samples a second, its length and its number of channels."""

    rate: int
    seconds: float
    channels: int


def read_header(path: Path) -> Header:
    """Check a file, and describe it. An MP3, or a file that states no length, is decoded for this.

    Raises SylkError for a file that is no sound, is past a limit or is cut short.
    """
    with _opened(path) as sound:
        if not _MIN_RATE <= sound.samplerate <= _MAX_RATE:
            limits = f"the limits are {_MIN_RATE:,} and {_MAX_RATE:,}"
            raise SylkError(f"{path} is sampled at {sound.samplerate:,} Hz, and {limits}")
        length = sound.frames
        if length == _UNKNOWN_FRAMES or sound.format == "MP3":
            length = sum(len(block) for block in _seconds_of(path))
        seconds = length / sound.samplerate
        _require_within_limit(seconds, path)
        if _is_cut_short(sound, length, path):
            raise SylkError(f"{path} is cut short. Copy it again, or save what is left of it anew")
        return Header(sound.samplerate, seconds, sound.channels)


def _require_within_limit(seconds: float, path: Path) -> None:
    if seconds > _MAX_HOURS * 3600:
        raise SylkError(f"{path} says that it lasts over {_MAX_HOURS} hours, the limit")


def _is_cut_short(sound: soundfile.SoundFile, length: int, path: Path) -> bool:
    """Whether a file has less sound than it claims. `length` is its samples in each channel.

    libsndfile reads what is there, and says at most in its log that there should be more.
    """
    log = sound.extra_info
    for claimed, found in _WRONG_SIZE.findall(log):
        if int(found) + _SIZE_SLACK_BYTES < int(claimed) < _UNKNOWN_SIZE:
            return True
    if sound.format == "NIST":
        with path.open("rb") as stream:
            header = stream.read(_SPHERE_HEADER_BYTES)
        stated = re.search(rb"sample_count -i (\d{1,18})", header)
        return stated is not None and int(stated[1]) > sound.frames * sound.channels
    if sound.format == "MP3":
        return bool(length < sound.frames - _MP3_SLACK_SECONDS * sound.samplerate)
    if sound.format == "FLAC" and 0 < sound.frames < _UNKNOWN_FRAMES:
        try:
            sound.seek(sound.frames - 1)
        except soundfile.SoundFileError:
            return True
    return "end-of-stream" in log.lower() or "does not match value from 'ds64'" in log


def channel_scatter(path: Path, header: Header) -> Floats:
    """Channels × channels: the sums of products of samples, from which correlations follow.

    They are taken over seconds that are spaced evenly through the file, each less its mean.
    """
    scatter = np.zeros((header.channels, header.channels))
    times = np.linspace(0, header.seconds, _SECONDS_COMPARED, endpoint=False)
    with _opened(path) as sound:
        for start in np.unique(times.astype(int)):
            block = _read(sound, path, start, start + 1).astype(float)
            block -= block.sum(axis=0) / max(len(block), 1)
            scatter += block.T @ block
    return scatter


def read_sound(path: Path, start: float, end: float, channel: int | None = None) -> Track:
    """The samples from `start` to `end` seconds, at 16 kHz, with full scale at ±1.

    They are those of one channel, counted from 1, or else the mean of all. There is always at
    least one. Raises SylkError if that part of the file is damaged.
    """
    with _opened(path) as sound:
        rate = sound.samplerate
        channels = _read(sound, path, start, end)
    samples: Track = channels.mean(axis=1) if channel is None else channels[:, channel - 1].copy()
    if rate != RATE:
        samples = soxr.resample(samples, rate, RATE)
    return samples if len(samples) else np.zeros(1, np.float32)


def _read(sound: soundfile.SoundFile, path: Path, start: float, end: float) -> Track:
    """Samples × channels, from `start` to `end` seconds, at the file's rate."""
    first = round(start * sound.samplerate)
    count = round((end - start) * sound.samplerate)
    if sound.frames == _UNKNOWN_FRAMES or not sound.seekable():
        samples = np.array(_decoded(path)[first : first + count])
    else:
        try:
            if first != sound.tell():
                sound.seek(first)
            samples = sound.read(count, "float32", always_2d=True)
        except soundfile.SoundFileError as error:
            raise SylkError(f"{path} is damaged after {start:g} s: {error}") from None
    if not np.isfinite(samples).all():
        raise SylkError(f"{path} is damaged after {start:g} s: some samples are not numbers")
    return samples


class _UnseekableSound(soundfile.SoundFile):  # type: ignore[misc]
    """A file to read straight through. soundfile seeks after each read, which fails at the end."""

    def seekable(self) -> bool:
        return False


def _decoded(path: Path) -> Track:
    """Samples × channels of all of a file that cannot seek, such as GSM or FLAC from a pipe."""
    status = path.stat()
    with _DECODING:
        return _decoded_once(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(_DECODED_FILES_KEPT)
def _decoded_once(path: Path, _size: int, _modified: int) -> Track:
    """Decode into a temporary file, so that memory stays bounded and no clip decodes it again.

    The size and the time of modification are only there to be part of the cache's key.
    """
    with _opened(path) as sound, TemporaryFile() as copy:
        copy.writelines(block.tobytes() for block in _seconds_of(path))
        copy.flush()
        samples = np.memmap(copy, np.float32, "r") if copy.tell() else np.zeros(0, np.float32)
        return samples.reshape(-1, sound.channels)


def _seconds_of(path: Path) -> Iterator[Track]:
    """Decode a whole file, and give each second in turn as samples × channels."""
    seconds = 0
    with path.open("rb", buffering=0) as stream, _UnseekableSound(os.dup(stream.fileno())) as sound:
        try:
            while True:
                block = sound.read(sound.samplerate, "float32", always_2d=True)
                if not len(block):
                    break
                yield block
                seconds += 1
                _require_within_limit(seconds, path)
        except soundfile.SoundFileError as error:
            raise SylkError(f"{path} is cut short or damaged after {seconds} s: {error}") from None
        # libsndfile stops at its estimate of the length, which a varying bit rate can make short.
        if sound.format == "MP3" and stream.tell() < path.stat().st_size - _MP3_TAG_BYTES:
            raise SylkError(f"{path} is longer than it says. Save it as WAV or FLAC")


def flac(samples: Track) -> bytes:
    """Encode 16 kHz samples as a FLAC file. They are scaled down if they would clip."""
    buffer = io.BytesIO()
    peak = max(1, np.abs(samples).max())
    soundfile.write(buffer, samples / peak, RATE, format="FLAC")
    return buffer.getvalue()


def _opened(path: Path) -> soundfile.SoundFile:
    """Open a sound through a descriptor, since soundfile cannot encode every file name."""
    with path.open("rb") as stream:
        try:
            return soundfile.SoundFile(os.dup(stream.fileno()))
        except soundfile.LibsndfileError as error:
            raise SylkError(f"cannot read {path} as sound: {error.error_string}") from None
