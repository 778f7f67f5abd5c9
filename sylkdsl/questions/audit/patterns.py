"""Faults in how questions are written: their names, and where their patterns match."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sylkdsl.questions.audit.findings import Finding, finding
from sylkdsl.questions.audit.interpretation import Asked, Interpretation, fields
from sylkdsl.questions.dialects import ANY, CAPTURES, DIALECTS, Written, globs, shown
from sylkdsl.support.wording import counted, in_prose, quoted


def audit_patterns(interpretation: Interpretation) -> Iterator[Finding]:
    firsts: dict[str, Written] = {}
    for asked in interpretation.asked:
        question = asked.written
        if (first := firsts.setdefault(question.name, question)) is not question:
            message = f"line {first.line} has the same name, at which HHEd stops"
            yield finding("duplicate-name", question, message)
        if twice := [pattern for pattern, n in Counter(question.patterns).items() if n > 1]:
            yield finding("repeated-pattern", question, f"it lists {in_prose(quoted(twice))} twice")
        yield from _placing(interpretation, asked)
        yield from _dialects(question)
    yield from _whole_file([asked.written for asked in interpretation.asked])


def _placing(interpretation: Interpretation, asked: Asked) -> Iterator[Finding]:
    question, layout = asked.written, interpretation.layout
    meant = dict(zip(globs(question, None), question.patterns, strict=True))
    if idle := [text for glob, text in meant.items() if not interpretation.readings(glob)]:
        message = f"{in_prose(quoted(idle), most=3)} cannot match any label in {layout.source}"
        yield finding("never-matches", question, message)
    if not meant or (question.numeric and not asked.form):
        what = r"no number, such as `(\d+)`" if meant else "no pattern"
        yield finding("never-matches", question, f"it has {what}")
    if not asked.home:
        return
    own = in_prose([layout.names[at] for at in asked.home])
    for glob, text in meant.items():
        if strays := interpretation.strays(glob, asked.home):
            at, value = strays[0]
            also = "also " * (asked.home in map(fields, interpretation.readings(glob)))
            what = "the phone " * (at in layout.offsets)
            stray = f"{what}`{value}` in {layout.names[at]}"
            message = f"`{text}` is meant for {own}, but {also}matches {stray}"
            yield finding("wrong-field", question, message)
            return
    # The tools take the first number that fits, and differ in where a pattern is anchored.
    for dialect in DIALECTS[1:] if question.numeric else ():
        strays = interpretation.strays(globs(question, dialect)[0], asked.home)
        if strays:
            message = f"{dialect} reads the first match of `{question.patterns[0]}`"
            yield finding(
                "wrong-field", question, f"{message}: {layout.names[strays[0][0]]}, and not {own}"
            )


def _dialects(question: Written) -> Iterator[Finding]:
    meant, merlin, nnmnkwii = (globs(question, each) for each in (None, *DIALECTS[1:]))
    if spaced := [glob for glob in merlin if " " in glob or "\t" in glob]:
        message = f"Merlin and nnmnkwii keep the spaces around commas, so {len(spaced)} of its"
        yield finding(
            "stray-space", question, f"{message} {len(merlin)} patterns never match there"
        )
    elif any(re.fullmatch(r"(['\"]).+\1", raw.strip()) for raw in question.raw):
        yield finding("dialect", question, "Merlin and nnmnkwii take its quotes for text")
    elif not question.numeric and merlin != meant:
        message = f"Merlin and nnmnkwii read it as `{shown(merlin[0])}`, at the start of the label"
        yield finding("dialect", question, f"its name holds `LL-`, so {message}")
    if any(ANY in glob for glob in meant):
        yield finding(
            "dialect", question, "nnmnkwii reads `?` as a question mark, and never matches it"
        )
    if question.numeric and CAPTURES.keys().isdisjoint(merlin[0]) > CAPTURES.keys().isdisjoint(
        nnmnkwii[0]
    ):
        yield finding(
            "dialect", question, "nnmnkwii can read this kind of number, but Merlin cannot"
        )


def _whole_file(questions: Sequence[Written]) -> Iterator[Finding]:
    binary = [each for each in questions if not each.numeric]
    if bare := [each for each in binary if any("*" not in pattern for pattern in each.patterns)]:
        message = "HHEd takes a pattern without `*` for a whole label, and the others for any part"
        yield finding("dialect", bare[0], f"{message} ({counted(len(bare), 'question')})")
    if numeric := [each for each in questions if each.numeric]:
        yield finding(
            "dialect", numeric[0], f"HHEd has no `CQS` ({counted(len(numeric), 'question')})"
        )
