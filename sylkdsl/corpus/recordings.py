"""Recordings, what their labels say, and the clips in which they are worked on."""

from functools import cached_property
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import define
from numpy.typing import NDArray

from sylkdsl.acoustics import audio
from sylkdsl.acoustics.front_end import FRAME_RATE, FrontEnd
from sylkdsl.acoustics.spectra import Track
from sylkdsl.corpus.index import CorpusIndex, Utterance, index_sounds
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.syllabify import Coverage, sound_times
from sylkdsl.corpus.tiers import NUCLEUS_TIER
from sylkdsl.corpus.transcripts import Grids, open_aligned
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import file_digest
from sylkdsl.support.folders import note_paths

CUT_SHORT = "with labels beyond the end of the sound, which are left out"
_SOUND = np.dtype([("start", float), ("end", float), ("phone", object), ("in_syllable", bool)])


class ReferenceLabels(NamedTuple):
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
    channel: int | None
    """The one that is heard, from 1, unless all are mixed."""
    labels: Utterance | None
    reference: ReferenceLabels | None = None

    @cached_property
    def speaker(self) -> str:
        return self.name.parent.as_posix()

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    @property
    def cache_key(self) -> object:
        """All that decides what `read` gives."""
        return self.digest, self.channel, audio.DECODERS

    def read(self, start: float, end: float) -> Track:
        """These seconds, at 16 kHz."""
        return audio.read_sound(self.path, start, end, self.channel)

    def ends_before(self, time: float) -> bool:
        return time > self.header.seconds + 0.05

    def __getstate__(self) -> dict[str, object]:
        """For a worker, which has its own working folder and never reads labels."""
        return vars(self) | {"path": self.path.absolute(), "labels": None}

    @cached_property
    def marked_nuclei(self) -> Floats | None:
        """The times in a point tier called `nuclei`, if there is one."""
        tiers = self.labels.read_labels().grid.tiers if self.labels else []
        found = [t for t in tiers if t.points and t.name.strip().lower() == NUCLEUS_TIER]
        return np.unique([point.start for point in found[0].items]) if found else None

    def clips(self, front_end: FrontEnd) -> list[Clip]:
        count = max(1, ceil(self.header.seconds / front_end.clip_seconds))
        edges = np.rint(np.linspace(0, self.header.seconds, count + 1)[:-1]).tolist()
        return [
            Clip(self, first, last, front_end.clip_margin)
            for first, last in pairwise([*edges, self.header.seconds])
        ]


class Clip(NamedTuple):
    """At most a minute of a recording, so that one of any length fits in memory.

    It owns the syllables whose nuclei are from `first` up to `last`, and is read with margins.
    """

    recording: Recording
    first: float
    last: float
    margin: float

    @property
    def start(self) -> float:
        return max(0.0, self.first - self.margin)

    @property
    def end(self) -> float:
        return min(self.recording.header.seconds, self.last + self.margin)

    def frames(self, seconds: Floats) -> Floats:
        return (seconds - self.start) * FRAME_RATE

    def owns(self, seconds: Floats) -> Ints:
        return np.flatnonzero((seconds >= self.first) & (seconds < self.last))


def find_recordings(
    source: Path, options: DataOptions = DEFAULTS, *, labelled: bool = True
) -> list[Recording]:
    """One recording, or all in a folder and the folders inside it, each checked.

    If `labelled`, each has its labels, where there are any.
    """
    options.refuse(f"{source} is no table", "label", "speaker")
    root, utterances = index_sounds(
        source, options.note, labelled=labelled, channel=options.channel
    )
    unheard = [each.labels.file for each in utterances if each.labels and not each.sound]
    note_paths(unheard, "utterance", "left out for lack of a recording", options.note)
    recordings = []
    for utterance in utterances:
        if path := utterance.sound:
            header = audio.read_header(path)
            audio.require_one_voice(path, header, options.channel)
            labels = utterance if utterance.labels else None
            name = path.relative_to(root)
            recordings.append(Recording(path, name, header, options.channel, labels))
    return recordings


def note_files(recordings: list[Recording], remark: str, note: Note) -> None:
    """One note for any number of recordings."""
    note_paths([recording.path for recording in recordings], "recording", remark, note)


def open_corpus(
    spec: RuntimeSpec, recordings: list[Recording], options: DataOptions
) -> tuple[list[Recording], Grids, Alphabet]:
    """The recordings that have labels, and those labels, all of which the alphabet knows."""
    labelled = [each for each in recordings if each.labels]
    if not labelled:
        raise SylkError(
            f"{recordings[0].path} has no labels. Put a TextGrid, .phn or .lab file of the same "
            "name beside each recording, or an MLF or CTM in the folder"
        )
    unlabelled = [each for each in recordings if not each.labels]
    note_files(unlabelled, "left out for lack of labels", options.note)
    index = CorpusIndex(labelled[0].path.parent, [each.labels for each in labelled if each.labels])
    return labelled, *open_aligned(spec, index, options)


def read_references(
    spec: RuntimeSpec, recordings: list[Recording], options: DataOptions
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
    spec: RuntimeSpec, grids: Grids, recording: Recording, parser: WordParser, found: Coverage
) -> ReferenceLabels:
    assert recording.labels
    planes = spec.network.planes
    bounds, members, sounds = [], [], []
    for word, stretch in grids.read(recording.labels)[1]:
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
    return ReferenceLabels(
        np.array(bounds, float).reshape(-1, len(spec.network.spoken) + 1),
        np.array(members, np.intp).reshape(-1, len(planes)),
        np.array(sounds, _SOUND),
    )
