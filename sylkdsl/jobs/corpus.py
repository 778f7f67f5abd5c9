"""Recordings, what their labels say, and the clips in which they are worked on."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from glob import escape
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import define
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import FRAME_RATE, RATE
from sylkdsl.errors import SylkError
from sylkdsl.evidence.arrays import Floats, Ints
from sylkdsl.formats import audio
from sylkdsl.formats.cache import file_digest
from sylkdsl.formats.files import existing
from sylkdsl.formats.labels import MANY_IN_ONE, Reader, files_in, find_labels
from sylkdsl.formats.results import NUCLEUS_TIER
from sylkdsl.jobs.options import DataOptions
from sylkdsl.jobs.syllabify import Coverage, sound_times
from sylkdsl.jobs.transcripts import Grids, Transcripts, candidate_alphabets
from sylkdsl.jobs.words import WordParser
from sylkdsl.model.alphabet import Alphabet
from sylkdsl.model.spec import Spec
from sylkdsl.spelling import counted, listed

CUT_SHORT = "with labels beyond the end of the sound, which are left out"
_SOUND = np.dtype([("start", float), ("end", float), ("phone", object), ("in_syllable", bool)])
_CLIP_SECONDS, _MARGIN_SECONDS = 60, 2


class Reference(NamedTuple):
    """What a recording's labels say. Times are in seconds."""

    bounds: Floats
    """Syllables × the edges of their spoken planes, from the first's start to the last's end."""
    members: Ints
    """Syllables × planes, with -1 for a prosody that is not marked."""
    sounds: NDArray[np.void]
    """Each phone or pause. As an array, since a long corpus has tens of millions."""

    def sounds_in(self, start: float, end: float) -> list[tuple[float, float, str, bool]]:
        """Those that overlap a stretch: their times, names and whether each is in a syllable."""
        return list(
            self.sounds[(self.sounds["end"] >= start) & (self.sounds["start"] <= end)].tolist()
        )


@define(eq=False, slots=False, getstate_setstate=False)
class Recording:
    path: Path
    name: Path
    """Its path within the corpus."""
    header: audio.Header
    labels: tuple[Path, Reader] | None
    reference: Reference | None = None

    @cached_property
    def speaker(self) -> str:
        return self.name.parent.as_posix()

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def ends_before(self, time: float) -> bool:
        return time > self.header.seconds + 0.05

    def __getstate__(self) -> dict[str, object]:
        """For a worker, which has its own working folder and never reads labels."""
        return vars(self) | {"path": self.path.absolute(), "labels": None}

    @cached_property
    def marked_nuclei(self) -> Floats | None:
        """The times in a point tier called `nuclei`, if there is one."""
        tiers = self.labels[1]().tiers if self.labels else []
        found = [t for t in tiers if t.points and t.name.strip().lower() == NUCLEUS_TIER]
        return np.unique([point.start for point in found[0].items]) if found else None

    def clips(self) -> list[Clip]:
        count = max(1, ceil(self.header.seconds / _CLIP_SECONDS))
        edges = np.rint(np.linspace(0, self.header.seconds, count + 1)[:-1]).tolist()
        return [Clip(self, *edge) for edge in pairwise([*edges, self.header.seconds])]


class Clip(NamedTuple):
    """At most a minute of a recording, so that one of any length fits in memory.

    It owns the syllables whose nuclei are from `first` up to `last`, and is read with margins.
    """

    recording: Recording
    first: float
    last: float

    @property
    def start(self) -> float:
        return max(0.0, self.first - _MARGIN_SECONDS)

    @property
    def end(self) -> float:
        return min(self.recording.header.seconds, self.last + _MARGIN_SECONDS)

    def frames(self, seconds: Floats) -> Floats:
        return (seconds - self.start) * FRAME_RATE

    def owns(self, seconds: Floats) -> Ints:
        return np.flatnonzero((seconds >= self.first) & (seconds < self.last))


def find_recordings(source: Path) -> list[Recording]:
    """One recording, or all in a folder and the folders inside it, each with its labels if any."""
    if existing(source).is_dir():
        root, files = source, files_in(source)
        sounds = [path for path in files if path.suffix.lower() in audio.SUFFIXES]
        if not sounds:
            raise SylkError(f"there is no recording in {source} or its folders")
    else:
        root, sounds = source.parent, [source]
        patterns = [f"{escape(source.stem)}.*", *(f"*{suffix}" for suffix in MANY_IN_ONE)]
        files = sorted({path for pattern in patterns for path in root.glob(pattern)})
    headers = {path.with_suffix(""): audio.read_header(path) for path in sounds}
    if len(headers) < len(sounds):
        stem = Counter(path.with_suffix("") for path in sounds).most_common(1)[0][0]
        raise SylkError(
            f"two recordings are called {stem}, so their labels and results would clash"
        )
    labels = find_labels(files, lambda stem: headers[stem].rate if stem in headers else RATE)
    # An MLF or a CTM names its utterances wherever they are.
    listed_in_one = {
        stem.name: found for stem, found in labels.items() if found[0].suffix.lower() in MANY_IN_ONE
    }
    names = Counter(stem.name for stem in headers)
    recordings = []
    for path, (stem, header) in zip(sounds, headers.items(), strict=True):
        found = labels.get(stem) or listed_in_one.get(stem.name)
        if found and stem not in labels and names[stem.name] > 1:
            raise SylkError(
                f"{found[0]} has one entry for `{stem.name}`, but several recordings are called so"
            )
        recordings.append(Recording(path, path.relative_to(root), header, found))
    return recordings


def note_files(recordings: list[Recording], what: str, note: Callable[[str], None]) -> None:
    if recordings:
        paths = listed([str(each.path) for each in recordings], most=3)
        note(f"{counted(len(recordings), 'recording')} {what}: {paths}")


def open_corpus(
    spec: Spec, recordings: list[Recording], options: DataOptions
) -> tuple[list[Recording], Grids, Alphabet]:
    """The recordings that have labels, and those labels, all of which the alphabet knows."""
    labelled = [each for each in recordings if each.labels]
    if not labelled:
        raise SylkError(
            f"{recordings[0].path} has no labels. Put a TextGrid, .phn or .lab file of the same "
            "name beside each recording, or an MLF or CTM in the folder"
        )
    note_files(
        [each for each in recordings if not each.labels],
        "left out for lack of labels",
        options.note,
    )
    grids = Grids({each.path: each.labels for each in labelled if each.labels}, options.tiers)
    transcripts = Transcripts(
        spec, grids, candidate_alphabets(spec, options.alphabet), labelled[0].path.parent
    )
    transcripts.require_known_labels()
    return labelled, grids, transcripts.alphabet


def read_references(
    spec: Spec, recordings: list[Recording], options: DataOptions
) -> tuple[list[Recording], Coverage]:
    """The recordings that have labels, now with their references; and which words parsed."""
    labelled, grids, alphabet = open_corpus(spec, recordings, options)
    parser, found = WordParser(spec, alphabet), Coverage(alphabet.name)
    for recording in labelled:
        recording.reference = _reference(spec, grids, recording, parser, found)
    cut_short = [
        each
        for each in labelled
        if each.reference and each.ends_before(each.reference.bounds.max(initial=0))
    ]
    note_files(cut_short, CUT_SHORT, options.note)
    return labelled, found


def _reference(
    spec: Spec, grids: Grids, recording: Recording, parser: WordParser, found: Coverage
) -> Reference:
    planes = spec.network.planes
    bounds, members, sounds = [], [], []
    for word, stretch in grids.read(recording.path)[1]:
        parse = parser.parse(word.labels)
        found.count(word, parse)
        times = sound_times(parse, stretch)
        for start, end in pairwise([0, *parse.ends]):
            whole = end not in parse.others
            sounds += [
                (*times[at], parse.reading.sounds[at].phone, whole) for at in range(start, end)
            ]
            if whole:
                parts = parser.parts(parse, start, end)
                members.append(
                    [plane.index.get(parts.get(name), -1) for name, plane in planes.items()]
                )
                edges = [times[start][0]]
                for name in spec.network.spoken:
                    start += len(parts[name])
                    edges.append(times[start - 1][1] if parts[name] else edges[-1])
                bounds.append(edges)
    return Reference(
        np.array(bounds, float).reshape(-1, len(spec.network.spoken) + 1),
        np.array(members, np.intp).reshape(-1, len(planes)),
        np.array(sounds, _SOUND),
    )
