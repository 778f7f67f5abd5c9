"""Faults in what questions ask: their sets, against each other, their names and a spec.

Sets are always sorted before they are walked, so that no finding depends on the hash seed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Interpretation, InterpretedQuestion, topic
from sylkdsl.questions.natural import NaturalClasses, class_terms, feature_terms
from sylkdsl.spec.alphabet import Alphabet, Reading
from sylkdsl.spec.spec import Spec
from sylkdsl.support.wording import in_prose, suggestion

type _NameWords = frozenset[str]
"""The words of a class's name. A negated one starts with `!`, so `Unvoiced` is `!voic`."""
type _NamedClasses = Mapping[_NameWords, InterpretedQuestion]
"""The questions about two phones or more, each at its first position, by the words of its name."""

_WORD = re.compile(r"(?:(?:non|not?|negative|positive|minus|plus)[-_])?[^-_]+")
_NEGATING_AFFIX = re.compile(r"^(?:un|non|not?|negative|minus)[-_]?(?=\w{3})|less$")
_AFFIRMING_AFFIX = re.compile(r"^(?:positive|plus)[-_]|(?<=voic)ed?$")

# Each of these is a judgement, not measured.
_MAX_EXCEPTIONS = 2
"""A class is nearly natural if it is at most this many phones from a natural one."""
_MAX_SHARE_OF_EXCEPTIONS = 0.25
"""If more of a class's phones than this are out of place, its author probably meant them."""
_MAX_NATURAL_TERMS = 2
"""With more terms than this, almost any set would be near some natural class."""


def audit_classes(interpretation: Interpretation) -> Iterator[Finding]:
    """The findings that come of comparing a file's questions with each other."""
    yield from _duplicate_sets(interpretation)
    yield from _position_mismatches(interpretation)
    classes = _named_classes(interpretation)
    yield from _contradictions(classes)
    yield from _stray_members(classes)
    yield from _incomplete_classes(classes)
    yield from _unseparated_phones(interpretation)


def _listed(phones: Iterable[str]) -> str:
    return in_prose(sorted(phones), most=8)


def _differences(lacked: Collection[str], added: Collection[str], adding_verb: str) -> str:
    """Such as "lacks p and adds b"."""
    clauses = []
    if lacked:
        clauses.append(f"lacks {_listed(lacked)}")
    if added:
        clauses.append(f"{adding_verb} {_listed(added)}")
    return " and ".join(clauses)


def _duplicate_sets(interpretation: Interpretation) -> Iterator[Finding]:
    first_asking: dict[object, InterpretedQuestion] = {}
    for asked in interpretation.asked:
        if not asked.values:
            continue
        meaning = (asked.fields, asked.form or asked.values)
        first = first_asking.setdefault(meaning, asked)
        if first is not asked:
            message = f"it asks the same as `{first.written.name}` on line {first.written.line}"
            yield finding("duplicate-set", asked.written, message)


def _position_mismatches(interpretation: Interpretation) -> Iterator[Finding]:
    """`L-Nasal` and `R-Nasal` should hold the same phones."""
    by_topic: dict[str, list[InterpretedQuestion]] = defaultdict(list)
    for asked in interpretation.about_phones():
        by_topic[topic(asked.written.name)].append(asked)
    for namesakes in by_topic.values():
        positions = {asked.fields for asked in namesakes}
        if len(positions) < len(namesakes):
            continue  # a name that stands twice at one position is another fault
        sets = [asked.first_values for asked in namesakes]
        usual = max(
            namesakes, key=lambda asked: (sets.count(asked.first_values), len(asked.first_values))
        )
        for asked in namesakes:
            if asked.first_values != usual.first_values:
                differences = _differences(
                    usual.first_values - asked.first_values,
                    asked.first_values - usual.first_values,
                    "adds",
                )
                message = f"unlike `{usual.written.name}`, it {differences}"
                yield finding("position-mismatch", asked.written, message)


def _named_classes(interpretation: Interpretation) -> _NamedClasses:
    classes: dict[_NameWords, InterpretedQuestion] = {}
    for asked in interpretation.about_phones():
        if len(asked.first_values) > 1:
            classes.setdefault(_name_words(asked.written.name), asked)
    return classes


def _name_words(name: str) -> _NameWords:
    snake_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", topic(name)).lower()
    words = set()
    for word in _WORD.findall(snake_case):
        stem = _AFFIRMING_AFFIX.sub("", _NEGATING_AFFIX.sub("", word))
        words.add(f"!{stem}" if _NEGATING_AFFIX.search(word) else stem)
    return frozenset(words)


def _with_opposite(words: _NameWords, word: str) -> _NameWords:
    """The name in which this one of its words is turned into its opposite."""
    opposite = word[1:] if word.startswith("!") else f"!{word}"
    return (words - {word}) | {opposite}


def _contradictions(classes: _NamedClasses) -> Iterator[Finding]:
    """No phone should be in both `Voiced_Fricative` and `Unvoiced_Fricative`."""
    for words, negative in classes.items():
        for word in sorted(words):
            if not word.startswith("!"):
                continue
            positive = classes.get(_with_opposite(words, word))
            if positive and (both := negative.first_values & positive.first_values):
                verb = "is" if len(both) == 1 else "are"
                names = f"`{positive.written.name}` and `{negative.written.name}`"
                message = f"{_listed(both)} {verb} in both {names}"
                yield finding("contradiction", positive.written, message)


def _stray_members(classes: _NamedClasses) -> Iterator[Finding]:
    """`Voiced_Fricative` should lie within `Fricative`, and within `Voiced`."""
    for words, asked in classes.items():
        if len(words) < 2:
            continue
        for word in sorted(words):
            wider = classes.get(words - {word})
            if not wider:
                continue
            strays = asked.first_values - wider.first_values
            if 0 < len(strays) <= _MAX_SHARE_OF_EXCEPTIONS * len(asked.first_values):
                message = f"it holds {_listed(strays)}, which `{wider.written.name}` does not"
                yield finding("stray-member", asked.written, message)


def _incomplete_classes(classes: _NamedClasses) -> Iterator[Finding]:
    """`Voiced_Consonant` should hold all of `Voiced_Fricative`, if fricatives are consonants.

    Here `voiced` is the *qualifier*, and `Consonant` and `Fricative` are *bases*. A phone is
    reported only if `Unvoiced_Consonant` exists and lacks it too.
    """
    bases_by_qualifier: dict[str, list[_NameWords]] = {}
    for words in classes:
        for qualifier in sorted(words):
            bases = bases_by_qualifier.setdefault(qualifier, [])
            if words - {qualifier} in classes:
                bases.append(words - {qualifier})
    for qualifier, bases in bases_by_qualifier.items():
        for base in bases:
            asked = classes[base | {qualifier}]
            opposite = classes.get(_with_opposite(base | {qualifier}, qualifier))
            if not opposite:
                continue
            base_phones = classes[base].first_values
            in_neither = base_phones - asked.first_values - opposite.first_values
            holders: dict[str, InterpretedQuestion] = {}
            for other_base in bases:
                if classes[other_base].first_values < base_phones:
                    narrower = classes[other_base | {qualifier}]
                    holders |= dict.fromkeys(sorted(narrower.first_values & in_neither), narrower)
            if holders:
                holder = next(iter(holders.values()))
                message = f"it lacks {_listed(holders)}, which `{holder.written.name}` holds"
                yield finding("incomplete-class", asked.written, message)


def _unseparated_phones(interpretation: Interpretation) -> Iterator[Finding]:
    """Phones that answer every question alike, reported at the narrowest that holds them."""
    questions = interpretation.about_phones()
    if not questions:
        return
    sets = [asked.first_values for asked in questions]
    phones_by_answers = defaultdict(list)
    for phone in sorted(interpretation.phones):
        answered_yes = tuple(number for number, phones in enumerate(sets) if phone in phones)
        phones_by_answers[answered_yes].append(phone)
    for answered_yes, phones in phones_by_answers.items():
        if not answered_yes:
            message = f"the labels have {_listed(phones)}, but no question asks about that"
            yield finding("unknown-phone", questions[0].written, message)
        elif len(phones) > 1:
            narrowest = min(answered_yes, key=lambda number: len(sets[number]))
            message = f"no question tells apart {_listed(phones)}"
            yield finding("unseparated-phones", questions[narrowest].written, message)


def audit_against_spec(
    interpretation: Interpretation, spec: Spec, alphabet: Alphabet
) -> Iterator[Finding]:
    """The labels that one of a spec's alphabets lacks, and the classes that are nearly natural."""
    readings = {label: alphabet.read([label]) for label in sorted(interpretation.phones)}
    unreported = {label for label, reading in readings.items() if reading.unknown}
    for asked in interpretation.about_phones():
        for label in sorted(unreported & asked.first_values):
            unreported.remove(label)
            hint = suggestion(label, sorted(alphabet.labels))
            message = f"the alphabet `{alphabet.name}` has no `{label}`. {hint}".strip(". ")
            yield finding("unknown-phone", asked.written, message)
    yield from _near_natural(interpretation, spec, _usual_labels(readings, alphabet))


def _usual_labels(readings: Mapping[str, Reading], alphabet: Alphabet) -> dict[str, str]:
    """The one label that stands for each phone, since a file may well set `ax` apart from `ah`."""
    usual = {}
    for label in sorted(readings, reverse=True):
        sounds = readings[label].sounds
        if len(sounds) == 1 and alphabet.spell(sounds[0].phone, sounds[0].marks) == label:
            usual[sounds[0].phone] = label
    return usual


def _near_natural(
    interpretation: Interpretation, spec: Spec, label_of: Mapping[str, str]
) -> Iterator[Finding]:
    terms = feature_terms(spec.inventory) | class_terms(spec)
    natural = NaturalClasses(terms, label_of.keys() & spec.inventory.phones, _MAX_NATURAL_TERMS)
    for asked in _named_classes(interpretation).values():
        labels = asked.first_values
        phones = [phone for phone, label in label_of.items() if label in labels]
        nearest = natural.nearest(phones)
        missing = [label_of[phone] for phone in nearest.missing]
        extra = [label_of[phone] for phone in nearest.extra]
        max_exceptions = min(_MAX_EXCEPTIONS, _MAX_SHARE_OF_EXCEPTIONS * len(phones))
        if 0 < len(missing) + len(extra) <= max_exceptions:
            differences = _differences(missing, extra, "also holds")
            message = f"it is nearly `{nearest.pattern}`, but {differences}"
            yield finding("near-natural", asked.written, message)
