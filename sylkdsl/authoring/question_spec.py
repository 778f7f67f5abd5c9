"""An interpreted question file as a spec, with each class of phones stated once.

A field is given by its index in the label's layout. Those in `layout.offsets` hold phones.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product

from sylkdsl.authoring.spec_writing import (
    filled,
    is_pause,
    natural_order,
    phone_lines,
    phone_set,
    plain_name,
    value_set,
    wrapped,
)
from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Interpretation, InterpretedQuestion, topic
from sylkdsl.support.wording import unique_names

type ValueSet = frozenset[str]
type AskClause = tuple[str, str]
"""What follows the fields in an `ask`: its verb, such as `about each`, and its object."""

_MIN_REUSED_CLASS = 6
"""A class of fewer phones is spelled out again in a larger one. A judgement, not measured."""
_MIN_SCALE = 3
"""The fewest values that are written as `up to {...}`. A judgement, not measured."""


class SpecWriter:
    """Writes the spec that asks what the questions of a file were meant to ask."""

    def __init__(self, interpretation: Interpretation) -> None:
        self.findings: list[Finding] = []
        """One for each question that the spec leaves out."""
        self._interpretation = interpretation
        self._layout = interpretation.layout
        self._simple: dict[int, dict[ValueSet, InterpretedQuestion]] = defaultdict(dict)
        """The first question about each set of values of each field."""
        self._numeric: dict[int, InterpretedQuestion] = {}
        """The first question that takes each field as a number."""
        self._compound: list[InterpretedQuestion] = []
        """The questions about several fields at once."""
        for asked in interpretation.asked:
            self._add(self._expand_any_neighbour(asked))
        fields = range(len(self._layout.seen))
        self._field_names = unique_names(self._field_name(field) for field in fields)
        self._class_names = self._name_classes()

    def _expand_any_neighbour(self, asked: InterpretedQuestion) -> InterpretedQuestion:
        """Turn `*+*`, which asks whether there is a right neighbour, into a list of all phones."""
        for field, offset in self._layout.offsets.items():
            inner_delimiter = self._layout.delimiters[field + 1 if offset < 0 else field]
            if offset and asked.written.patterns == [f"*{inner_delimiter}*"]:
                every_phone = frozenset((phone,) for phone in self._interpretation.phones)
                return asked._replace(fields=(field,), values=every_phone)
        return asked

    def _add(self, asked: InterpretedQuestion) -> None:
        """File a question as numeric, simple or compound, or report that it is left out."""
        has_one_field = len(asked.fields) == 1
        lists_values = bool(asked.values) and not asked.form
        if asked.form and has_one_field and asked.fields[0] not in self._layout.offsets:
            self._numeric.setdefault(asked.fields[0], asked)
        elif lists_values and has_one_field:
            self._simple[asked.fields[0]].setdefault(asked.first_values, asked)
        elif lists_values and asked.fields and _is_cross_product(asked):
            self._compound.append(asked)
        elif asked.fields or asked.values:
            message = "a spec cannot ask this, or no known value answers it"
            self.findings.append(finding("left-out", asked.written, message))

    def _field_name(self, field: int) -> str:
        """Name a field by what its questions' names share, or else by its place in the label."""
        by_place = self._layout.names[field]
        if field in self._layout.offsets:
            return by_place
        questions = self._simple.get(field, {}).values()
        stems = [re.split("[=<>]", asked.written.name)[0] for asked in questions]
        if field in self._numeric:
            shared = self._numeric[field].written.name
        elif stems:
            shared = _common_prefix(stems)
        else:
            return by_place
        if stems and shared not in stems:
            # The shared text may stop inside a word, and then that word is dropped.
            shared = re.sub(r"[^\W_]*$", "", shared) or shared
        name = plain_name(shared)
        is_usable = re.fullmatch(r"\w{3,}", name) and name != "unnamed"
        return name if is_usable else by_place

    def _name_classes(self) -> dict[ValueSet, str]:
        """Name each set of several phones after the first question about it, in file order."""
        about_phones: list[InterpretedQuestion] = []
        for field in self._layout.offsets:
            about_phones += self._simple.get(field, {}).values()
        # Going backwards, an earlier question replaces a later one about the same set.
        about_phones.sort(key=lambda asked: -asked.written.line)
        first_asked = {
            asked.first_values: asked.written
            for asked in about_phones
            if len(asked.first_values) > 1
        }
        classes = sorted(first_asked, key=lambda members: first_asked[members].line)
        names = unique_names(plain_name(topic(first_asked[members].name)) for members in classes)
        return dict(zip(classes, names, strict=True))

    def lines(self) -> list[str]:
        """Return the spec's lines: its phones, its classes, a label, and one set of questions."""
        phones = set(self._interpretation.phones)
        for field in self._layout.offsets:
            phones.update(*self._simple.get(field, ()))
        return [
            *phone_lines(sorted(phones, key=natural_order)),
            "",
            *self._class_lines(),
            "",
            *self._label_lines(),
            "",
            "questions context for context {",
            *self._simple_lines(frozenset(phones)),
            *self._numeric_lines(),
            *self._compound_lines(),
            "}",
        ]

    def _class_lines(self) -> Iterator[str]:
        earlier: list[ValueSet] = []
        for members, name in self._class_names.items():
            yield from wrapped(f"class {name} = {self._class_pattern(members, earlier)}")
            earlier.append(members)

    def _class_pattern(self, members: ValueSet, earlier: list[ValueSet]) -> str:
        """Write a class as earlier classes and the phones that they lack, where that is shorter."""
        terms = []
        remaining = members
        subclasses = [other for other in earlier if other < members]
        for subclass in sorted(subclasses, key=len, reverse=True):
            if len(subclass) < _MIN_REUSED_CLASS or not subclass <= remaining:
                continue
            name = self._class_names[subclass]
            if len(name) < len(phone_set(subclass)) / 2:
                terms.append(name)
                remaining -= subclass
        if remaining:
            terms.append(phone_set(sorted(remaining, key=natural_order)))
        return " | ".join(terms)

    def _label_lines(self) -> list[str]:
        layout = self._layout
        template = ""
        declarations = []
        for field, name in enumerate(self._field_names):
            template += layout.delimiters[field] + "{" + name + "}"
            if field not in layout.offsets:
                declarations.append(f"  {name} = {self._field_type(field)}")
        heading = f'label context = "{template}{layout.delimiters[-1]}"'
        if not declarations:
            return [heading]
        closing = "}"
        if layout.undefined != "x":
            closing += f" with undefined: {layout.undefined}"
        return [heading + " {", *declarations, closing]

    def _field_type(self, field: int) -> str:
        if field in self._numeric:
            return _number_type(self._numeric[field].form)
        form = self._layout.forms[field]
        values = self._interpretation.known[field] - {self._layout.undefined}
        if form in ("whole", "signed") and all(value.lstrip("-").isdigit() for value in values):
            return _number_type(form)
        seen = sorted(self._layout.seen[field])
        punctuated = [f'"{value}"' for value in seen if not value.isalnum()]
        return f"text({', '.join(punctuated)})" if punctuated else "text"

    def _simple_lines(self, phones: ValueSet) -> Iterator[str]:
        """Yield the `ask` statements. Fields that are asked the same thing share one."""
        fields_of: dict[AskClause, list[str]] = defaultdict(list)
        for field in sorted(self._simple):
            if field in self._layout.offsets:
                clauses = self._phone_clauses(field, phones)
            else:
                clauses = self._value_clauses(field)
            for clause in clauses:
                fields_of[clause].append(self._field_names[field])

        objects_of: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        for (verb, asked_about), fields in fields_of.items():
            objects_of[tuple(fields), verb].append(asked_about)
        for (names, verb), objects in objects_of.items():
            start = f"  ask {', '.join(names)} {verb}"
            if verb == "about":  # the only verb that takes a list
                yield from wrapped(f"{start} {', '.join(objects)}")
            else:
                for asked_about in objects:
                    yield from wrapped(f"{start} {asked_about}")

    def _numeric_lines(self) -> Iterator[str]:
        names = [self._field_names[field] for field in self._numeric]
        for line in filled("  ask ", names, ", "):
            yield f"{line} as a number"

    def _compound_lines(self) -> Iterator[str]:
        names = unique_names(plain_name(asked.written.name) for asked in self._compound)
        for name, asked in zip(names, self._compound, strict=True):
            conditions = [
                f"{self._field_names[field]}: {self._set_pattern(values)}"
                for field, values in zip(asked.fields, _values_by_field(asked), strict=True)
            ]
            yield f"  {name} = ({', '.join(conditions)})"

    def _set_pattern(self, values: ValueSet) -> str:
        return self._class_names.get(values) or value_set(sorted(values, key=natural_order))

    def _phone_clauses(self, field: int, phones: ValueSet) -> Iterator[AskClause]:
        sets = self._simple[field].keys()
        # `about classes` also asks about the pauses together, if there are several.
        pauses = frozenset(filter(is_pause, phones))
        covers_pauses = len(pauses) <= 1 or pauses in sets
        covers_classes = all(members in sets for members in self._class_names)
        if self._class_names and covers_classes and covers_pauses:
            yield "about", "classes"
        else:
            for members, name in self._class_names.items():
                if members in sets:
                    yield "about", name
        singles = {phone for members in sets if len(members) == 1 for phone in members}
        if singles == phones:
            yield "about", "phones"
        elif singles:
            yield "about each", phone_set(sorted(singles, key=natural_order))

    def _value_clauses(self, field: int) -> Iterator[AskClause]:
        remaining = dict(self._simple[field])
        scale = _longest_scale(remaining)
        if len(scale) >= _MIN_SCALE:
            yield "up to", value_set(scale)
            for count, value in enumerate(scale, 1):
                del remaining[frozenset([value])]
                remaining.pop(frozenset(scale[:count]), None)

        singles = []
        patterns = []
        for values, asked in remaining.items():
            title = self._title(field, values, asked)
            if len(values) == 1 and title in ("", plain_name(min(values))):
                singles.append(min(values))
            elif title:
                patterns.append(f"{topic(title)}: {self._set_pattern(values)}")
            else:
                patterns.append(self._set_pattern(values))
        if singles:
            yield "about each", value_set(sorted(singles, key=natural_order))
        for pattern in patterns:
            yield "about", pattern

    def _title(self, field: int, values: ValueSet, asked: InterpretedQuestion) -> str:
        """Return a question's name without its field's. A class or a comparison needs none."""
        if values in self._class_names or re.search("[<=]", asked.written.name):
            return ""
        return plain_name(asked.written.name).removeprefix(f"{self._field_names[field]}_")


def _common_prefix(names: list[str]) -> str:
    prefix = names[0]
    while not all(name.startswith(prefix) for name in names):
        prefix = prefix[:-1]
    return prefix


def _number_type(form: str | None) -> str:
    return "number" if form == "whole" else f"number({form})"


def _values_by_field(asked: InterpretedQuestion) -> list[ValueSet]:
    return [frozenset(column) for column in zip(*asked.values, strict=True)]


def _is_cross_product(asked: InterpretedQuestion) -> bool:
    """Whether a question accepts every combination of the values that it has for each field."""
    return asked.values == set(product(*_values_by_field(asked)))


def _longest_scale(sets: Collection[ValueSet]) -> list[str]:
    """Find the longest list of values of which each is asked alone, and with all before it.

    The questions `=1`, `=2`, `=3`, `<=2` and `<=3` give the scale 1, 2, 3.
    """
    scale_of = {values: list(values) for values in sets if len(values) == 1}
    for values in sorted(sets, key=len):
        for last in sorted(values, key=natural_order):
            before = values - {last}
            if before in scale_of and frozenset([last]) in sets:
                scale_of[values] = [*scale_of[before], last]
    return max(scale_of.values(), key=len, default=[])
