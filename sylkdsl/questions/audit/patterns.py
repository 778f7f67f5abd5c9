"""Faults in how questions are written: their names, and where their patterns match."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Interpretation, InterpretedQuestion, fields_of
from sylkdsl.questions.dialects import (
    ANY,
    REGEX_DIALECTS,
    WrittenQuestion,
    glob_text,
    globs,
    has_capture,
)
from sylkdsl.support.wording import counted, in_prose, quoted


def audit_patterns(interpretation: Interpretation) -> Iterator[Finding]:
    """The findings for each question in turn, and then those for the whole file."""
    first_named: dict[str, WrittenQuestion] = {}
    for asked in interpretation.asked:
        question = asked.written
        first = first_named.setdefault(question.name, question)
        if first is not question:
            message = f"line {first.line} has the same name, at which HHEd stops"
            yield finding("duplicate-name", question, message)
        repeated = [pattern for pattern, count in Counter(question.patterns).items() if count > 1]
        if repeated:
            message = f"it lists {in_prose(quoted(repeated))} twice"
            yield finding("repeated-pattern", question, message)
        texts = dict(zip(globs(question, None), question.patterns, strict=True))
        yield from _never_matching(interpretation, asked, texts)
        yield from _wrong_fields(interpretation, asked, texts)
        yield from _dialect_differences(question)
    yield from _unusable_by_hhed([asked.written for asked in interpretation.asked])


def _never_matching(
    interpretation: Interpretation, asked: InterpretedQuestion, texts: dict[str, str]
) -> Iterator[Finding]:
    """`texts` holds the question's patterns as written, by their globs."""
    question = asked.written
    unplaced = [text for glob, text in texts.items() if not interpretation.placements(glob)]
    if unplaced:
        patterns = in_prose(quoted(unplaced), most=3)
        message = f"{patterns} cannot match any label in {interpretation.layout.source}"
        yield finding("never-matches", question, message)
    if not texts:
        yield finding("never-matches", question, "it has no pattern")
    elif question.numeric and not asked.form:
        yield finding("never-matches", question, r"it has no number, such as `(\d+)`")


def _wrong_fields(
    interpretation: Interpretation, asked: InterpretedQuestion, texts: dict[str, str]
) -> Iterator[Finding]:
    """The first pattern that matches in another field; or else each tool that makes one do so."""
    if not asked.fields:
        return
    question = asked.written
    layout = interpretation.layout
    target = in_prose([layout.names[field] for field in asked.fields])
    for glob, text in texts.items():
        if stray := interpretation.stray_match(glob, asked.fields):
            field, value = stray
            matches_target = asked.fields in map(fields_of, interpretation.placements(glob))
            verb = "also matches" if matches_target else "matches"
            matched = f"the phone `{value}`" if field in layout.offsets else f"`{value}`"
            message = (
                f"`{text}` is meant for {target}, but {verb} {matched} in {layout.names[field]}"
            )
            yield finding("wrong-field", question, message)
            return
    if not question.numeric:
        return
    # The tools take the first number that fits, and differ in where a pattern is anchored.
    for dialect in REGEX_DIALECTS:
        if stray := interpretation.stray_match(globs(question, dialect)[0], asked.fields):
            field, _ = stray
            message = (
                f"{dialect} reads the first match of `{question.patterns[0]}`: "
                f"{layout.names[field]}, and not {target}"
            )
            yield finding("wrong-field", question, message)


def _dialect_differences(question: WrittenQuestion) -> Iterator[Finding]:
    intended = globs(question, None)
    merlin = globs(question, "merlin")
    spaced = [glob for glob in merlin if " " in glob or "\t" in glob]
    if spaced:
        message = (
            f"Merlin and nnmnkwii keep the spaces around commas, so {len(spaced)} of its "
            f"{len(merlin)} patterns never match there"
        )
        yield finding("stray-space", question, message)
    elif any(re.fullmatch(r"(['\"]).+\1", raw.strip()) for raw in question.raw):
        yield finding("dialect", question, "Merlin and nnmnkwii take its quotes for text")
    elif not question.numeric and merlin != intended:
        message = (
            f"its name holds `LL-`, so Merlin and nnmnkwii read it as `{glob_text(merlin[0])}`, "
            "at the start of the label"
        )
        yield finding("dialect", question, message)
    if any(ANY in glob for glob in intended):
        message = "nnmnkwii reads `?` as a question mark, and never matches it"
        yield finding("dialect", question, message)
    if question.numeric:
        nnmnkwii = globs(question, "nnmnkwii")
        if has_capture(nnmnkwii[0]) and not has_capture(merlin[0]):
            message = "nnmnkwii can read this kind of number, but Merlin cannot"
            yield finding("dialect", question, message)


def _unusable_by_hhed(questions: Sequence[WrittenQuestion]) -> Iterator[Finding]:
    """A file for Merlin has many such questions, so only the first of each kind is reported."""
    starless = [
        question
        for question in questions
        if not question.numeric and any("*" not in pattern for pattern in question.patterns)
    ]
    if starless:
        message = "HHEd takes a pattern without `*` for a whole label, and the others for any part"
        yield finding("dialect", starless[0], f"{message} ({counted(len(starless), 'question')})")
    numeric = [question for question in questions if question.numeric]
    if numeric:
        message = f"HHEd has no `CQS` ({counted(len(numeric), 'question')})"
        yield finding("dialect", numeric[0], message)
