"""Faults in what questions ask: their sets, against each other, their names and a spec."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Asked, Interpretation, topic
from sylkdsl.questions.natural import NaturalClasses, class_terms, feature_terms
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.wording import in_prose, suggestion

Words = frozenset[str]
Classes = Mapping[Words, Asked]
"""The questions about phones, each at its first position, by the words of its name."""

_NEGATED = re.compile(r"^(?:un|non|not?|negative|minus)[-_]?(?=\w{3})|less$")
_AFFIRMED = re.compile(r"^(?:positive|plus)[-_]|(?<=voic)ed?$")
_NEAR = 2


def audit_classes(interpretation: Interpretation) -> Iterator[Finding]:
    firsts: dict[object, Asked] = {}
    for asked in (each for each in interpretation.asked if each.values):
        key = asked.home, asked.form or asked.values
        if (first := firsts.setdefault(key, asked)) is not asked:
            message = f"it asks the same as `{first.written.name}` on line {first.written.line}"
            yield finding("duplicate-set", asked.written, message)
    yield from _positions(interpretation)
    yield from _names(_classes(interpretation))
    yield from _unseparated(interpretation)


def _phones(phones: Iterable[str]) -> str:
    return in_prose(sorted(phones), most=8)


def _positions(interpretation: Interpretation) -> Iterator[Finding]:
    named: dict[str, list[Asked]] = defaultdict(list)
    for asked in interpretation.about_phones():
        named[topic(asked.written.name)].append(asked)
    # A name that stands twice at one position is another fault.
    for each in (each for each in named.values() if len({a.home for a in each}) == len(each)):
        sets = [asked.set for asked in each]
        usual = max(each, key=lambda asked: (sets.count(asked.set), len(asked.set)))
        for asked in (asked for asked in each if asked.set != usual.set):
            changes = ("lacks", usual.set - asked.set), ("adds", asked.set - usual.set)
            said = " and ".join(f"{verb} {_phones(phones)}" for verb, phones in changes if phones)
            yield finding(
                "position-mismatch", asked.written, f"unlike `{usual.written.name}`, it {said}"
            )


def _classes(interpretation: Interpretation) -> Classes:
    classes: dict[Words, Asked] = {}
    for asked in (each for each in interpretation.about_phones() if len(each.set) > 1):
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", topic(asked.written.name)).lower()
        words = re.findall(r"(?:(?:non|not?|negative|positive|minus|plus)[-_])?[^-_]+", name)
        # A negated word starts with `!`.
        plain = (
            "!" * bool(_NEGATED.search(word)) + _AFFIRMED.sub("", _NEGATED.sub("", word))
            for word in words
        )
        classes.setdefault(frozenset(plain), asked)
    return classes


def _opposite(words: Words, word: str) -> Words:
    return words - {word} | {word[1:] if word[0] == "!" else f"!{word}"}


def _names(classes: Classes) -> Iterator[Finding]:
    """What the names promise: `Voiced_Fricative` is within `Fricative`, outside its opposite, and
    within `Voiced_Consonant` if fricatives are consonants."""
    narrower = defaultdict(list)
    for words, asked in classes.items():
        for word in words:
            narrower[word].append((words - {word}, asked))
            other = classes.get(_opposite(words, word))
            if other and word[0] == "!" and (both := asked.set & other.set):
                verb = "is" if len(both) == 1 else "are"
                names = f"`{other.written.name}` and `{asked.written.name}`"
                message = f"{_phones(both)} {verb} in both {names}"
                yield finding("contradiction", other.written, message)
            wider = classes.get(words - {word})
            if (
                wider
                and len(words) > 1
                and 0 < len(strays := asked.set - wider.set) <= len(asked.set) / 4
            ):
                message = f"it holds {_phones(strays)}, which `{wider.written.name}` does not"
                yield finding("stray-member", asked.written, message)
    for word, qualified in narrower.items():
        for kind, asked in (each for each in qualified if each[0] in classes):
            opposite = classes.get(_opposite(kind | {word}, word))
            lacking = {
                phone: part
                for sort, part in qualified
                if opposite and sort in classes and classes[sort].set < classes[kind].set
                for phone in part.set & classes[kind].set - asked.set - opposite.set
            }
            if lacking:
                holder = next(iter(lacking.values())).written.name
                message = f"it lacks {_phones(lacking)}, which `{holder}` holds"
                yield finding("incomplete-class", asked.written, message)


def _unseparated(interpretation: Interpretation) -> Iterator[Finding]:
    questions = list(interpretation.about_phones())
    answers = defaultdict(list)
    for phone in sorted(interpretation.phones):
        answers[tuple(n for n, asked in enumerate(questions) if phone in asked.set)].append(phone)
    for numbers, phones in answers.items() if questions else ():
        first = min((questions[n] for n in numbers), key=lambda a: len(a.set), default=questions[0])
        if not numbers:
            message = f"the labels have {_phones(phones)}, but no question asks about that"
            yield finding("unknown-phone", first.written, message)
        elif len(phones) > 1:
            message = f"no question tells apart {_phones(phones)}"
            yield finding("unseparated-phones", first.written, message)


def audit_against(
    interpretation: Interpretation, spec: Spec, alphabet: Alphabet
) -> Iterator[Finding]:
    readings = {label: alphabet.read([label]) for label in interpretation.phones}
    unknown = {label for label, reading in readings.items() if reading.unknown}
    for asked in interpretation.about_phones():
        for label in sorted(unknown & asked.set):
            unknown.remove(label)
            advice = suggestion(label, sorted(alphabet.labels))
            message = f"the alphabet `{alphabet.name}` has no `{label}`. {advice}".strip(". ")
            yield finding("unknown-phone", asked.written, message)
    # Each phone is judged by its usual label, since a file may well set `ax` apart from `ah`.
    usual = {
        sound.phone: label
        for label in sorted(interpretation.phones, reverse=True)
        for sound in readings[label].sounds
        if len(readings[label].sounds) == 1 and alphabet.spell(sound.phone, sound.marks) == label
    }
    natural = NaturalClasses(
        feature_terms(spec.inventory) | class_terms(spec),
        usual.keys() & spec.inventory.phones,
        most_terms=2,
    )
    for asked in _classes(interpretation).values():
        phones = [phone for phone, label in usual.items() if label in asked.set]
        pattern, missing, extra = natural.nearest(phones)
        if 0 < len(missing + extra) <= min(_NEAR, len(phones) / 4):
            changes = ("lacks", missing), ("also holds", extra)
            said = " and ".join(
                f"{v} {_phones(map(usual.__getitem__, e))}" for v, e in changes if e
            )
            yield finding("near-natural", asked.written, f"it is nearly `{pattern}`, but {said}")
