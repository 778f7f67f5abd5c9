"""Dividing a word into syllables of whatever shape the spec declares.

Of all the ways to divide a word, the one with the fewest syllables wins, and then the one whose
boundaries come earliest: for `onset? peak coda?` that is the maximal onset principle. Inside a
syllable, earlier parts take as much as they can. Bans apply; priors and soft constraints do not.

A deterministic automaton recognises one syllable. Its states are sets of partial syllables, and
are made only as words need them. Dynamic programming over the word then chooses the boundaries.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from operator import getitem
from typing import NamedTuple

from attrs import frozen

from sylkdsl.spec.alphabet import Mark, Sound
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import UNNAMED_TOP, Network, Plane
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError

type Parts = Mapping[str, String]
"""One syllable: each plane's member. A prosody that the word does not mark is left out."""


@frozen
class Failure:
    """Why a word does not parse, and the sounds at fault, from `start` up to `end`."""

    reason: str
    start: int
    end: int


class _Partial(NamedTuple):
    """One way to read the first sounds of a syllable."""

    members: tuple[int, ...]
    """The member of each constituent that is complete."""
    prefix: String
    """The phones so far of the next constituent."""
    marks: tuple[tuple[int, Mark], ...]
    """Each mark so far, with the number of the constituent whose phone carried it."""


class _State:
    """A state of the automaton: the readings of the sounds so far, the preferred one first."""

    __slots__ = ("is_final", "partials", "transitions")

    def __init__(self, partials: list[_Partial], is_final: bool) -> None:
        self.partials = partials
        self.is_final = is_final
        self.transitions: dict[Sound, _State | None] = {}


class Syllabifier:
    """Divides words by one network. Make it once, since it keeps the states that it has built.

    `defaults` gives the value of each prosody in a syllable that has no mark for it. Without
    `bans`, any members may combine. Raises SylkError if no unit holds every constituent.
    """

    def __init__(
        self, network: Network, defaults: Mapping[str, str] | None = None, *, bans: bool = True
    ) -> None:
        self._network = network
        self._defaults = defaults or {}
        self._constituents = [plane for plane in network.planes.values() if not plane.prosody]
        self._prosodies = [plane for plane in network.planes.values() if plane.prosody]
        count = len(self._constituents)
        if count == 0 or (count > 1 and network.top.name == UNNAMED_TOP):
            raise SylkError(
                "the spec does not say what a syllable is. Declare one unit that holds every "
                "constituent, such as `unit syllable = onset? peak coda?`"
            )
        self._units_with_bans = [
            unit for unit in network.units.values() if bans and unit.whole != bits.full(unit.size)
        ]
        self._indices = [plane.index for plane in self._constituents]
        self._member_groups = [self._groups_of(plane) for plane in self._constituents]
        self._prefixes = [_prefixes_of(plane) for plane in self._constituents]
        self._scopes = {plane.name: self._scope_of(plane) for plane in self._prosodies}
        initial = self._closure([_Partial((), (), ())])
        self._start = _State(list(initial.values()), is_final=False)
        self._states: dict[tuple[object, ...], _State] = {}
        self._parts_cache: dict[tuple[Sound, ...], Parts] = {}
        self._permitted_cache: dict[tuple[int | None, ...], bool] = {}
        self._without_bans: Syllabifier | None = None
        if self._units_with_bans:
            self._without_bans = Syllabifier(network, defaults, bans=False)

    def _groups_of(self, plane: Plane) -> Sequence[int]:
        """A number for each member, shared by members after which the same sounds can follow."""
        if self._units_with_bans:
            return plane.block_of
        return [int(member != ()) for member in plane.members]

    def _scope_of(self, prosodic: Plane) -> tuple[str, ...]:
        """The planes whose marks count for a plane of a prosody.

        They are those of the largest unit around it that holds no other plane of that prosody.
        """
        rivals = {plane.name for plane in self._prosodies if plane.prosody == prosodic.prosody}
        rivals.remove(prosodic.name)
        network = self._network
        scopes = [network.planes_in[unit.name] for unit in network.around(prosodic.name)]
        return max(filter(rivals.isdisjoint, scopes), key=len, default=scopes[0])

    # Words

    def divide(self, sounds: Sequence[Sound]) -> list[int] | None:
        """Return where each syllable of a word ends, or None if the word does not parse."""
        length = len(sounds)
        # For the sounds from each position on: the fewest syllables that they make, and where the
        # first of those ends. An end of 0 means that they do not parse.
        fewest = [length] * length + [0]
        first_end = [0] * (length + 1)
        start = length
        while start:
            start -= 1
            end = start
            state = self._start
            fewest_after = length
            while end < length:
                try:
                    following = state.transitions[sounds[end]]
                except KeyError:
                    following = self._follow(state, sounds[end])
                if following is None:
                    break
                state = following
                end += 1
                if state.is_final and fewest[end] < fewest_after:
                    fewest_after = fewest[end]
                    first_end[start] = end
            fewest[start] = fewest_after + 1
        ends = []
        position = 0
        while first_end[position]:
            position = first_end[position]
            ends.append(position)
        return ends if position == length else None

    def parts(self, syllable: Sequence[Sound]) -> Parts:
        """Return the members of a syllable, which must be one that `divide` found."""
        key = tuple(syllable)
        if key not in self._parts_cache:
            partials = self._start.partials
            for sound in syllable:
                partials = list(self._advanced(partials, sound).values())
            readings = map(self._completed, partials)
            self._parts_cache[key] = next(parts for parts in readings if parts)
        return self._parts_cache[key]

    def failure(self, sounds: Sequence[Sound]) -> Failure:
        """Say what is wrong with a word for which `divide` returned None."""
        syllable_start, stuck_at = self._furthest_parse(sounds)
        syllable_end = min(stuck_at + 1, len(sounds))
        if self._without_bans and self._without_bans.divide(sounds):
            return Failure("forbidden syllable", syllable_start, syllable_end)
        if self.divide([Sound(sound.phone) for sound in sounds]):
            return Failure("marks that do not fit", syllable_start, syllable_end)
        required = [plane for plane in self._constituents if () not in plane.members]
        members = [member for plane in required for member in plane.members]
        nuclear = {phone for member in members for phone in member}
        if required and not any(sound.phone in nuclear for sound in sounds):
            return Failure(f"no {required[0].name}", 0, len(sounds))
        return _cluster_failure(sounds, min(stuck_at, len(sounds) - 1), nuclear)

    def _furthest_parse(self, sounds: Sequence[Sound]) -> tuple[int, int]:
        """The start and end of the last syllable, whole or not, of the parse that gets furthest."""
        boundaries = {0}
        furthest = (0, 0)
        for start in range(len(sounds)):
            if start not in boundaries:
                continue
            state = self._start
            for end, sound in enumerate(sounds[start:], start + 1):
                following = self._follow(state, sound)
                if following is None:
                    break
                state = following
                if end > furthest[1]:
                    furthest = (start, end)
                if state.is_final:
                    boundaries.add(end)
        return furthest

    # The automaton

    def _follow(self, state: _State, sound: Sound) -> _State | None:
        """The state after one more sound, or None if no syllable goes on that way."""
        if sound not in state.transitions:
            advanced = self._advanced(state.partials, sound)
            key = tuple(advanced)
            if advanced and key not in self._states:
                partials = list(advanced.values())
                self._states[key] = _State(partials, any(map(self._completed, partials)))
            state.transitions[sound] = self._states.get(key)
        return state.transitions[sound]

    def _advanced(self, partials: list[_Partial], sound: Sound) -> dict[object, _Partial]:
        """The readings that can take one more sound, as `_closure` gives them."""
        extended = []
        for members, prefix, marks in partials:
            current = len(members)
            longer = (*prefix, sound.phone)
            if current < len(self._constituents) and longer in self._prefixes[current]:
                new_marks = [(current, mark) for mark in sound.marks]
                extended.append(_Partial(members, longer, (*marks, *new_marks)))
        return self._closure(extended)

    def _closure(self, partials: Iterable[_Partial]) -> dict[object, _Partial]:
        """These readings, and those that end a constituent here.

        Readings that can go on in the same ways have the same key, and only the first is kept.
        """
        distinct: dict[object, _Partial] = {}
        for partial in partials:
            for reading in self._with_constituents_ended(partial):
                groups = tuple(map(getitem, self._member_groups, reading.members, strict=False))
                distinct.setdefault((groups, reading.prefix, reading.marks), reading)
        return distinct

    def _with_constituents_ended(self, partial: _Partial) -> Iterator[_Partial]:
        """The reading itself, then with its prefix as a whole member, then with empty members."""
        yield partial
        members, prefix, marks = partial
        while len(members) < len(self._constituents) and prefix in self._indices[len(members)]:
            members = (*members, self._indices[len(members)][prefix])
            prefix = ()
            yield _Partial(members, prefix, marks)

    # Whole syllables

    def _completed(self, partial: _Partial) -> Parts | None:
        """The syllable that a reading is, or None if it is unfinished, ill marked or banned."""
        if len(partial.members) < len(self._constituents):
            return None
        parts = {}
        blocks: list[int | None] = []
        for plane, member in zip(self._constituents, partial.members, strict=True):
            parts[plane.name] = plane.members[member]
            blocks.append(plane.block_of[member])
        for plane in self._prosodies:
            scope = self._scopes[plane.name]
            values = {
                value
                for carrier, (prosody, value) in partial.marks
                if prosody == plane.prosody and self._constituents[carrier].name in scope
            }
            if len(values) > 1:
                return None
            value = values.pop() if values else self._defaults.get(str(plane.prosody))
            if () in plane.members and not any(parts.get(name) for name in scope):
                parts[plane.name] = ()
            elif value:
                parts[plane.name] = (value,)
            if plane.name in parts:
                blocks.append(plane.block_of[plane.members.index(parts[plane.name])])
            else:
                blocks.append(None)
        return parts if self._is_permitted(tuple(blocks)) else None

    def _is_permitted(self, blocks: tuple[int | None, ...]) -> bool:
        """Whether some values for the unmarked prosodies, which are None, avoid every ban."""
        if blocks not in self._permitted_cache:
            planes = self._constituents + self._prosodies
            names = [plane.name for plane in planes]
            choices = [
                range(len(plane.blocks)) if block is None else [block]
                for plane, block in zip(planes, blocks, strict=True)
            ]
            combinations = (dict(zip(names, chosen, strict=True)) for chosen in product(*choices))
            self._permitted_cache[blocks] = any(map(self._avoids_bans, combinations))
        return self._permitted_cache[blocks]

    def _avoids_bans(self, blocks: Mapping[str, int]) -> bool:
        return all((unit.whole >> unit.table.cell(blocks)) & 1 for unit in self._units_with_bans)


def _prefixes_of(plane: Plane) -> set[String]:
    return {member[:end] for member in plane.members for end in range(1, len(member) + 1)}


def _cluster_failure(sounds: Sequence[Sound], stuck_at: int, nuclear: set[str]) -> Failure:
    """Blame the sound at `stuck_at` and its neighbours, out to the nuclear phones on each side."""
    start = stuck_at
    end = stuck_at + 1
    if nuclear:
        while start and sounds[start - 1].phone not in nuclear:
            start -= 1
        while end < len(sounds) and sounds[end].phone not in nuclear:
            end += 1
    if start == 0:
        return Failure("initial cluster", start, end)
    if end == len(sounds):
        return Failure("final cluster", start, end)
    return Failure("medial cluster", start, end)
