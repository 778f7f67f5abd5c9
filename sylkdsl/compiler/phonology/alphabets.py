"""`alphabet` declarations to alphabets.

A line of an alphabet spells one of three things: a mark (`stress.primary = ...1`), a diacritic
(`...ː = ...:`), or a string of phones, which may be `empty`.
"""

from collections.abc import Mapping

from sylkdsl.compiler.phonology.inventory import affix_pattern, verify_label
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import OWN_ALPHABET, Affix, Alphabet, LabelSequence
from sylkdsl.spec.inventory import Inventory, String, slashed
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

MAX_ALPHABETS = 50
"""The limit that docs/language.md states. A judgement, not measured."""


def check_alphabets(scope: Scope) -> dict[str, Alphabet]:
    """Return the declared alphabets and that of the `phone` lines, sorted by name."""
    report = scope.report
    alphabets = {OWN_ALPHABET: _alphabet_of_phone_lines(scope.inventory)}
    declared = {
        alphabet.name.text: alphabet for alphabet in scope.declarations.of(tree.AlphabetDeclaration)
    }
    if clash := declared.pop(OWN_ALPHABET, None):
        message = f"`{OWN_ALPHABET}` is already the name of the spelling in the `phone` lines"
        report.error("bad-name", clash.name.span, message)
    if len(declared) > MAX_ALPHABETS:
        first_extra = list(declared.values())[MAX_ALPHABETS]
        report.error(
            "limit", first_extra.name.span, f"a spec has at most {MAX_ALPHABETS} alphabets"
        )
        return alphabets
    for name in declared:
        chain = _unchecked_chain(name, declared, alphabets)
        for declaration in reversed(chain.values()):
            base = declaration.base
            if base and base.text not in alphabets:
                if base.text in chain:
                    report.error("cycle", base.span, f"alphabet `{base.text}` is built from itself")
                else:
                    report.unknown("alphabet", base.text, base.span, [OWN_ALPHABET, *declared])
            inherited = alphabets.get(base.text) if base else None
            alphabets[declaration.name.text] = _AlphabetBuilder(scope).build(declaration, inherited)
    return dict(sorted(alphabets.items()))


def _unchecked_chain(
    name: str, declared: Mapping[str, tree.AlphabetDeclaration], checked: Mapping[str, Alphabet]
) -> dict[str, tree.AlphabetDeclaration]:
    """An alphabet, its base, the base of that and so on, until one is checked or comes again."""
    chain: dict[str, tree.AlphabetDeclaration] = {}
    while name in declared and name not in checked and name not in chain:
        declaration = declared[name]
        chain[name] = declaration
        if declaration.base is None:
            break
        name = declaration.base.text
    return chain


def _alphabet_of_phone_lines(inventory: Inventory) -> Alphabet:
    spellings: dict[String, tuple[LabelSequence, ...]] = {}
    for sound in inventory.sounds:
        spellings[(sound,)] = ((sound,),)
    for alias, phone in sorted(inventory.aliases.items()):
        spellings[(phone,)] += ((alias,),)
    return Alphabet(OWN_ALPHABET, spellings, (), frozenset(inventory.aliases))


class _AlphabetBuilder:
    """Collects the lines of one alphabet."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._report = scope.report
        self._spellings: dict[String, tuple[LabelSequence, ...]] = {}
        self._affixes: list[Affix] = []
        self._diacritics: dict[str, list[str]] = {}
        """The ways to write each diacritic, as affix patterns."""
        self._meaning_spans: dict[str | String, Span] = {}
        self._form_spans: dict[object, Span] = {}

    def build(self, declaration: tree.AlphabetDeclaration, base: Alphabet | None) -> Alphabet:
        """Return the alphabet of a declaration, whose lines take precedence over its base."""
        for line in declaration.spellings:
            self._add_line(line)
        aliases: frozenset[str] = frozenset()
        if base:
            self._inherit(base)
            aliases = frozenset(alias for alias in base.aliases if (alias,) not in self._form_spans)
        self._spell_derived_phones()
        if self._diacritics:
            self._verify_unambiguous(declaration.name.span)
        return Alphabet(declaration.name.text, self._spellings, tuple(self._affixes), aliases)

    def _add_line(self, line: tree.Spelling) -> None:
        if not all(verify_label(label, self._report) for form in line.forms for label in form):
            return
        head = line.meaning[0]
        forms = [tuple(label.text for label in form) for form in line.forms]
        prosody_name, _, value = head.text.partition(".")
        prosody = self._scope.declarations.named(prosody_name)
        meaning: str | String = head.text
        if isinstance(prosody, tree.Prosody) and value:
            patterns = _affix_patterns(forms)
            self._add_mark(prosody, value, patterns, head.span)
            forms = [(pattern,) for pattern in patterns]
        elif affix_pattern(head.text) == head.text:
            self._diacritics[head.text] = _affix_patterns(forms)
        else:
            phones = self._check_phones(line.meaning)
            if phones is None:
                return
            self._spellings[phones] = tuple(forms)
            meaning = phones

        self._record_meaning(meaning, head)
        for form, words in zip(forms, line.forms, strict=True):
            self._record_form(form, prosody_name, words[0].span)

    def _add_mark(self, prosody: tree.Prosody, value: str, patterns: list[str], span: Span) -> None:
        name = prosody.name.text
        values = [word.text for word in prosody.values]
        if value not in values:
            self._report.unknown(f"value of `{name}` called", value, span, values)
        for pattern in patterns:
            before, after = pattern.split("...", 1)
            self._affixes.append(Affix((name, value), before, after))

    def _check_phones(self, words: tuple[tree.Word, ...]) -> String | None:
        if words[0].text == "empty" and "empty" not in self._scope.inventory.phones:
            return ()
        return self._scope.check_string(words)

    def _record_meaning(self, meaning: str | String, head: tree.Word) -> None:
        first = self._meaning_spans.setdefault(meaning, head.span)
        if first is not head.span:
            hint = "List all its spellings on one line, with commas between them."
            self._report.duplicate(f"the spelling of `{head.text}`", head.span, first, hint)

    def _record_form(self, form: LabelSequence, prosody_name: str, span: Span) -> None:
        # Each prosody may have its own unmarked value.
        key = (form, prosody_name) if form == ("...",) else form
        first = self._form_spans.setdefault(key, span)
        if first is not span:
            hint = "Each label has one meaning, or it could not be read back."
            self._report.duplicate(f"the label `{' '.join(form)}`", span, first, hint)

    def _inherit(self, base: Alphabet) -> None:
        """Take from the base whatever this alphabet's lines neither respell nor reuse."""
        respelled_marks = {affix.mark for affix in self._affixes}
        self._affixes += [affix for affix in base.affixes if affix.mark not in respelled_marks]
        for phones, forms in base.spellings.items():
            if not self._has_respelled_diacritic(phones):
                unused = tuple(form for form in forms if form not in self._form_spans)
                self._spellings.setdefault(phones, unused)

    def _has_respelled_diacritic(self, phones: String) -> bool:
        if len(phones) != 1:
            return False
        phone = self._scope.inventory.phones.get(phones[0])
        if phone is None or phone.origin is None:
            return False
        _, diacritic = phone.origin
        return diacritic in self._diacritics

    def _spell_derived_phones(self) -> None:
        """Spell each derived phone that has no line as its base with its diacritic."""
        inventory = self._scope.inventory
        bases_first = sorted(inventory.phones, key=lambda name: _derivation_depth(name, inventory))
        for name in bases_first:
            origin = inventory.phones[name].origin
            if origin is None or (name,) in self._spellings:
                continue
            base, diacritic = origin
            base_labels = [form[0] for form in self._spellings.get((base,), ()) if len(form) == 1]
            self._spellings[(name,)] = tuple(
                (normalise(pattern.replace("...", label, 1)),)
                for label in base_labels
                for pattern in self._diacritics.get(diacritic, ())
            )

    def _verify_unambiguous(self, span: Span) -> None:
        meanings: dict[LabelSequence, String] = {}
        for phones, forms in self._spellings.items():
            for form in forms:
                first = meanings.setdefault(form, phones)
                if first != phones:
                    labels = " ".join(form)
                    message = f"`{labels}` would spell both {slashed(first)} and {slashed(phones)}"
                    hint = "Give one of them a line of its own."
                    self._report.error("duplicate", span, message, hint)


def _affix_patterns(forms: list[LabelSequence]) -> list[str]:
    return [affix_pattern("".join(form)) for form in forms]


def _derivation_depth(phone: str, inventory: Inventory) -> int:
    origin = inventory.phones[phone].origin
    return 1 + _derivation_depth(origin[0], inventory) if origin else 0
