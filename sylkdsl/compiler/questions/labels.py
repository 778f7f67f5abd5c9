"""`label` declarations: a template, and what each of its fields holds."""

import re

from attrs import evolve

from sylkdsl.compiler.phonology.inventory import check_distinct
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import OWN_ALPHABET
from sylkdsl.spec.questions import RUNS, Field, Label
from sylkdsl.syntax import tree

Value = tree.Call | tree.Number | tree.Word

NOT_IN_PATTERNS = re.compile(r"""[\s*?"',{}()\\]""")
FURTHEST_OFFSET = 20
_FIELD = re.compile(r"\{(\w+)\}")
_NEIGHBOUR = re.compile("L+|C|R+")
_SPANS = ("phone", "word", "phrase", "utterance")
_TALLIES = ("before", "after", "since", "until")
_FORMS = {
    "phone": "phone(-1)",
    "part": "part",
    "position": "position(phone, in: syllable, from: end)",
    "count": "count(syllable, in: word, at: -1, none: 0)",
    "is": "is(stress.primary, at: +1, none: 0)",
    **{name: f"{name}(stress.primary, in: phrase)" for name in _TALLIES},
    "number": "number, or number(signed), with decimal, note or interval for signed",
    "text": 'text, or text("L-H%") to name values that hold punctuation',
    "one_of": "one_of(content, function)",
}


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
    if clash := NOT_IN_PATTERNS.search("".join(delimiters)):
        faults.append(f"question files cannot match `{clash.group()}` in a label")
    if any(not re.search(r"[!-/:-@\[-`{-~]", text) for text in delimiters[1:-1]):
        faults.append("fields need punctuation between them, or no pattern could tell them apart")
    for fault in faults:
        report.error("bad-label", template.span, fault)
    options, fields = _check_options(declaration.options, scope), []
    for name in names:
        if name not in declared and not _NEIGHBOUR.fullmatch(name):
            hint = f"LL, L, C, R and RR are phones. Declare others, as in `{{ {name} = number }}`."
            report.unknown("field", name, template.span, (), hint)
        elif field := declared.get(name, neighbour(name)):
            fields.append(evolve(field, undefined=options.get("undefined", field.undefined)))
    if faults or len(fields) < len(names):
        return None
    return Label(declaration.name.text, tuple(fields), tuple(delimiters), options.get("alphabet"))


def _check_options(options: tuple[tree.Argument, ...], scope: Scope) -> dict[str, str]:
    checked = {}
    alphabets = [OWN_ALPHABET, *(each.name.text for each in scope.declarations.of(tree.Alphabet))]
    for option in options:
        key, word = option.key.text if option.key else "", _word(option.value)
        if key not in ("undefined", "alphabet") or key in checked or not word:
            message = "a label's options are written `undefined: xx, alphabet: NAME`"
            scope.report.error("bad-option", option.value.span, message)
        elif key == "alphabet" and word not in alphabets:
            scope.report.unknown("alphabet", word, option.value.span, alphabets)
        else:
            checked[key] = word
    return checked


def _check_field(name: str, call: tree.Call, scope: Scope) -> Field | None:
    source = call.name.text
    planes = {site.name: site for site in scope.shape.sites if not site.is_unit}
    if source not in _FORMS and source not in planes:
        scope.report.unknown("kind of field called", source, call.span, [*_FORMS, *planes])
        return None
    values = [each.value for each in call.arguments if not each.key]
    named = {each.key.text: each.value for each in call.arguments if each.key}
    words = tuple(filter(None, map(_word, values)))
    plain = len(words) == len(values) and len(values) + len(named) == len(call.arguments)
    keys, spans = set(named) - {"none"}, {*_SPANS, *scope.shape.words()}
    within, end, missing = (_word(named[k]) if k in named else None for k in ("in", "from", "none"))
    relative = source in ("count", "is")
    offset = _offset([named["at"]] if "at" in named else [] if relative else values)
    field = Field(name, "number", source, offset or 0, missing=missing)
    match source if plain else None:
        case "phone" if offset is not None and not keys:
            return evolve(field, kind="phone")
        case "part" if offset is not None and not keys:
            parts = tuple(part for part, plane in planes.items() if not plane.is_prosody)
            return evolve(field, kind="choice", values=parts)
        case "number" if not keys and len(words) < 2 and RUNS.keys() - {"text"} >= set(words):
            return evolve(field, offset=0, arguments=words)
        case "one_of" | "text" if not keys and (words or source == "text"):
            return evolve(field, kind="choice", offset=0, values=tuple(dict.fromkeys(words)))
        case "position" | "count" if len(words) == 1 and within and spans >= {*words, within}:
            ends = ("start", "end") if source == "position" and "from" in keys else (None,)
            if (
                end in ends
                and keys <= {"in", "at" if relative else "from"}
                and (offset is not None or not relative)
            ):
                return evolve(field, arguments=(*words, within, *filter(None, [end])))
        case "is" if len(words) == 1 and keys <= {"at"} and offset is not None:
            return _about_node(field, values[0], scope)
        case tally if tally in _TALLIES and len(words) == 1 and keys == {"in"} and within in spans:
            return _about_node(evolve(field, arguments=(str(within),)), values[0], scope)
        case plane if plane and plane not in _FORMS and offset is not None and not keys:
            members = tuple(" ".join(member) for member in planes[plane].members)
            return evolve(field, kind="member", values=members)
    hint = f"It is written like this: {_FORMS.get(source, f'{source}(+1)')}"
    scope.report.error("bad-label", call.span, f"`{source}` cannot take these arguments", hint)
    return None


def _about_node(field: Field, value: Value, scope: Scope) -> Field | None:
    located = scope.locate(tree.Reference(tuple(str(_word(value)).split(".")), value.span))
    if not located:
        return None
    (site, node), *others = located
    if site.is_unit or others:
        message = "this must be a node of one constituent or prosody"
        scope.report.error("wrong-kind", value.span, message)
        return None
    return evolve(field, plane=site.name, node=frozenset(site.strings(node)))


def _word(value: Value) -> str | None:
    if isinstance(value, tree.Call):
        return None if value.arguments else value.name.text
    text = value.span.text if isinstance(value, tree.Number) else value.text
    return None if not text or NOT_IN_PATTERNS.search(text) else text


def _offset(values: list[Value]) -> int | None:
    match values:
        case []:
            return 0
        case [tree.Number(value)] if abs(value) <= FURTHEST_OFFSET and value.is_integer():
            return int(value)
    return None
