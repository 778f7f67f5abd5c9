"""Recordings, their reference labels, and the clips in which they are processed."""

from collections.abc import Sequence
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
from sylkdsl.corpus.channels import require_usable_channel
from sylkdsl.corpus.index import CorpusIndex, Utterance, index_sounds
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.syllabify import Coverage, sound_times
from sylkdsl.corpus.tiers import NUCLEUS_TIER
from sylkdsl.corpus.time_units import END_SLACK_SECONDS
from sylkdsl.corpus.transcripts import AlignedCorpus, open_aligned
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.spec.syllabifier import Parts
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import file_digest
from sylkdsl.support.folders import note_paths

CUT_SHORT = "with labels beyond the end of the sound, which are left out"
"""A remark for `note_files`."""
_SOUND = np.dtype([("start", float), ("end", float), ("phone", object), ("in_syllable", bool)])


class ReferenceLabels(NamedTuple):
    """The syllables and phones that a recording's labels give. Times are in seconds."""

    bounds: Floats
    """Syllables × (spoken planes + 1): the syllable's start, and then the end of each plane."""
    members: Ints
    """Syllables × planes: the number of each member, or -1 for a prosody that is not marked."""
    sounds: NDArray[np.void]
    """A record for each phone or pause. It is an array, as a long corpus has tens of millions."""

    def sounds_in(self, start: float, end: float) -> list[tuple[float, float, str, bool]]:
        """The sounds that touch these seconds, as (start, end, phone, whether in a syllable)."""
        overlapping = (self.sounds["end"] >= start) & (self.sounds["start"] <= end)
        return list(self.sounds[overlapping].tolist())


@define(eq=False, slots=False, getstate_setstate=False)
class Recording:
    """A sound file whose header has been checked, and its labels if it has any."""

    path: Path
    name: Path
    """Its path within the corpus."""
    header: audio.Header
    channel: int | None
    """The channel to read, from 1. None mixes them all."""
    labels: Utterance | None
    reference: ReferenceLabels | None = None
    """Set by `read_references`."""

    @cached_property
    def speaker(self) -> str:
        """Its folder within the corpus, which is taken to hold one speaker."""
        return self.name.parent.as_posix()

    @cached_property
    def digest(self) -> str:
        """A hash of the file's content."""
        return file_digest(self.path)

    @property
    def cache_key(self) -> object:
        """A value that changes whenever the samples that `read` gives could change."""
        return self.digest, self.channel, audio.DECODERS

    def read(self, start: float, end: float) -> Track:
        """The samples from `start` to `end` seconds, as one channel at 16 kHz."""
        return audio.read_sound(self.path, start, end, self.channel)

    def ends_before(self, time: float) -> bool:
        """Whether a time, in seconds, is further past the end than an aligner's rounding goes."""
        return time > self.header.seconds + END_SLACK_SECONDS

    def __getstate__(self) -> dict[str, object]:
        """Pickle it for a worker, which has another working folder and never reads labels."""
        return vars(self) | {"path": self.path.absolute(), "labels": None}

    @cached_property
    def marked_nuclei(self) -> Floats | None:
        """The sorted seconds of the points in a tier called `nuclei`, or None if there is none."""
        if not self.labels:
            return None
        for tier in self.labels.read_labels().grid.tiers:
            if tier.points and tier.name.strip().lower() == NUCLEUS_TIER:
                return np.unique([point.start for point in tier.items])
        return None

    def clips(self, front_end: FrontEnd) -> list[Clip]:
        """Cut it at whole seconds into the fewest near-equal clips that the front end allows."""
        seconds = self.header.seconds
        count = max(1, ceil(seconds / front_end.clip_seconds))
        starts = np.rint(np.linspace(0, seconds, count + 1)[:-1]).tolist()
        return [
            Clip(self, first, last, front_end.clip_margin)
            for first, last in pairwise([*starts, seconds])
        ]


class Clip(NamedTuple):
    """Part of a recording, so that one of any length fits in memory. Times are in seconds.

    A syllable belongs to the clip if its nucleus is from `first` up to `last`. The sound is read
    with a `margin` on each side, so that such a syllable is whole and has its context.
    """

    recording: Recording
    first: float
    last: float
    margin: float

    @property
    def start(self) -> float:
        """The time at which reading starts, with the margin."""
        return max(0.0, self.first - self.margin)

    @property
    def end(self) -> float:
        """The time at which reading ends, with the margin."""
        return min(self.recording.header.seconds, self.last + self.margin)

    def frames(self, seconds: Floats) -> Floats:
        """Convert times in the recording to frames from `start`, which need not be whole."""
        return (seconds - self.start) * FRAME_RATE

    def indices_within(self, seconds: Floats) -> Ints:
        """The indices of the times that are from `first` up to `last`."""
        return np.flatnonzero((seconds >= self.first) & (seconds < self.last))


def find_recordings(
    source: Path, options: DataOptions = DEFAULTS, *, labelled: bool = True
) -> list[Recording]:
    """One recording, or all that are in a folder and the folders inside it.

    If `labelled`, each is paired with its labels, where there are any. Raises SylkError if there
    is no recording, or if one cannot be read or has channels that must not be mixed.
    """
    options.refuse(f"{source} is no table", "label", "speaker")
    root, utterances = index_sounds(
        source, options.note, labelled=labelled, channel=options.channel
    )
    without_sound = [
        utterance.labels.file
        for utterance in utterances
        if utterance.labels and not utterance.sound
    ]
    note_paths(without_sound, "utterance", "left out for lack of a recording", options.note)
    recordings = []
    for utterance in utterances:
        if path := utterance.sound:
            header = audio.read_header(path)
            require_usable_channel(path, header, options.channel)
            labels = utterance if utterance.labels else None
            name = path.relative_to(root)
            recordings.append(Recording(path, name, header, options.channel, labels))
    return recordings


def note_files(recordings: list[Recording], remark: str, note: Note) -> None:
    """Give one note for all the recordings, if there are any. `remark` follows "3 recordings"."""
    note_paths([recording.path for recording in recordings], "recording", remark, note)


def open_corpus(
    spec: RuntimeSpec, recordings: list[Recording], options: DataOptions
) -> tuple[list[Recording], AlignedCorpus, Alphabet]:
    """The recordings that have labels, those labels, and the alphabet that they are in.

    Raises SylkError if no recording has labels, or if the alphabet lacks any label.
    """
    labelled = [recording for recording in recordings if recording.labels]
    if not labelled:
        raise SylkError(
            f"{recordings[0].path} has no labels. Put a TextGrid, .phn or .lab file of the same "
            "name beside each recording, or an MLF or CTM in the folder"
        )
    unlabelled = [recording for recording in recordings if not recording.labels]
    note_files(unlabelled, "left out for lack of labels", options.note)
    utterances = [recording.labels for recording in labelled if recording.labels]
    grids, alphabet = open_aligned(spec, CorpusIndex(labelled[0].path.parent, utterances), options)
    return labelled, grids, alphabet


def read_references(
    spec: RuntimeSpec, recordings: list[Recording], options: DataOptions
) -> tuple[list[Recording], Coverage]:
    """Set `reference` on each recording that has labels. Return those, and which words parsed.

    Raises SylkError as `open_corpus` does.
    """
    labelled, grids, alphabet = open_corpus(spec, recordings, options)
    parser = WordParser(spec, alphabet)
    counts = Coverage(alphabet.name)
    cut_short = []
    for recording in labelled:
        recording.reference = _reference(spec, grids, recording, parser, counts)
        if recording.ends_before(recording.reference.bounds.max(initial=0)):
            cut_short.append(recording)
    note_files(cut_short, CUT_SHORT, options.note)
    return labelled, counts


def _reference(
    spec: RuntimeSpec,
    grids: AlignedCorpus,
    recording: Recording,
    parser: WordParser,
    counts: Coverage,
) -> ReferenceLabels:
    """Parse one recording's words, and add each to `counts`."""
    assert recording.labels
    planes = spec.network.planes
    spoken = spec.network.spoken
    bounds = []
    members = []
    sounds = []
    _, words = grids.read(recording.labels)
    for word, stretch in words:
        parse = parser.parse(word.labels)
        counts.count(word, parse)
        times = sound_times(parse, stretch)
        phones = [sound.phone for sound in parse.reading.sounds]
        for start, end, parts, _ in parser.pieces(parse):
            is_syllable = parts is not None
            sounds += [(*times[at], phones[at], is_syllable) for at in range(start, end)]
            if parts is not None:
                numbers = [plane.index.get(parts.get(name), -1) for name, plane in planes.items()]
                members.append(numbers)
                bounds.append(_plane_bounds(parts, spoken, times[start:end]))
    return ReferenceLabels(
        bounds=np.array(bounds, float).reshape(-1, len(spoken) + 1),
        members=np.array(members, np.intp).reshape(-1, len(planes)),
        sounds=np.array(sounds, _SOUND),
    )


def _plane_bounds(
    parts: Parts, spoken: Sequence[str], times: list[tuple[float, float]]
) -> list[float]:
    """A row of `ReferenceLabels.bounds`, from the start and end of each sound of a syllable."""
    bounds = [times[0][0]]
    sounds_passed = 0
    for plane in spoken:
        if parts[plane]:
            sounds_passed += len(parts[plane])
            bounds.append(times[sounds_passed - 1][1])
        else:
            bounds.append(bounds[-1])
    return bounds
