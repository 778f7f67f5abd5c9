"""`label` declarations: a template, and what each of its fields holds."""

import re

from sylkdsl.compiler.inventory import check_distinct
from sylkdsl.compiler.scope import Scope
from sylkdsl.model.questions import Field, Label
from sylkdsl.syntax import tree

_FIELD = re.compile(r"\{(\w+)\}")
_NEIGHBOUR = re.compile("L+|C|R+")
_NOT_IN_PATTERNS = re.compile(r"""[\s*?"',{}()\\]""")
_SPANS = ("phone", "word", "phrase", "utterance")
_FORMS = {
    "phone": "phone(-1)",
    "part": "part",
    "position": "position(phone, in: syllable, from: end)",
    "count": "count(syllable, in: word)",
    "number": "number",
    "one_of": "one_of(content, function)",
}
FURTHEST_OFFSET = 20


def neighbour(name: str) -> Field:
    """`LL`, `L`, `C`, `R` and so on need no declaration."""
    return Field(name, "phone", "phone", name.count("R") - name.count("L"))


def check_labels(scope: Scope) -> dict[str, Label]:
    labels = {}
    for declaration in sorted(scope.declarations.of(tree.Label), key=lambda each: each.name.text):
        if label := _check_label(declaration, scope):
            labels[label.name] = label
        else:
            scope.report.unsettled.add(declaration.name.text)
    return labels


def _check_label(declaration: tree.Label, scope: Scope) -> Label | None:
    report, template = scope.report, declaration.template
    pieces = _FIELD.split(template.text)
    delimiters, names = pieces[::2], pieces[1::2]
    check_distinct((name for name, _ in declaration.fields), report)
    declared = {
        name.text: _check_field(name.text, call, scope) for name, call in declaration.fields
    }
    faults = [
        f"the field `{name}` is declared but not in the label"
        for name in declared
        if name not in names
    ]
    if not names:
        faults.append("a label needs a field, such as `{C}`")
    if len(set(names)) < len(names):
        faults.append("a field can stand only once in a label")
    if clash := _NOT_IN_PATTERNS.search("".join(delimiters)):
        faults.append(f"question files cannot match `{clash.group()}` in a label")
    if any(not re.search(r"[!-/:-@\[-`{-~]", text) for text in delimiters[1:-1]):
        faults.append("fields need punctuation between them, or no pattern could tell them apart")
    for fault in faults:
        report.error("bad-label", template.span, fault)
    fields = []
    for name in names:
        if name not in declared and not _NEIGHBOUR.fullmatch(name):
            hint = f"LL, L, C, R and RR are phones. Declare others, as in `{{ {name} = number }}`."
            report.unknown("field", name, template.span, (), hint)
        elif field := declared.get(name, neighbour(name)):
            fields.append(field)
    sound = not faults and len(fields) == len(names)
    return Label(declaration.name.text, tuple(fields), tuple(delimiters)) if sound else None


def _check_field(name: str, call: tree.Call, scope: Scope) -> Field | None:
    source = call.name.text
    planes = {site.name: site for site in scope.shape.sites if not site.is_unit}
    if source not in _FORMS and source not in planes:
        scope.report.unknown("kind of field called", source, call.span, [*_FORMS, *planes])
        return None
    keys = tuple(each.key.text if each.key else None for each in call.arguments)
    values = [each.value for each in call.arguments]
    words = tuple(filter(None, map(_word, values)))
    offset = _offset(values) if not any(keys) else None
    spans = {*_SPANS, *scope.shape.words()}
    match source:
        case "phone" if offset is not None:
            return Field(name, "phone", source, offset)
        case "part" if offset is not None:
            parts = tuple(part for part, plane in planes.items() if not plane.is_prosody)
            return Field(name, "choice", source, offset, values=parts)
        case "number" if not values:
            return Field(name, "number", source)
        case "one_of" if words and len(words) == len(values) and not any(keys):
            return Field(name, "choice", source, values=tuple(dict.fromkeys(words)))
        case "position" | "count" if len(words) == len(values) and spans.issuperset(words[:2]):
            edged = source == "position" and words[2:] in (("start",), ("end",))
            if keys == (None, "in") or (edged and keys == (None, "in", "from")):
                return Field(name, "number", source, arguments=words)
        case _ if source not in _FORMS and offset is not None:
            members = tuple(" ".join(member) for member in planes[source].members)
            return Field(name, "member", source, offset, values=members)
    hint = f"It is written like this: {_FORMS.get(source, f'{source}(+1)')}"
    scope.report.error("bad-label", call.span, f"`{source}` cannot take these arguments", hint)
    return None


def _word(value: tree.Call | tree.Number | tree.Word) -> str | None:
    if isinstance(value, tree.Call):
        return None if value.arguments else value.name.text
    text = value.span.text if isinstance(value, tree.Number) else value.text
    return text if text.split() == [text] else None


def _offset(values: list[tree.Call | tree.Number | tree.Word]) -> int | None:
    match values:
        case []:
            return 0
        case [tree.Number(value)] if abs(value) <= FURTHEST_OFFSET and value.is_integer():
            return int(value)
    return None
