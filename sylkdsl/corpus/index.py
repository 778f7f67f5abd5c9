"""A corpus's recordings and labels, and which belong together. Every command finds them here."""

from collections import Counter, defaultdict
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from sylkdsl.corpus import labels
from sylkdsl.corpus.labels import Labels, LabelSource, Reader
from sylkdsl.corpus.list_index import LIST_READERS, ListIndex, normalised_stem
from sylkdsl.corpus.options import CHANNEL
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.folders import files_in, note_paths
from sylkdsl.support.messages import advice
from sylkdsl.support.wording import in_prose, normalise, quoted
lazy from sylkdsl.acoustics import audio

SOUND_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".mp3", ".au"}
)
_UNSUPPORTED_SOUND_SUFFIXES = frozenset({".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr", ".raw"})
LABEL_SUFFIXES = frozenset({".textgrid", ".phn", ".lab", *LIST_READERS})
_CHANNEL_NUMBERS = frozendict({"A": 1, "1": 1, "B": 2, "2": 2})
"""For each channel as a CTM writes it, its number in a sound file."""


@frozen(eq=False)
class Utterance:
    """A recording and its labels. One of the two may be missing."""

    sound: Path | None
    labels: LabelSource | None

    def read_labels(self) -> Labels:
        """Read the labels anew, with times in seconds. Raises SylkError if they are faulty.

        Where the format leaves the unit of time open, the recording's header helps to decide it.
        """
        assert self.labels
        return self.labels.read(lambda: self._header)

    @cached_property
    def _header(self) -> audio.Header | None:
        """None for unreadable sound, such as compressed SPHERE, whose labels are still used."""
        try:
            return audio.read_header(self.sound) if self.sound else None
        except SylkError:
            return None


class CorpusIndex(NamedTuple):
    """The utterances that were found in a file or a folder."""

    root: Path
    """The folder that names are relative to."""
    utterances: list[Utterance]


def is_sound(path: Path) -> bool:
    """Whether a file has the suffix of a sound format that can be read."""
    return path.suffix.lower() in SOUND_SUFFIXES


def index_sounds(source: Path, note: Note, *, labelled: bool, channel: int | None) -> CorpusIndex:
    """Index one recording, or all that are in a folder and the folders inside it, by name.

    If `labelled`, each is paired with its labels, and a folder's labels that have no recording
    come last. `channel`, from 1, chooses among the channels of a CTM. Raises SylkError if there is
    no recording, or if it is unclear which labels belong to which.
    """
    is_folder = existing(source).is_dir()
    if is_folder:
        root = source
        files = files_in(source, note)
        sounds = [path for path in files if is_sound(path)]
        unsupported = [path for path in files if path.suffix.lower() in _UNSUPPORTED_SOUND_SUFFIXES]
        note_paths(unsupported, "recording", "left out, to be saved as WAV or FLAC first", note)
        if not sounds:
            raise SylkError(f"there is no recording in {source} or its folders")
    else:
        root = source.parent
        files = [
            path for path in _siblings(source) if _have_one_stem(path, source) or _is_list(path)
        ]
        sounds = [source]
    _require_distinct_stems(sounds)
    label_files = files if labelled else []
    utterances = _paired(sounds, label_files, note, channel, needs_channel=True)
    if not is_folder:
        utterances = [utterance for utterance in utterances if utterance.sound]
    return CorpusIndex(root, utterances)


def _require_distinct_stems(sounds: list[Path]) -> None:
    stem_counts = Counter(normalised_stem(sound) for sound in sounds)
    stem, count = stem_counts.most_common(1)[0]
    if count > 1:
        raise SylkError(
            f"two recordings are called {stem}, so their labels and results would clash"
        )


def index_labels(source: Path, note: Note, skip: Path | None = None) -> CorpusIndex:
    """Index the labelled utterances of a file or a folder, by name, with any recordings of them.

    The folder `skip`, which is for outputs, is not searched. Raises SylkError if a folder has no
    labels, or if it is unclear which labels belong to which recording.
    """
    is_folder = existing(source).is_dir()
    if is_folder:
        root = source
        files = files_in(source, note, skip)
        sounds = [path for path in files if is_sound(path)]
    else:
        root = source.parent
        related = _siblings(source)
        if not _is_list(source):
            related = [path for path in related if _have_one_stem(path, source)]
        word_files = [path for path in related if path.suffix.lower() == ".wrd"]
        files = [source, *word_files]
        sounds = [path for path in related if is_sound(path)]
    by_stem = {}
    unlabelled = []
    for utterance in _paired(sounds, files, note, channel=None, needs_channel=False):
        if utterance.labels:
            by_stem[utterance.labels.stem] = utterance
        elif utterance.sound:
            unlabelled.append(utterance.sound)
    if is_folder:
        if not by_stem:
            raise SylkError(f"there is no TextGrid or other label file in {source} or its folders")
        note_paths(unlabelled, "recording", "left out for lack of labels", note)
    return CorpusIndex(root, [by_stem[stem] for stem in sorted(by_stem)])


def _siblings(path: Path) -> list[Path]:
    """The files in the same folder, without the hidden ones."""
    return sorted(sibling for sibling in path.parent.glob("[!.]*") if sibling.is_file())


def _have_one_stem(path: Path, other: Path) -> bool:
    return normalise(path.stem) == normalise(other.stem)


def _is_list(path: Path) -> bool:
    """Whether it is an MLF or a CTM."""
    return path.suffix.lower() in LIST_READERS


def _paired(
    sounds: list[Path], files: list[Path], note: Note, channel: int | None, *, needs_channel: bool
) -> list[Utterance]:
    """Each recording with its labels among `files`, and then the labels that have no recording.

    A file for one utterance is preferred to an entry of a list, and a note names what is left out.
    """
    lists = ListIndex([path for path in files if _is_list(path)])
    single_files, ignored_files = _single_file_sources(files, lists.by_stem)
    entries_by_sound = lists.sources_by_sound(sounds)
    ignored_entries = {entry for stem, entry in lists.by_stem.items() if stem in single_files}
    utterances = []
    for sound in sounds:
        entries = entries_by_sound.get(sound, [])
        source = single_files.get(normalised_stem(sound))
        if source is None:
            source = _entry_on_channel(sound, entries, channel, needs_channel)
        else:
            ignored_entries.update(entries)
        utterances.append(Utterance(sound, source))
    ignored_files += [entry.file for entry in ignored_entries]
    remark = "with a second set of labels, which is left out"
    note_paths(sorted(ignored_files), "utterance", remark, note)

    paired_sources = {utterance.labels for utterance in utterances}
    without_sound = [
        Utterance(None, source)
        for source in [*single_files.values(), *lists.by_stem.values()]
        if source not in paired_sources and source not in ignored_entries
    ]
    return utterances + without_sound


def _single_file_sources(
    files: list[Path], list_entries: dict[Path, LabelSource]
) -> tuple[dict[Path, LabelSource], list[Path]]:
    """The files that label one utterance each, by normalised stem; and the files that are ignored.

    A TextGrid is preferred to a `.phn`, and both to a `.lab`. A `.lab` also gives way to one of
    the `list_entries`, since beside a TextGrid or an MLF it usually holds only the words.
    """
    by_suffix: dict[str, dict[Path, Path]] = defaultdict(dict)
    for path in files:
        by_suffix[path.suffix.lower()][normalised_stem(path)] = path
    sources: dict[Path, LabelSource] = {}
    ignored = []
    for suffix in (".textgrid", ".phn", ".lab"):
        for stem, path in by_suffix[suffix].items():
            if stem in sources or (suffix == ".lab" and stem in list_entries):
                ignored.append(path)
            else:
                read = _reader(path, by_suffix[".wrd"].get(stem))
                sources[stem] = LabelSource(path, path.with_suffix(""), read)
    return sources, ignored


def _reader(path: Path, timit_words: Path | None) -> Reader:
    match path.suffix.lower():
        case ".textgrid":
            return partial(labels.read_textgrid, path)
        case ".phn":
            return partial(labels.read_timit, path, timit_words)
        case _:
            return partial(labels.read_lab, path)


def _entry_on_channel(
    sound: Path, entries: list[LabelSource], channel: int | None, needs_channel: bool
) -> LabelSource | None:
    """Of a recording's entries, one for each channel, that for the channel which will be read.

    Without `needs_channel` no sound will be read, so several entries are all left unpaired.
    """
    if not entries or (len(entries) > 1 and not needs_channel):
        return None
    first = entries[0]
    if len(entries) == 1:
        is_for_other_channel = _CHANNEL_NUMBERS.get(first.channel) == 2 and channel == 1
        if not (is_for_other_channel and _is_stereo(sound)):
            return first
    for entry in entries:
        if channel and _CHANNEL_NUMBERS.get(entry.channel) == channel:
            return entry
    channels = in_prose(quoted(entry.channel for entry in entries))
    raise SylkError(
        advice(
            t"{first.file} labels {sound} on channel {channels}. Choose one with {CHANNEL}, where "
            t"A is 1, or save each as a recording of its own, such as {sound.stem}-{first.channel}"
        )
    )


def _is_stereo(sound: Path) -> bool:
    return audio.read_header(sound).channels > 1
