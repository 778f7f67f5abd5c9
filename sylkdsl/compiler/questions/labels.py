"""`label` declarations: a template such as `{L}-{C}+{R}`, and the fields that stand in it."""

import re
from collections.abc import Collection, Iterator

from attrs import evolve

from sylkdsl.compiler.phonology.inventory import check_distinct
from sylkdsl.compiler.questions.fields import NOT_IN_PATTERNS, check_field, plain_word
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import OWN_ALPHABET
from sylkdsl.spec.questions import Field, Label
from sylkdsl.syntax import tree

_FIELD = re.compile(r"\{(\w+)\}")
_NEIGHBOUR = re.compile("L+|C|R+")
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def neighbour_field(name: str) -> Field:
    """Return the phone field that `LL`, `L`, `C`, `R` and so on mean without a declaration."""
    return Field(name, kind="phone", source="phone", offset=name.count("R") - name.count("L"))


def check_labels(scope: Scope) -> dict[str, Label]:
    """Return the labels sorted by name, without those that have a mistake."""
    labels = {}
    declared = sorted(
        scope.declarations.of(tree.LabelDeclaration), key=lambda label: label.name.text
    )
    for declaration in declared:
        if label := _check_label(declaration, scope):
            labels[label.name] = label
        else:
            scope.report.failed_names.add(declaration.name.text)
    return labels


def _check_label(declaration: tree.LabelDeclaration, scope: Scope) -> Label | None:
    report = scope.report
    template = declaration.template
    pieces = _FIELD.split(template.text)
    delimiters = pieces[::2]
    names = pieces[1::2]

    check_distinct((name for name, _ in declaration.fields), report)
    declared = {name.text: check_field(name.text, call, scope) for name, call in declaration.fields}
    faults = list(_template_faults(names, delimiters, declared))
    for fault in faults:
        report.error("bad-label", template.span, fault)
    options = _check_options(declaration.options, scope)

    fields = []
    for name in names:
        if name not in declared and not _NEIGHBOUR.fullmatch(name):
            hint = f"LL, L, C, R and RR are phones. Declare others, as in `{{ {name} = number }}`."
            report.unknown("field", name, template.span, (), hint)
        elif field := declared.get(name, neighbour_field(name)):
            fields.append(evolve(field, undefined=options.get("undefined", field.undefined)))
    if faults or len(fields) < len(names):
        return None
    return Label(declaration.name.text, tuple(fields), tuple(delimiters), options.get("alphabet"))


def _template_faults(
    names: list[str], delimiters: list[str], declared: Collection[str]
) -> Iterator[str]:
    for name in declared:
        if name not in names:
            yield f"the field `{name}` is declared but not in the label"
    if not names:
        yield "a label needs a field, such as `{C}`"
    if len(set(names)) < len(names):
        yield "a field can stand only once in a label"
    if clash := NOT_IN_PATTERNS.search("".join(delimiters)):
        yield f"question files cannot match `{clash.group()}` in a label"
    if not all(_ASCII_PUNCTUATION.search(between) for between in delimiters[1:-1]):
        yield "fields need punctuation between them, or no pattern could tell them apart"


def _check_options(options: tuple[tree.Argument, ...], scope: Scope) -> dict[str, str]:
    declared = [alphabet.name.text for alphabet in scope.declarations.of(tree.AlphabetDeclaration)]
    alphabets = [OWN_ALPHABET, *declared]
    checked = {}
    for option in options:
        key = option.key.text if option.key else ""
        word = plain_word(option.value)
        if key not in ("undefined", "alphabet") or key in checked or not word:
            message = "a label's options are written `undefined: xx, alphabet: NAME`"
            scope.report.error("bad-option", option.value.span, message)
        elif key == "alphabet" and word not in alphabets:
            scope.report.unknown("alphabet", word, option.value.span, alphabets)
        else:
            checked[key] = word
    return checked
