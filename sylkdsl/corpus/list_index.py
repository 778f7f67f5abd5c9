"""Matching the entries of MLFs and CTMs with recordings.

These files list many utterances, and name each by a path that may come from another machine. So an
entry belongs to the recording whose path ends most like its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from sylkdsl.corpus.labels import LabelSource, ListEntry, ctm_entries, mlf_entries
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, normalise

LIST_READERS = frozendict({".mlf": mlf_entries, ".ctm": ctm_entries})
"""For the suffix of each format that holds many utterances, the function that lists them."""


def normalised_stem(path: Path) -> Path:
    """The path without its suffix, in the form in which a recording and its labels are compared.

    macOS decomposes the accents in names, and other systems leave them as they were typed.
    """
    return Path(normalise(str(path.with_suffix(""))))


@frozen
class _IndexedEntry:
    source: LabelSource
    parts: tuple[str, ...]
    """The end of the path of the recording that it is for, without a suffix."""
    names_folders: bool
    """Whether the entry gives those folders. If not, they are the folders of its own file."""


class ListIndex:
    """The entries of some MLFs and CTMs. Raises SylkError if an utterance is listed twice."""

    def __init__(self, files: list[Path]) -> None:
        self.by_stem: dict[Path, LabelSource] = {}
        """Each entry, under the normalised stem that it would have as a file beside its list."""
        self._by_ending: dict[tuple[str, ...], list[_IndexedEntry]] = defaultdict(list)
        for file in files:
            read_entries = LIST_READERS[file.suffix.lower()]
            entries = [*read_entries(file)]
            for entry, name in zip(entries, _distinct_names(entries), strict=True):
                self._add(LabelSource(file, file.parent / name, entry.read, entry.channel), entry)

    def _add(self, source: LabelSource, entry: ListEntry) -> None:
        stem = Path(normalise(str(source.stem)))
        if stem in self.by_stem:
            raise _listed_twice(source.stem.name, [self.by_stem[stem], source])
        self.by_stem[stem] = source
        *named_folders, name = entry.parts
        folders = named_folders or source.file.absolute().parent.parts
        names = [name]
        if entry.channel:
            # The channel may have been saved as a recording by itself.
            names += [f"{name}-{entry.channel}", f"{name}_{entry.channel}"]
        for recording_name in names:
            indexed = _IndexedEntry(source, (*folders, recording_name), bool(named_folders))
            for ending in _endings(indexed.parts):
                self._by_ending[ending].append(indexed)

    def sources_by_sound(self, sounds: list[Path]) -> dict[Path, list[LabelSource]]:
        """For each recording that has entries, its entry on each channel.

        Raises SylkError if an entry fits several recordings equally well, or the other way round.
        """
        if not self.by_stem:
            return {}
        speakers = {sound.absolute().parent.name for sound in sounds}
        matches_by_source: dict[LabelSource, list[tuple[int, Path]]] = defaultdict(list)
        for sound in sounds:
            length, sources = self._closest(sound, speakers)
            for source in sources:
                matches_by_source[source].append((length, sound))
        by_sound = defaultdict(list)
        for source, matches in matches_by_source.items():
            longest = max(length for length, _ in matches)
            closest = [sound for length, sound in matches if length == longest]
            if len({normalised_stem(sound) for sound in closest}) > 1:
                names = in_prose([str(sound) for sound in closest], most=3)
                raise SylkError(
                    f"{source.file} has one entry for `{source.stem.name}`, but several recordings "
                    f"are called so: {names}"
                )
            by_sound[closest[0]].append(source)
        return by_sound

    def _closest(self, sound: Path, speakers: set[str]) -> tuple[int, list[LabelSource]]:
        """The most parts at the end of a recording's path that entries share, and those entries.

        Entries of a list in one of the recording's own folders are preferred.
        """
        for ending in _endings(normalised_stem(sound.absolute()).parts):
            entries = self._by_ending.get(ending, [])
            if len(ending) == 1:
                entries = [entry for entry in entries if not _names_a_speaker(entry, speakers)]
            nearby = [entry for entry in entries if sound.is_relative_to(entry.source.file.parent)]
            if sources := [entry.source for entry in nearby or entries]:
                if len({source.channel for source in sources}) < len(sources):
                    raise _listed_twice(str(sound), sources)
                return len(ending), sources
        return 0, []


def _names_a_speaker(entry: _IndexedEntry, speakers: set[str]) -> bool:
    """An entry that names a speaker's folder is not for a recording of its name in any other."""
    return entry.names_folders and entry.parts[-2] in speakers


def _endings(parts: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Every tail of a path's parts, from the longest."""
    return (tuple(parts[start:]) for start in range(len(parts)))


def _listed_twice(name: str, sources: list[LabelSource]) -> SylkError:
    files = dict.fromkeys(str(source.file) for source in sources)
    return SylkError(f"`{name}` has labels twice, in {in_prose([*files], most=3)}")


def _distinct_names(entries: list[ListEntry]) -> list[Path]:
    """Each entry's name, with its folders and its channel only where those tell entries apart."""
    channel_counts = Counter(entry.parts for entry in entries)
    paths = channel_counts.keys()
    names_clash = len({parts[-1] for parts in paths}) < len(paths)
    common_depth = _common_depth([parts[:-1] for parts in paths])
    names = []
    for entry in entries:
        *folders, name = entry.parts[common_depth:] if names_clash else entry.parts[-1:]
        if entry.channel and channel_counts[entry.parts] > 1:
            name = f"{name}-{entry.channel}"
        names.append(Path(*folders, name))
    return names


def _common_depth(folders: list[tuple[str, ...]]) -> int:
    """How many parts at the start are the same in all these paths."""
    depth = 0
    for parts_at_depth in zip(*folders, strict=False):
        if len(set(parts_at_depth)) > 1:
            break
        depth += 1
    return depth
