"""Alphabet declarations to alphabets."""

from collections.abc import Mapping

from sylkdsl.compiler.phonology.inventory import affix_pattern, verify_label
from sylkdsl.compiler.report import Report
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import OWN_ALPHABET, Affix, Alphabet, Labels
from sylkdsl.spec.inventory import Inventory, String, slashed
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

MAX_ALPHABETS = 50


def check_alphabets(scope: Scope) -> dict[str, Alphabet]:
    report = scope.report
    alphabets = {OWN_ALPHABET: _own_alphabet(scope.inventory)}
    declared = {each.name.text: each for each in scope.declarations.of(tree.Alphabet)}
    if clash := declared.pop(OWN_ALPHABET, None):
        message = f"`{OWN_ALPHABET}` is already the name of the spelling in the `phone` lines"
        report.error("bad-name", clash.name.span, message)
    if len(declared) > MAX_ALPHABETS:
        span = [*declared.values()][MAX_ALPHABETS].name.span
        report.error("limit", span, f"a spec has at most {MAX_ALPHABETS} alphabets")
        return alphabets
    for name in declared:
        chain: dict[str, tree.Alphabet] = {}
        while name in declared and name not in alphabets and name not in chain:
            base = chain.setdefault(name, declared[name]).base
            name = base.text if base else ""
        for declaration in reversed(chain.values()):
            base = declaration.base
            if base and base.text in chain and base.text not in alphabets:
                report.error("cycle", base.span, f"alphabet `{base.text}` is built from itself")
            elif base and base.text not in alphabets:
                report.unknown("alphabet", base.text, base.span, [OWN_ALPHABET, *declared])
            inherited = alphabets.get(base.text) if base else None
            alphabets[declaration.name.text] = _check_alphabet(declaration, inherited, scope)
    return dict(sorted(alphabets.items()))


def _own_alphabet(inventory: Inventory) -> Alphabet:
    spellings: dict[String, tuple[Labels, ...]] = {(s,): ((s,),) for s in inventory.sounds}
    for alias, phone in sorted(inventory.aliases.items()):
        spellings[phone,] += ((alias,),)
    return Alphabet(OWN_ALPHABET, spellings, (), frozenset(inventory.aliases))


def _check_alphabet(declaration: tree.Alphabet, base: Alphabet | None, scope: Scope) -> Alphabet:
    report = scope.report
    spellings: dict[String, tuple[Labels, ...]] = {}
    affixes: list[Affix] = []
    diacritics: dict[str, list[str]] = {}
    meanings: dict[object, Span] = {}
    forms: dict[object, Span] = {}
    for line in declaration.spellings:
        first = line.meaning[0]
        if not all(verify_label(label, report) for form in line.forms for label in form):
            continue
        written = [tuple(label.text for label in form) for form in line.forms]
        prosody, _, value = first.text.partition(".")
        meaning: object = first.text
        if isinstance(declared := scope.declarations.named(prosody), tree.Prosody) and value:
            if value not in (values := [each.text for each in declared.values]):
                report.unknown(f"value of `{prosody}` called", value, first.span, values)
            written = [(affix_pattern("".join(form)),) for form in written]
            affixes += [Affix((prosody, value), *form[0].split("...", 1)) for form in written]
        elif affix_pattern(first.text) == first.text:
            diacritics[first.text] = [affix_pattern("".join(form)) for form in written]
        else:
            nothing = first.text == "empty" and "empty" not in scope.inventory.phones
            meaning = phones = () if nothing else scope.check_string(line.meaning)
            if phones is None:
                continue
            spellings[phones] = tuple(written)
        if meanings.setdefault(meaning, first.span) is not first.span:
            hint = "List all its spellings on one line, with commas between them."
            report.duplicate(f"the spelling of `{first.text}`", first.span, meanings[meaning], hint)
        for form, words in zip(written, line.forms, strict=True):
            # Each prosody may have its own unmarked value.
            key = (form, prosody) if form == ("...",) else form
            if forms.setdefault(key, words[0].span) is not words[0].span:
                hint = "Each label has one meaning, or it could not be read back."
                report.duplicate(f"the label `{' '.join(form)}`", words[0].span, forms[key], hint)
    if base:
        remarked = {affix.mark for affix in affixes}
        affixes += [affix for affix in base.affixes if affix.mark not in remarked]
        for phones, inherited in base.spellings.items():
            origin = scope.inventory.phones[phones[0]].origin if _is_phone(phones, scope) else None
            if not (origin and origin[1] in diacritics):
                spellings.setdefault(phones, tuple(form for form in inherited if form not in forms))
    _spell_derived(spellings, diacritics, scope.inventory)
    if diacritics:
        _verify_readable(spellings, declaration.name.span, report)
    aliases = frozenset(alias for alias in (base.aliases if base else ()) if (alias,) not in forms)
    return Alphabet(declaration.name.text, spellings, tuple(affixes), aliases)


def _is_phone(string: String, scope: Scope) -> bool:
    return len(string) == 1 and string[0] in scope.inventory.phones


def _spell_derived(
    spellings: dict[String, tuple[Labels, ...]],
    diacritics: Mapping[str, list[str]],
    inventory: Inventory,
) -> None:
    for phone in sorted(inventory.phones.values(), key=lambda phone: _depth(phone.name, inventory)):
        if phone.origin and (phone.name,) not in spellings:
            base, diacritic = phone.origin
            spellings[phone.name,] = tuple(
                (normalise(pattern.replace("...", form[0], 1)),)
                for form in spellings.get((base,), ())
                for pattern in diacritics.get(diacritic, ())
                if len(form) == 1
            )


def _depth(phone: str, inventory: Inventory) -> int:
    origin = inventory.phones[phone].origin
    return 1 + _depth(origin[0], inventory) if origin else 0


def _verify_readable(
    spellings: Mapping[String, tuple[Labels, ...]], span: Span, report: Report
) -> None:
    meanings: dict[Labels, String] = {}
    for phones, forms in spellings.items():
        for form in forms:
            if (first := meanings.setdefault(form, phones)) != phones:
                message = (
                    f"`{' '.join(form)}` would spell both {slashed(first)} and {slashed(phones)}"
                )
                report.error("duplicate", span, message, "Give one of them a line of its own.")
