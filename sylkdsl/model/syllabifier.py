"""Dividing a word into syllables of whatever shape the spec declares.

Of all the ways to divide a word, the one with the fewest syllables wins, and then the one whose
boundaries come earliest: for `onset? peak coda?` that is the maximal onset principle. Inside a
syllable, earlier parts take as much as they can. Bans apply; priors and soft constraints do not.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from attrs import frozen

from sylkdsl.errors import SylkError
from sylkdsl.model.alphabet import Mark, Sound
from sylkdsl.model.inventory import String
from sylkdsl.model.network import UNNAMED_TOP, Network


@frozen(eq=False)
class Syllable:
    parts: Mapping[str, String]
    """Each plane's member. A prosody that the word does not mark is left out."""
    length: int


@frozen
class Failure:
    """Why a word does not parse, and the sounds at fault, from `start` up to `end`."""

    reason: str
    start: int
    end: int


class _Partial(NamedTuple):
    done: tuple[int, ...]
    """The members of the planes that are complete."""
    open: String
    marks: tuple[tuple[int, Mark], ...]
    """Each mark so far, with the plane of the phone that carried it."""


class _Prefix:
    """The start of a syllable: a state in an automaton that is built as words need it."""

    __slots__ = ("following", "partials", "syllable")

    def __init__(self, partials: list[_Partial], syllable: Syllable | None) -> None:
        self.partials = partials
        self.syllable = syllable
        self.following: dict[Sound, _Prefix | None] = {}


class Syllabifier:
    def __init__(
        self, network: Network, defaults: Mapping[str, str] | None = None, *, bans: bool = True
    ) -> None:
        """`defaults` gives the value of each prosody in a syllable that has no mark for it."""
        self._network = network
        self._defaults = defaults or {}
        self._planes = [plane for plane in network.planes.values() if not plane.prosody]
        self._prosodies = [plane for plane in network.planes.values() if plane.prosody]
        if not self._planes or (network.top.name == UNNAMED_TOP and len(self._planes) > 1):
            raise SylkError(
                "the spec does not say what a syllable is. Declare one unit that holds every "
                "constituent, such as `unit syllable = onset? peak coda?`"
            )
        self._units = [unit for unit in network.units.values() if bans and unit.table.axes]
        self._indices = [{m: at for at, m in enumerate(plane.members)} for plane in self._planes]
        self._beginnings = [
            {member[:end] for member in plane.members for end in range(1, len(member) + 1)}
            for plane in self._planes
        ]
        self._root = _Prefix(self._closed([_Partial((), (), ())]), None)
        self._permitted: dict[tuple[int | None, ...], bool] = {}
        self._without_bans = Syllabifier(network, defaults, bans=False) if self._units else None

    def syllabify(self, sounds: Sequence[Sound]) -> list[Syllable] | None:
        """The syllables of a word, or None if it does not parse."""
        length = len(sounds)
        fewest = [length + 1] * length + [0]
        first: list[Syllable | None] = [None] * (length + 1)
        for start in range(length - 1, -1, -1):
            prefix = self._root
            for end in range(start + 1, length + 1):
                try:
                    following = prefix.following[sounds[end - 1]]
                except KeyError:
                    following = self._extend(prefix, sounds[end - 1])
                if following is None:
                    break
                prefix = following
                if prefix.syllable and fewest[end] + 1 < fewest[start]:
                    fewest[start], first[start] = fewest[end] + 1, prefix.syllable
        syllables, at = [], 0
        while syllable := first[at]:
            syllables.append(syllable)
            at += syllable.length
        return syllables if at == length else None

    def failure(self, sounds: Sequence[Sound]) -> Failure:
        """What is wrong with a word that does not parse."""
        boundary, stuck = self._furthest(sounds)
        if self._without_bans and self._without_bans.syllabify(sounds):
            return Failure("forbidden syllable", boundary, min(stuck + 1, len(sounds)))
        if self.syllabify([Sound(sound.phone) for sound in sounds]):
            return Failure("marks that do not fit", boundary, min(stuck + 1, len(sounds)))
        required = [plane for plane in self._planes if () not in plane.members]
        core = {phone for plane in required for member in plane.members for phone in member}
        if required and not any(sound.phone in core for sound in sounds):
            return Failure(f"no {required[0].name}", 0, len(sounds))
        start = min(stuck, len(sounds) - 1)
        end = start + 1
        while required and start and sounds[start - 1].phone not in core:
            start -= 1
        while required and end < len(sounds) and sounds[end].phone not in core:
            end += 1
        place = "initial" if start == 0 else "final" if end == len(sounds) else "medial"
        return Failure(f"{place} cluster", start, end)

    def _furthest(self, sounds: Sequence[Sound]) -> tuple[int, int]:
        """How far any parse gets, and where its last syllable starts."""
        boundaries, furthest = {0}, (0, 0)
        for start in range(len(sounds)):
            prefix: _Prefix | None = self._root if start in boundaries else None
            end = start
            while prefix and end < len(sounds) and (prefix := self._extend(prefix, sounds[end])):
                end += 1
                if end > furthest[1]:
                    furthest = start, end
                if prefix.syllable:
                    boundaries.add(end)
        return furthest

    def _extend(self, prefix: _Prefix, sound: Sound) -> _Prefix | None:
        if sound not in prefix.following:
            longer = [
                _Partial(
                    done, (*open, sound.phone), marks + tuple((len(done), m) for m in sound.marks)
                )
                for done, open, marks in prefix.partials
                if len(done) < len(self._planes)
                and (*open, sound.phone) in self._beginnings[len(done)]
            ]
            partials = self._closed(longer)
            syllable = next(filter(None, map(self._completed, partials)), None)
            prefix.following[sound] = _Prefix(partials, syllable) if partials else None
        return prefix.following[sound]

    def _closed(self, partials: list[_Partial]) -> list[_Partial]:
        """These and all that end a member here, those with longer early parts first."""
        distinct: dict[object, _Partial] = {}
        for partial in partials:
            for each in self._moving_on(partial):
                blocks = tuple(
                    [p.block_of[m] for p, m in zip(self._planes, each.done, strict=False)]
                )
                distinct.setdefault((blocks, each.open, each.marks), each)
        return list(distinct.values())

    def _moving_on(self, partial: _Partial) -> Iterator[_Partial]:
        yield partial
        done, open, marks = partial
        while len(done) < len(self._planes) and open in self._indices[len(done)]:
            done, open = (*done, self._indices[len(done)][open]), ()
            yield _Partial(done, open, marks)

    def _completed(self, partial: _Partial) -> Syllable | None:
        if len(partial.done) < len(self._planes):
            return None
        chosen = list(zip(self._planes, partial.done, strict=True))
        parts = {plane.name: plane.members[member] for plane, member in chosen}
        length = sum(map(len, parts.values()))
        blocks: list[int | None] = [plane.block_of[member] for plane, member in chosen]
        for plane in self._prosodies:
            scope = self._scope(plane.name)
            values = {
                value
                for carrier, (prosody, value) in partial.marks
                if prosody == plane.prosody and self._planes[carrier].name in scope
            }
            if len(values) > 1:
                return None
            value = values.pop() if values else self._defaults.get(str(plane.prosody))
            if () in plane.members and not any(parts.get(name) for name in scope):
                parts[plane.name] = ()
            elif value:
                parts[plane.name] = (value,)
            known = plane.name in parts
            blocks.append(plane.block_of[plane.members.index(parts[plane.name])] if known else None)
        return Syllable(parts, length) if self._permits(tuple(blocks)) else None

    def _scope(self, prosodic_plane: str) -> tuple[str, ...]:
        """The planes whose marks count for this one: the largest unit with no other like it."""
        network, prosody = self._network, self._network.planes[prosodic_plane].prosody
        rivals = {p.name for p in self._prosodies if p.prosody == prosody} - {prosodic_plane}
        scopes = [network.planes_in[unit.name] for unit in network.around(prosodic_plane)]
        return max(filter(rivals.isdisjoint, scopes), key=len, default=scopes[0])

    def _permits(self, blocks: tuple[int | None, ...]) -> bool:
        """Whether some values for the unmarked prosodies make this a permitted combination."""
        if blocks not in self._permitted:
            planes = self._planes + self._prosodies
            choices = [
                range(len(plane.blocks)) if block is None else [block]
                for plane, block in zip(planes, blocks, strict=True)
            ]
            self._permitted[blocks] = any(
                self._in_every_unit({p.name: b for p, b in zip(planes, chosen, strict=True)})
                for chosen in product(*choices)
            )
        return self._permitted[blocks]

    def _in_every_unit(self, blocks: Mapping[str, int]) -> bool:
        return all(unit.whole >> unit.table.cell(blocks) & 1 for unit in self._units)
