"""Kaldi's tree statistics, binary or text.

A binary record is `EV `, its pairs of key and value, and then `TGCL `, the count, the variance
floor and a matrix of sums and sums of squares. Key -1 is the state, and the others are positions.
Most records are of one size, so each run of them is read as an array.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.trees.schema import ABSENT, EDGE, MAX_VALUES, window
from sylkdsl.trees.statistics import Statistics

BINARY = b"\0B"
MAX_WIDTH, MAX_STATES = 11, 100
_BYTES_AT_ONCE = 1 << 24
_MIN_FLOOR = 1e-20
_TEXT_RECORD = re.compile(r"\s*EV\s+\d+([-\d\s]*)(?:F|T\s*GCL\s+(\S+)\s+(\S+)\s+\[([^]]*)\])")


class _Run(NamedTuple):
    keys: Ints
    values: Any
    counts: Floats
    floor: float
    sums: Floats


def read_treeacc(path: Path, phones: Sequence[str] | None, centre: int | None) -> Statistics:
    """Without `phones`, each is called by its number. The file does not say where its centre is."""
    try:
        with path.open("rb") as stream:
            binary = stream.read(2) == BINARY
            total, runs = _binary_runs(stream) if binary else _text_runs(read_text(path))
            contexts, moments, floor = _gathered(total, runs, path.stat().st_size)
    except (ValueError, struct.error) as error:
        raise SylkError(f"{path} is not whole Kaldi tree statistics: {error}") from None
    width, highest = contexts.shape[1] - 1, int(contexts[:, 1:].max())
    always = np.flatnonzero(contexts[:, 1:].min(axis=0) > ABSENT)
    if centre is None:
        centre = int(always[0]) if len(always) == 1 else width // 2
    if centre not in always or contexts[:, 1 + centre].min() < 1:
        raise SylkError(f"{path} does not always have a phone at position {centre}. Give --centre")
    if phones is None:
        phones = [EDGE, *map(str, range(1, highest + 1))]
    elif highest >= len(phones):
        raise SylkError(f"{path} has phone {highest}, and the table of phones ends before that")
    features = f"{moments.shape[1] // 2} dimensions from Kaldi"
    schema = window(range(-centre, width - centre), phones, contexts[:, 0].max() + 1, features)
    return Statistics(evolve(schema, floor=max(floor, _MIN_FLOOR)), contexts, moments)


def _gathered(total: int, runs: Iterator[_Run], size: int) -> tuple[Any, Floats, float]:
    contexts, moments = np.empty((0, 0), np.int32), np.empty((0, 0))
    done, floor = 0, 0.0
    for keys, values, counts, run_floor, sums in runs:
        if not len(moments):
            # A header cannot claim more rows than the file could hold.
            moments = np.empty((min(total, size // sums.shape[1]), 1 + sums.shape[1]))
        if not (len(keys) > 1 and keys[0] == -1 and (np.diff(keys) > 0).all()):
            raise ValueError(f"record {done + 1} has no state, or its keys are out of order")
        if keys[-1] >= MAX_WIDTH or values[:, 0].max() >= MAX_STATES:
            raise ValueError(f"the limits are {MAX_WIDTH} positions and {MAX_STATES} states")
        if values.min() < 0 or values.max() >= MAX_VALUES:
            raise ValueError(f"a phone's number is negative or over {MAX_VALUES:,}")
        if keys[-1] + 2 > contexts.shape[1]:
            wider = np.full((len(moments), keys[-1] + 2), ABSENT, np.int32)
            wider[:done, : contexts.shape[1]] = contexts[:done]
            contexts = wider
        rows = slice(done, done := done + len(counts))
        contexts[rows, keys + 1], moments[rows, 0], moments[rows, 1:] = values, counts, sums
        if not np.isfinite(moments[rows].sum() + run_floor) or counts.min() < 0:
            raise ValueError("it holds a negative count, or a number that is not finite")
        floor = max(floor, run_floor)
    contexts, moments = contexts[:done], moments[:done]
    if not done or not (counted := moments[:, 0] > 0).any():
        raise ValueError("it holds no frames")
    return (
        (contexts, moments, floor)
        if counted.all()
        else (contexts[counted], moments[counted], floor)
    )


def _binary_runs(stream: BinaryIO) -> tuple[int, Iterator[_Run]]:
    magic, total = struct.unpack("<4sxI", stream.read(9))
    if magic != b"BTS ":
        raise ValueError("it does not start with `BTS`")

    def runs() -> Iterator[_Run]:
        left, reach = total, 1
        while left:
            start = stream.tell()
            magic, pairs = struct.unpack("<3sxI", stream.read(8))
            if magic != b"EV " or pairs > MAX_WIDTH + 1:
                raise ValueError(f"there is no record at byte {start:,}")
            if stream.read(10 * pairs + 1)[-1:] == b"F":
                left -= 1
                continue
            magic, size = struct.unpack("<4s27xi", stream.read(35))
            if magic != b"GCL " or not 0 < size < _BYTES_AT_ONCE // 32:
                raise ValueError(f"the record at byte {start:,} holds no Gaussian")
            form = _record(pairs, size)
            stream.seek(start)
            data = stream.read(min(left, reach, _BYTES_AT_ONCE // form.itemsize) * form.itemsize)
            if not len(records := np.frombuffer(data, form, len(data) // form.itemsize)):
                raise ValueError("it ends too soon")
            keys, values = records["pairs"]["value"].transpose(2, 0, 1)
            alike = (keys == keys[0]).all(axis=1)
            for mark in ("head", "kind", "shape"):
                alike &= records[mark] == records[mark][0]
            count = len(records) if alike.all() else int(alike.argmin())
            left, reach, records = left - count, 4 * count, records[:count]
            stream.seek(start + count * form.itemsize)
            counts, floors = records["numbers"]["value"].T
            yield _Run(keys[0], values[:count], counts, floors.max(), records["sums"])
        if stream.read(1):
            raise ValueError("it holds more than its header says")

    return total, runs()


def _record(pairs: int, size: int) -> np.dtype[Any]:
    whole, real = ([("size", "i1"), ("value", kind)] for kind in ("<i4", "<f8"))
    return np.dtype(
        [
            *(("head", "S8"), ("pairs", whole, (pairs, 2)), ("kind", "S5")),
            *(("numbers", real, 2), ("shape", "S13"), ("sums", "<f8", 2 * size)),
        ]
    )


def _text_runs(text: str) -> tuple[int, Iterator[_Run]]:
    header = re.match(r"\s*BTS\s+(\d+)", text)
    if not header:
        raise ValueError("it does not start with `BTS`")

    def runs() -> Iterator[_Run]:
        at = header.end()
        for number in range(1, int(header[1]) + 1):
            if not (found := _TEXT_RECORD.match(text, at)):
                raise ValueError(f"record {number:,} is cut short or cannot be read")
            at = found.end()
            if found[2]:
                keys, values = np.fromstring(found[1], int, sep=" ").reshape(-1, 2).T
                sums = np.array(found[4].split(), float)[None]
                if not sums.size or sums.size % 2:
                    raise ValueError(f"record {number:,} holds no Gaussian")
                yield _Run(keys, values[None], np.array([float(found[2])]), float(found[3]), sums)
        if text[at:].strip():
            raise ValueError("it holds more than its header says")

    return int(header[1]), runs()
