"""A surveyed question file as a spec, with each class stated once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from os.path import commonprefix

from sylkdsl.authoring.spec_writing import (
    PAUSES,
    filled,
    natural_order,
    phone_lines,
    phone_set,
    plain_name,
    value_set,
    wrapped,
)
from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Asked, Interpretation, topic
from sylkdsl.support.wording import unique_names

Values = frozenset[str]


class SpecWriter:
    def __init__(self, interpretation: Interpretation) -> None:
        self._survey, self._layout = interpretation, interpretation.layout
        self.findings: list[Finding] = []
        self._simple: dict[int, dict[Values, Asked]] = defaultdict(dict)
        self._numeric: dict[int, Asked] = {}
        self._compound: list[Asked] = []
        for asked in map(self._with_any_neighbour, interpretation.asked):
            if asked.form and len(asked.home) == 1 and asked.home[0] not in self._layout.offsets:
                self._numeric.setdefault(asked.home[0], asked)
            elif len(asked.home) == 1 and asked.values and not asked.form:
                self._simple[asked.home[0]].setdefault(asked.set, asked)
            elif (
                asked.home
                and asked.values
                and not asked.form
                and asked.values == {*product(*_sides(asked))}
            ):
                self._compound.append(asked)
            elif asked.home or asked.values:
                message = "a spec cannot ask this, or no known value answers it"
                self.findings.append(finding("left-out", asked.written, message))
        self._names = unique_names(map(self._field_name, range(len(self._layout.seen))))
        about_phones = [a for at in self._layout.offsets for a in self._simple.get(at, {}).values()]
        latest_first = sorted(about_phones, key=lambda asked: -asked.written.line)
        sets = {asked.set: asked for asked in latest_first if len(asked.set) > 1}
        ordered = sorted(sets, key=lambda each: sets[each].written.line)
        names = unique_names(plain_name(topic(sets[each].written.name)) for each in ordered)
        self._classes = dict(zip(ordered, names, strict=True))

    def _with_any_neighbour(self, asked: Asked) -> Asked:
        """`*+*` asks whether there is a right neighbour, which is to ask about all the phones."""
        for at, offset in self._layout.offsets.items():
            delimiter = self._layout.delimiters[at + 1 if offset < 0 else at]
            if offset and asked.written.patterns == [f"*{delimiter}*"]:
                return asked._replace(home=(at,), values=frozenset(zip(self._survey.phones)))
        return asked

    def _field_name(self, at: int) -> str:
        """What its questions' names share, or else its place."""
        names = [asked.written.name for asked in self._simple.get(at, {}).values()]
        if at in self._layout.offsets or not (names or at in self._numeric):
            return self._layout.names[at]
        stems = [re.split("[=<>]", name)[0] for name in names]
        shared = commonprefix(stems)  # noqa: RUF071 - these are no paths
        shared = shared if at not in self._numeric else self._numeric[at].written.name
        name = plain_name(
            shared if shared in stems or not stems else re.sub(r"[^\W_]*$", "", shared) or shared
        )
        return (
            name if re.fullmatch(r"\w{3,}", name) and name != "unnamed" else self._layout.names[at]
        )

    def lines(self) -> list[str]:
        layout, phones = self._layout, self._survey.phones
        phones = phones.union(*(each for at in layout.offsets for each in self._simple.get(at, ())))
        template = "".join(
            f"{d}{{{name}}}" for d, name in zip(layout.delimiters, self._names, strict=False)
        )
        declared = [
            f"  {name} = {self._kind(at)}"
            for at, name in enumerate(self._names)
            if at not in layout.offsets
        ]
        label = f'label context = "{template}{layout.delimiters[-1]}"'
        ending = f" with undefined: {layout.undefined}" * (layout.undefined != "x")
        return [
            *phone_lines(sorted(phones, key=natural_order)),
            "",
            *(
                row
                for e, n in self._classes.items()
                for row in wrapped(f"class {n} = {self._class(e)}")
            ),
            "",
            *([f"{label} {{", *declared, f"}}{ending}"] if declared else [label]),
            "",
            "questions context for context {",
            *self._asks(frozenset(phones)),
            "}",
        ]

    def _class(self, members: Values) -> str:
        """As earlier classes and the phones that they lack, where that is shorter."""
        parts, left = [], members
        earlier = [*self._classes][: [*self._classes].index(members)]
        for part in sorted((each for each in earlier if each < members), key=len, reverse=True):
            if (
                len(part) > 5
                and part <= left
                and len(self._classes[part]) < len(phone_set(part)) / 2
            ):
                parts.append(self._classes[part])
                left -= part
        return " | ".join(parts + [phone_set(sorted(left, key=natural_order))] * bool(left))

    def _kind(self, at: int) -> str:
        values = self._survey.known[at] - {self._layout.undefined}
        form = self._numeric[at].form if at in self._numeric else self._layout.forms[at]
        if at in self._numeric or (
            form in ("whole", "signed") and all(v.lstrip("-").isdigit() for v in values)
        ):
            return "number" if form == "whole" else f"number({form})"
        odd = [f'"{value}"' for value in sorted(self._layout.seen[at]) if not value.isalnum()]
        return f"text({', '.join(odd)})" if odd else "text"

    def _asks(self, phones: Values) -> Iterator[str]:
        """Fields that are asked the same share a line."""
        askers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for at in sorted(self._simple):
            asks = (
                self._of_phones(at, phones) if at in self._layout.offsets else self._of_values(at)
            )
            for ask in asks:
                askers[ask].append(self._names[at])
        lines: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (verb, what), names in askers.items():
            lines[", ".join(names), verb].append(what)
        for (names_text, verb), whats in lines.items():
            for what in [", ".join(whats)] if verb == "about" else whats:
                yield from wrapped(f"  ask {names_text} {verb} {what}")
        for line in filled("  ask ", [self._names[at] for at in self._numeric], ", "):
            yield f"{line} as a number"
        names = unique_names(plain_name(asked.written.name) for asked in self._compound)
        for name, asked in zip(names, self._compound, strict=True):
            sides = zip(asked.home, _sides(asked), strict=True)
            parts = ", ".join(f"{self._names[at]}: {self._set(values)}" for at, values in sides)
            yield f"  {name} = ({parts})"

    def _set(self, values: Values) -> str:
        return self._classes.get(values) or value_set(sorted(values, key=natural_order))

    def _of_phones(self, at: int, phones: Values) -> Iterator[tuple[str, str]]:
        sets = self._simple[at].keys()
        pauses = sum(phone.lower() in PAUSES for phone in phones) > 1
        every = sets >= self._classes.keys() and (
            not pauses or frozenset(p for p in phones if p.lower() in PAUSES) in sets
        )
        if every and self._classes:
            yield "about", "classes"
        else:
            yield from (("about", name) for each, name in self._classes.items() if each in sets)
        singles = {value for each in sets if len(each) == 1 for value in each}
        if singles == phones:
            yield "about", "phones"
        elif singles:
            yield "about each", phone_set(sorted(singles, key=natural_order))

    def _of_values(self, at: int) -> Iterator[tuple[str, str]]:
        sets = dict(self._simple[at])
        if len(chain := _chain(sets)) > 2:
            yield "up to", value_set(chain)
            for count, value in enumerate(chain, 1):
                del sets[frozenset([value])]
                sets.pop(frozenset(chain[:count]), None)
        named = {}
        for values, asked in sets.items():
            title = plain_name(asked.written.name).removeprefix(f"{self._names[at]}_")
            if values in self._classes or re.search("[<=]", asked.written.name):
                title = ""
            if len(values) > 1 or (title and title != plain_name(min(values))):
                named[values] = f"{topic(title)}: " * bool(title) + self._set(values)
        if singles := [min(each) for each in sets if each not in named]:
            yield "about each", value_set(sorted(singles, key=natural_order))
        yield from (("about", each) for each in named.values())


def _sides(asked: Asked) -> list[Values]:
    return [frozenset(each) for each in zip(*asked.values, strict=True)]


def _chain(sets: dict[Values, Asked]) -> list[str]:
    """The longest row of values of which each is asked alone, and together with those before it."""
    rows = {each: [*each] for each in sets if len(each) == 1}
    for each in sorted(sets, key=len):
        for value in sorted(each, key=natural_order):
            if each - {value} in rows and frozenset([value]) in sets:
                rows[each] = [*rows[each - {value}], value]
    return max(rows.values(), key=len, default=[])
