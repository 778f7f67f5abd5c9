"""The HHEd script that ties states with trees, and how it finds a centre phone's models."""

from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.questions import Label

MIN_OCCUPANCY = 100
MIN_GAIN = 350
"""The two thresholds of the HTK Book's tutorial, for `RO` and `TB`."""

_EMITTING_STATES = (2, 3, 4)
"""Those of the usual five-state model, whose first and last states emit nothing."""
_MAX_STEM_LENGTH = 9
"""Keeps the name of a tied state short enough for HHEd. A judgement, not measured."""


def centre_templates(label: Label) -> list[list[str]]:
    """The text before and after a centre phone, in each pattern that finds its models.

    The first has every context, as `*-a+*` does. HLEd leaves out a context that is not there, so
    the others lack one or both. There are none if HHEd could not find this label's centre.
    """
    centres = _centre_fields(label)
    if len(centres) != 1 or len(label.fields) == 1:
        return []
    before = label.delimiters[centres[0]]
    after = label.delimiters[centres[0] + 1]
    if before not in ("-", "") or after not in ("+", ""):
        return []
    delimiters = "".join(label.delimiters)
    if delimiters.count("-") + delimiters.count("+") != len(before + after):
        return []
    lefts = ["*-", ""] if before else [""]
    rights = ["+*", ""] if after else [""]
    return [[left, right] for left in lefts for right in rights]


def templates_without_context(label: Label) -> dict[str, list[list[str]]]:
    """By the centre field's name, the further templates that its questions need in HTK."""
    templates = centre_templates(label)[1:]
    return {label.fields[index].name: templates for index in _centre_fields(label)}


def _centre_fields(label: Label) -> list[int]:
    return [
        index
        for index, field in enumerate(label.fields)
        if field.kind == "phone" and field.offset == 0
    ]


def tying_script(questions: list[str], templates: list[list[str]], symbols: Symbols) -> list[str]:
    """The lines of a script that, after these `QS` lines, grows a tree for each state of a phone.

    `templates` are the label's `centre_templates`. Pauses get no trees.
    """
    trees = []
    for number, centre in enumerate(symbols.of(symbols.spec.inventory.phones), 1):
        # A leaf's name must be short, start with no digit, and end so that numbers cannot run in.
        is_plain = centre.isascii() and centre.isalnum() and len(centre) <= _MAX_STEM_LENGTH
        stem = centre if is_plain else f"_{number}"
        models = ",".join(f'"{centre.join(template)}"' for template in templates)
        trees += [
            f'TB {MIN_GAIN} "ST_{stem}_{state}_" {{({models}).state[{state}]}}'
            for state in _EMITTING_STATES
        ]
    return [f"RO {MIN_OCCUPANCY} stats", *questions, *trees, "CO tiedlist", "ST trees"]
