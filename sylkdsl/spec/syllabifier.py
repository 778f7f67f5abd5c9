"""Dividing a word into syllables of whatever shape the spec declares.

Of all the ways to divide a word, the one with the fewest syllables wins, and then the one whose
boundaries come earliest: for `onset? peak coda?` that is the maximal onset principle. Inside a
syllable, earlier parts take as much as they can. Bans apply; priors and soft constraints do not.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from operator import getitem
from typing import NamedTuple

from attrs import frozen

from sylkdsl.spec.alphabet import Mark, Sound
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import UNNAMED_TOP, Network
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError

Parts = Mapping[str, String]
"""One syllable: each plane's member. A prosody that the word does not mark is left out."""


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


class _State:
    """The starts of syllables that can go on in the same ways. Made as words need them."""

    __slots__ = ("complete", "following", "partials")

    def __init__(self, partials: list[_Partial], complete: bool) -> None:
        self.partials = partials
        self.complete = complete
        self.following: dict[Sound, _State | None] = {}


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
        self._units = [
            unit for unit in network.units.values() if bans and unit.whole != bits.full(unit.size)
        ]
        self._indices = [plane.index for plane in self._planes]
        self._blocks = [
            p.block_of if self._units else [*map(bool, p.members)] for p in self._planes
        ]
        self._beginnings = [
            {member[:end] for member in plane.members for end in range(1, len(member) + 1)}
            for plane in self._planes
        ]
        self._scopes = {plane.name: self._scope(plane.name) for plane in self._prosodies}
        self._root = _State([*self._closed([_Partial((), (), ())]).values()], False)
        self._states: dict[tuple[object, ...], _State] = {}
        self._parts: dict[tuple[Sound, ...], Parts] = {}
        self._permitted: dict[tuple[int | None, ...], bool] = {}
        self._without_bans = Syllabifier(network, defaults, bans=False) if self._units else None

    def divide(self, sounds: Sequence[Sound]) -> list[int] | None:
        """Where each syllable of a word ends, or None if the word does not parse."""
        length = start = len(sounds)
        fewest = [length] * length + [0]
        first_end = [0] * (length + 1)
        while start:
            end = start = start - 1
            state, least = self._root, length
            while end < length:
                try:
                    following = state.following[sounds[end]]
                except KeyError:
                    following = self._follow(state, sounds[end])
                if following is None:
                    break
                state, end = following, end + 1
                if state.complete and fewest[end] < least:
                    least, first_end[start] = fewest[end], end
            fewest[start] = least + 1
        ends, at = [], 0
        while first_end[at]:
            ends.append(at := first_end[at])
        return ends if at == length else None

    def parts(self, syllable: Sequence[Sound]) -> Parts:
        """The members of one of the syllables that `divide` found."""
        key = tuple(syllable)
        if key not in self._parts:
            partials = self._root.partials
            for sound in syllable:
                partials = [*self._advanced(partials, sound).values()]
            self._parts[key] = next(filter(None, map(self._completed, partials)))
        return self._parts[key]

    def failure(self, sounds: Sequence[Sound]) -> Failure:
        """What is wrong with a word that does not parse."""
        boundary, stuck = self._furthest(sounds)
        if self._without_bans and self._without_bans.divide(sounds):
            return Failure("forbidden syllable", boundary, min(stuck + 1, len(sounds)))
        if self.divide([Sound(sound.phone) for sound in sounds]):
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
            state = self._root if start in boundaries else None
            end = start
            while state and end < len(sounds) and (state := self._follow(state, sounds[end])):
                end += 1
                if end > furthest[1]:
                    furthest = start, end
                if state.complete:
                    boundaries.add(end)
        return furthest

    def _follow(self, state: _State, sound: Sound) -> _State | None:
        if sound not in state.following:
            advanced = self._advanced(state.partials, sound)
            key, partials = tuple(advanced), [*advanced.values()]
            if partials and key not in self._states:
                self._states[key] = _State(partials, any(map(self._completed, partials)))
            state.following[sound] = self._states.get(key)
        return state.following[sound]

    def _advanced(self, partials: list[_Partial], sound: Sound) -> dict[object, _Partial]:
        return self._closed(
            _Partial(done, longer, marks + tuple([(len(done), mark) for mark in sound.marks]))
            for done, open, marks in partials
            if len(done) < len(self._planes)
            and (longer := (*open, sound.phone)) in self._beginnings[len(done)]
        )

    def _closed(self, partials: Iterable[_Partial]) -> dict[object, _Partial]:
        """These and all that end a member here, but only the first of any that are alike."""
        distinct: dict[object, _Partial] = {}
        for partial in partials:
            for each in self._moving_on(partial):
                blocks = tuple(map(getitem, self._blocks, each.done, strict=False))
                distinct.setdefault((blocks, each.open, each.marks), each)
        return distinct

    def _moving_on(self, partial: _Partial) -> Iterator[_Partial]:
        yield partial
        done, open, marks = partial
        while len(done) < len(self._planes) and open in self._indices[len(done)]:
            done, open = (*done, self._indices[len(done)][open]), ()
            yield _Partial(done, open, marks)

    def _completed(self, partial: _Partial) -> Parts | None:
        if len(partial.done) < len(self._planes):
            return None
        chosen = list(zip(self._planes, partial.done, strict=True))
        parts = {plane.name: plane.members[member] for plane, member in chosen}
        blocks: list[int | None] = [plane.block_of[member] for plane, member in chosen]
        for plane in self._prosodies:
            scope = self._scopes[plane.name]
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
        return parts if self._permits(tuple(blocks)) else None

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
