"""A corpus's recordings and labels, and which belong together. Every command finds them here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from sylkdsl.corpus import labels
from sylkdsl.corpus.labels import Labels, ListEntry, Reader
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.folders import files_in, note_paths
from sylkdsl.support.wording import in_prose, normalise, quoted
lazy from sylkdsl.acoustics import audio

SOUND_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".mp3", ".au"}
)
_UNREAD_SOUND_SUFFIXES = frozenset({".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr", ".raw"})
_LISTS = {".mlf": labels.mlf_entries, ".ctm": labels.ctm_entries}
"""The formats that hold many utterances."""
LABEL_SUFFIXES = frozenset({".textgrid", ".phn", ".lab", *_LISTS})
_CHANNEL_NUMBERS = {"A": 1, "1": 1, "B": 2, "2": 2}


@frozen(eq=False)
class LabelSource:
    """Where one utterance's labels are."""

    file: Path
    stem: Path
    """The utterance's path without a suffix. Outputs are named after it."""
    read: Reader
    channel: str = ""


@frozen(eq=False)
class Utterance:
    """A recording and its labels. One of the two may be missing."""

    sound: Path | None
    labels: LabelSource | None

    def read_labels(self) -> Labels:
        """With times in seconds, set against the recording where the format needs that."""
        assert self.labels
        return self.labels.read(lambda: self._header)

    @cached_property
    def _header(self) -> audio.Header | None:
        """Labels are of use even beside sound that cannot be read, such as compressed SPHERE."""
        try:
            return audio.read_header(self.sound) if self.sound else None
        except SylkError:
            return None


class CorpusIndex(NamedTuple):
    root: Path
    """The folder that names are relative to."""
    utterances: list[Utterance]
    """Those with a recording, by its name, and then those without."""


def is_sound(path: Path) -> bool:
    """Whether a file is named as a recording."""
    return path.suffix.lower() in SOUND_SUFFIXES


def index_sounds(source: Path, note: Note, *, labelled: bool, channel: int | None) -> CorpusIndex:
    """A recording, or all that are in a folder; with their labels only if `labelled`.

    `channel`, from 1, chooses among the channels of a CTM.
    """
    if existing(source).is_dir():
        root = source
        files = files_in(source, note)
        sounds = [*filter(is_sound, files)]
        unread = [path for path in files if path.suffix.lower() in _UNREAD_SOUND_SUFFIXES]
        note_paths(unread, "recording", "left out, to be saved as WAV or FLAC first", note)
        if not sounds:
            raise SylkError(f"there is no recording in {source} or its folders")
    else:
        root = source.parent
        files = [p for p in _siblings(source) if _is_namesake(p, source) or _is_list(p)]
        sounds = [source]
    stem, count = Counter(map(_stem, sounds)).most_common(1)[0]
    if count > 1:
        raise SylkError(
            f"two recordings are called {stem}, so their labels and results would clash"
        )
    utterances = _paired(sounds, files if labelled else [], note, channel, needs_channel=True)
    return CorpusIndex(root, [u for u in utterances if u.sound or source.is_dir()])


def index_labels(source: Path, note: Note, skip: Path | None = None) -> CorpusIndex:
    """The labelled utterances of a file or a folder, by name. `skip` is a folder of outputs."""
    if existing(source).is_dir():
        root = source
        files = files_in(source, note, skip)
        sounds = [*filter(is_sound, files)]
    else:
        root = source.parent
        near = [p for p in _siblings(source) if _is_list(source) or _is_namesake(p, source)]
        files = [source, *(path for path in near if path.suffix.lower() == ".wrd")]
        sounds = [*filter(is_sound, near)]
    utterances = _paired(sounds, files, note, None, needs_channel=False)
    by_stem = {u.labels.stem: u for u in utterances if u.labels}
    if source.is_dir():
        if not by_stem:
            raise SylkError(f"there is no TextGrid or other label file in {source} or its folders")
        unlabelled = [u.sound for u in utterances if u.sound and not u.labels]
        note_paths(unlabelled, "recording", "left out for lack of labels", note)
    return CorpusIndex(root, [by_stem[stem] for stem in sorted(by_stem)])


def _siblings(path: Path) -> list[Path]:
    return sorted(p for p in path.parent.glob("[!.]*") if p.is_file())


def _is_namesake(path: Path, other: Path) -> bool:
    return normalise(path.stem) == normalise(other.stem)


def _is_list(path: Path) -> bool:
    return path.suffix.lower() in _LISTS


def _stem(path: Path) -> Path:
    """macOS decomposes the accents in names, and other systems leave them as they were typed."""
    return Path(normalise(str(path.with_suffix(""))))


def _paired(
    sounds: list[Path], files: list[Path], note: Note, channel: int | None, *, needs_channel: bool
) -> list[Utterance]:
    listed_sources = _ListedSources([*filter(_is_list, files)])
    own, passed_over = _own_sources(files, listed_sources.by_stem)
    claimed = listed_sources.claims(sounds)
    utterances = []
    for sound in sounds:
        source = own.get(_stem(sound))
        if source is None:
            source = _on_channel(sound, claimed.get(sound, []), channel, needs_channel)
        utterances.append(Utterance(sound, source))
    outranked = {s for sound, found in claimed.items() if _stem(sound) in own for s in found}
    outranked.update(s for stem, s in listed_sources.by_stem.items() if stem in own)
    passed_over += [source.file for source in outranked]
    remark = "with a second set of labels, which is left out"
    note_paths(sorted(passed_over), "utterance", remark, note)
    placed = outranked.union(u.labels for u in utterances if u.labels)
    sources = [*own.values(), *listed_sources.by_stem.values()]
    return utterances + [Utterance(None, source) for source in sources if source not in placed]


def _own_sources(
    files: list[Path], listed_sources: dict[Path, LabelSource]
) -> tuple[dict[Path, LabelSource], list[Path]]:
    """The labels that are where their recording would be, and the files that those outrank.

    Beside a TextGrid or an MLF, a `.lab` is usually only the words.
    """
    by_suffix: dict[str, dict[Path, Path]] = defaultdict(dict)
    for path in files:
        by_suffix[path.suffix.lower()][_stem(path)] = path
    readers: list[tuple[Path, Reader]] = [
        *((path, partial(labels.read_textgrid, path)) for path in by_suffix[".textgrid"].values()),
        *(
            (path, partial(labels.read_timit, path, by_suffix[".wrd"].get(stem)))
            for stem, path in by_suffix[".phn"].items()
        ),
        *((path, partial(labels.read_lab, path)) for path in by_suffix[".lab"].values()),
    ]
    sources: dict[Path, LabelSource] = {}
    passed_over = []
    for path, read in readers:
        stem = _stem(path)
        if stem in sources or (stem in listed_sources and path.suffix.lower() == ".lab"):
            passed_over.append(path)
        else:
            sources[stem] = LabelSource(path, path.with_suffix(""), read)
    return sources, passed_over


def _on_channel(
    sound: Path, sources: list[LabelSource], channel: int | None, needs_channel: bool
) -> LabelSource | None:
    """Of the channels that a CTM has for a recording, the one that is to be heard."""
    if not sources or (len(sources) > 1 and not needs_channel):
        return None
    is_second = _CHANNEL_NUMBERS.get(sources[0].channel) == 2
    if len(sources) == 1 and not (is_second and channel == 1 and _is_stereo(sound)):
        return sources[0]
    for source in sources:
        if channel and _CHANNEL_NUMBERS.get(source.channel) == channel:
            return source
    channels = in_prose(quoted(source.channel for source in sources))
    raise SylkError(
        f"{sources[0].file} labels {sound} on channel {channels}. Choose one with --channel, where "
        f"A is 1, or save each as a recording of its own, such as {sound.stem}-{sources[0].channel}"
    )


def _is_stereo(sound: Path) -> bool:
    return audio.read_header(sound).channels > 1


@frozen
class _Listed:
    source: LabelSource
    parts: tuple[str, ...]
    """The end of the path of the recording that it is for, without a suffix."""
    names_folders: bool


class _ListedSources:
    """The entries of MLFs and CTMs, which name their recordings wherever those are."""

    def __init__(self, files: list[Path]) -> None:
        self.by_stem: dict[Path, LabelSource] = {}
        self._by_ending: dict[tuple[str, ...], list[_Listed]] = defaultdict(list)
        for file in files:
            entries = [*_LISTS[file.suffix.lower()](file)]
            for entry, name in zip(entries, _distinct_names(entries), strict=True):
                self._add(LabelSource(file, file.parent / name, entry.read, entry.channel), entry)

    def _add(self, source: LabelSource, entry: ListEntry) -> None:
        first = self.by_stem.setdefault(Path(normalise(str(source.stem))), source)
        if first is not source:
            raise SylkError(_twice(source.stem.name, [first, source]))
        *folders, name = entry.parts
        place = folders or source.file.absolute().parent.parts
        names = [name, *(f"{name}{mark}{entry.channel}" for mark in "-_" if entry.channel)]
        for parts in ((*place, each) for each in names):
            for ending in _endings(parts):
                self._by_ending[ending].append(_Listed(source, parts, bool(folders)))

    def claims(self, sounds: list[Path]) -> dict[Path, list[LabelSource]]:
        """For each recording, its entry on each channel: that whose path ends most like its own."""
        if not self.by_stem:
            return {}
        speakers = {sound.absolute().parent.name for sound in sounds}
        claimants: dict[LabelSource, list[tuple[int, Path]]] = defaultdict(list)
        for sound in sounds:
            length, sources = self._closest(sound, speakers)
            for source in sources:
                claimants[source].append((length, sound))
        claims = defaultdict(list)
        for source, rivals in claimants.items():
            longest = max(length for length, _ in rivals)
            closest = [sound for length, sound in rivals if length == longest]
            if len({*map(_stem, closest)}) > 1:
                raise SylkError(
                    f"{source.file} has one entry for `{source.stem.name}`, but several recordings "
                    f"are called so: {in_prose([*map(str, closest)], most=3)}"
                )
            claims[closest[0]].append(source)
        return claims

    def _closest(self, sound: Path, speakers: set[str]) -> tuple[int, list[LabelSource]]:
        for ending in _endings(_stem(sound.absolute()).parts):
            found = self._by_ending.get(ending, [])
            if len(ending) == 1:
                # An entry that names another speaker's folder is not for this recording.
                found = [e for e in found if not (e.names_folders and e.parts[-2] in speakers)]
            around = [e for e in found if sound.is_relative_to(e.source.file.parent)]
            if sources := [entry.source for entry in around or found]:
                if len({source.channel for source in sources}) < len(sources):
                    raise SylkError(_twice(str(sound), sources))
                return len(ending), sources
        return 0, []


def _endings(parts: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """From the longest."""
    return (tuple(parts[start:]) for start in range(len(parts)))


def _twice(name: str, sources: list[LabelSource]) -> str:
    files = in_prose([*dict.fromkeys(str(source.file) for source in sources)], most=3)
    return f"`{name}` has labels twice, in {files}"


def _distinct_names(entries: list[ListEntry]) -> list[Path]:
    """Each entry's name, with its folders and its channel only where those tell entries apart."""
    paths = {entry.parts for entry in entries}
    names_clash = len({parts[-1] for parts in paths}) < len(paths)
    shared = len(commonprefix([parts[:-1] for parts in paths]))  # noqa: RUF071 - these are parts
    channel_counts = Counter(entry.parts for entry in entries)
    names = []
    for entry in entries:
        *folders, name = entry.parts[shared:] if names_clash else entry.parts[-1:]
        if entry.channel and channel_counts[entry.parts] > 1:
            name = f"{name}-{entry.channel}"
        names.append(Path(*folders, name))
    return names
