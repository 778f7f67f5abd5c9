"""Kaldi's tree statistics, binary or text.

A binary record is `EV `, its pairs of key and value, and then `TGCL `, the occupancy, the variance
floor and a matrix of sums and sums of squares. A record without statistics has `F` after its pairs.
Key -1 is the state, and the others are positions. A byte with its size comes before each number.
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
from sylkdsl.support.messages import advice
from sylkdsl.trees.schema import ABSENT, EDGE, MAX_VALUES, STATE, Codes, window
from sylkdsl.trees.settings import CENTRE
from sylkdsl.trees.statistics import Statistics

BINARY = b"\0B"
"""How each of Kaldi's binary files starts."""
STATE_KEY = -1

# These limits stop a damaged file from claiming much memory. They are judgements, not measured.
MAX_WIDTH = 11
MAX_STATES = 100
_BYTES_AT_ONCE = 1 << 24
_MAX_DIMENSIONS = _BYTES_AT_ONCE // 32

_RUN_GROWTH = 4
"""Each read tries this many times the records that the last run had. It is a judgement."""
_MIN_FLOOR = 1e-20
"""Replaces a variance floor of 0, by which the objective could not divide."""

_FILE_HEADER = struct.Struct("<4sxI")
"""`BTS ` and the number of records."""
_RECORD_HEADER = struct.Struct("<3sxI")
"""`EV ` and the number of pairs."""
_PAIR_BYTES = 10
_GAUSSIAN_HEADER = struct.Struct("<4s27xi")
"""`GCL ` and, at the end of the matrix's header, the number of dimensions."""
_TEXT_RECORD = re.compile(
    r"\s*EV\s+\d+(?P<pairs>[-\d\s]*)"
    r"(?:F|T\s*GCL\s+(?P<occupancy>\S+)\s+(?P<floor>\S+)\s+\[(?P<sums>[^]]*)\])"
)


class _RecordRun(NamedTuple):
    """Consecutive records that have the same keys and the same number of dimensions."""

    keys: Ints
    values: Ints
    """Records × keys."""
    occupancies: Floats
    floor: float
    sums: Floats
    """Records × the sums and then the sums of squares."""


def read_treeacc(path: Path, phones: Sequence[str] | None, centre: int | None) -> Statistics:
    """Read the output of `acc-tree-stats` or `sum-tree-stats`. Raises SylkError if it is damaged.

    `phones` has the name of each number; without it, each phone is called by its number. The file
    does not say where its centre is. By default that is the only position that every record has, or
    else the middle one.
    """
    try:
        with path.open("rb") as stream:
            is_binary = stream.read(len(BINARY)) == BINARY
            total, runs = _read_binary(stream) if is_binary else _read_text(read_text(path))
            contexts, moments, floor = _joined(runs, total, path.stat().st_size)
    except (ValueError, struct.error) as error:
        raise SylkError(f"{path} is not whole Kaldi tree statistics: {error}") from None

    positions = contexts[:, 1:]
    width = positions.shape[1]
    always_present = np.flatnonzero(positions.min(axis=0) > ABSENT)
    if centre is None:
        centre = int(always_present[0]) if len(always_present) == 1 else width // 2
    if centre not in always_present or positions[:, centre].min() < 1:
        raise SylkError(
            advice(t"{path} does not always have a phone at position {centre}. Give {CENTRE}")
        )
    highest = int(positions.max())
    if phones is None:
        phones = [EDGE, *map(str, range(1, highest + 1))]
    elif highest >= len(phones):
        raise SylkError(f"{path} has phone {highest}, and the table of phones ends before that")
    features = f"{moments.shape[1] // 2} dimensions from Kaldi"
    states = int(contexts[:, STATE].max()) + 1
    schema = window(range(-centre, width - centre), phones, states, features)
    return Statistics(evolve(schema, floor=max(floor, _MIN_FLOOR)), contexts, moments)


def _joined(runs: Iterator[_RecordRun], total: int, file_size: int) -> tuple[Codes, Floats, float]:
    """Return the contexts and moments of the records that have frames, and the highest floor."""
    contexts = np.empty((0, 0), np.int32)
    moments = np.empty((0, 0))
    done = 0
    floor = 0.0
    for run in runs:
        if not len(moments):
            # A header cannot claim more rows than the file could hold.
            capacity = min(total, file_size // run.sums.shape[1])
            moments = np.empty((capacity, 1 + run.sums.shape[1]))
        _check_keys(run, record_number=done + 1)
        columns = run.keys + 1
        if columns[-1] >= contexts.shape[1]:
            wider = np.full((len(moments), columns[-1] + 1), ABSENT, np.int32)
            wider[:done, : contexts.shape[1]] = contexts[:done]
            contexts = wider
        rows = slice(done, done + len(run.occupancies))
        contexts[rows, columns] = run.values
        moments[rows, 0] = run.occupancies
        moments[rows, 1:] = run.sums
        if not np.isfinite(moments[rows].sum() + run.floor) or run.occupancies.min() < 0:
            raise ValueError("it holds a negative count, or a number that is not finite")
        floor = max(floor, run.floor)
        done = rows.stop

    contexts = contexts[:done]
    moments = moments[:done]
    if not done or not moments[:, 0].any():
        raise ValueError("it holds no frames")
    has_frames = moments[:, 0] > 0
    if has_frames.all():  # as is usual, and then the arrays need no copy
        return contexts, moments, floor
    return contexts[has_frames], moments[has_frames], floor


def _check_keys(run: _RecordRun, record_number: int) -> None:
    keys = run.keys
    if not (len(keys) > 1 and keys[0] == STATE_KEY and (np.diff(keys) > 0).all()):
        raise ValueError(f"record {record_number} has no state, or its keys are out of order")
    if keys[-1] >= MAX_WIDTH or run.values[:, 0].max() >= MAX_STATES:
        raise ValueError(f"the limits are {MAX_WIDTH} positions and {MAX_STATES} states")
    if run.values.min() < 0 or run.values.max() >= MAX_VALUES:
        raise ValueError(f"a phone's number is negative or over {MAX_VALUES:,}")


def _read_binary(stream: BinaryIO) -> tuple[int, Iterator[_RecordRun]]:
    """Return the number of records that the header claims, and their runs."""
    magic, total = _FILE_HEADER.unpack(stream.read(_FILE_HEADER.size))
    if magic != b"BTS ":
        raise ValueError("it does not start with `BTS`")
    return total, _binary_runs(stream, total)


def _binary_runs(stream: BinaryIO, total: int) -> Iterator[_RecordRun]:
    remaining = total
    wanted = 1
    while remaining:
        start = stream.tell()
        layout = _next_layout(stream)
        if layout is None:
            remaining -= 1
            continue
        # Read on as if the next records had this layout too, and keep them while they have.
        stream.seek(start)
        count = min(remaining, wanted, _BYTES_AT_ONCE // layout.itemsize)
        data = stream.read(count * layout.itemsize)
        records = np.frombuffer(data, layout, len(data) // layout.itemsize)
        if not len(records):
            raise ValueError("it ends too soon")
        keys, values = records["pairs"]["value"].transpose(2, 0, 1)
        is_alike = (keys == keys[0]).all(axis=1)
        for field in ("header", "kind", "shape"):
            is_alike &= records[field] == records[field][0]
        count = len(records) if is_alike.all() else int(is_alike.argmin())

        records = records[:count]
        remaining -= count
        wanted = _RUN_GROWTH * count
        stream.seek(start + count * layout.itemsize)
        occupancies, floors = records["numbers"]["value"].T
        yield _RecordRun(keys[0], values[:count], occupancies, floors.max(), records["sums"])
    if stream.read(1):
        raise ValueError("it holds more than its header says")


def _next_layout(stream: BinaryIO) -> np.dtype[Any] | None:
    """Read far enough into a record to return its layout, or past it if it has no statistics."""
    start = stream.tell()
    magic, pairs = _RECORD_HEADER.unpack(stream.read(_RECORD_HEADER.size))
    if magic != b"EV " or pairs > MAX_WIDTH + 1:
        raise ValueError(f"there is no record at byte {start:,}")
    if stream.read(_PAIR_BYTES * pairs + 1).endswith(b"F"):
        return None
    magic, dimensions = _GAUSSIAN_HEADER.unpack(stream.read(_GAUSSIAN_HEADER.size))
    if magic != b"GCL " or not 0 < dimensions < _MAX_DIMENSIONS:
        raise ValueError(f"the record at byte {start:,} holds no Gaussian")
    integer = [("size", "i1"), ("value", "<i4")]
    double = [("size", "i1"), ("value", "<f8")]
    return np.dtype(
        [
            ("header", "S8"),
            ("pairs", integer, (pairs, 2)),
            ("kind", "S5"),
            ("numbers", double, 2),
            ("shape", "S13"),
            ("sums", "<f8", 2 * dimensions),
        ]
    )


def _read_text(text: str) -> tuple[int, Iterator[_RecordRun]]:
    """Return the number of records that the header claims, and each as a run of its own."""
    header = re.match(r"\s*BTS\s+(\d+)", text)
    if not header:
        raise ValueError("it does not start with `BTS`")
    total = int(header[1])
    return total, _text_runs(text, header.end(), total)


def _text_runs(text: str, at: int, total: int) -> Iterator[_RecordRun]:
    for number in range(1, total + 1):
        record = _TEXT_RECORD.match(text, at)
        if not record:
            raise ValueError(f"record {number:,} is cut short or cannot be read")
        at = record.end()
        if record["occupancy"] is None:
            continue
        keys, values = np.fromstring(record["pairs"], int, sep=" ").reshape(-1, 2).T
        sums = np.array(record["sums"].split(), float)
        if not sums.size or sums.size % 2:
            raise ValueError(f"record {number:,} holds no Gaussian")
        occupancies = np.array([float(record["occupancy"])])
        yield _RecordRun(keys, values[None], occupancies, float(record["floor"]), sums[None])
    if text[at:].strip():
        raise ValueError("it holds more than its header says")
