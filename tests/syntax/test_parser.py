import json

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark

import sylkdsl
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.resources import bundled_specs
from sylkdsl.syntax import tables
from sylkdsl.syntax.parser import parse
from sylkdsl.views.diagnostics import rendered
from tests.conftest import ROOT
from tests.helpers.worlds import randoms

SAMPLES = [bundled_specs()[name].read_text("utf-8") for name in ("abcd", "lmn", "toy")]
SAMPLES += [path.read_text("utf-8") for path in sorted(ROOT.glob("examples/*sketch.sylk"))]


def module(text):
    parsed, mistakes = parse(Source("spec", text))
    assert mistakes == []
    return parsed


def test_the_stored_tables_are_the_grammars():
    stored = json.loads(tables.TABLES.read_bytes())["origin"]
    assert stored["grammar"] == tables.origin()["grammar"], "run python -m sylkdsl.syntax.tables"
    assert all(
        tables.parser().parse(t, "start") == tables.build_parser().parse(t, "start")
        for t in SAMPLES[2:]
    )


def test_the_grammar_has_no_conflict(peer):
    peer("interegular")
    assert tables.build_parser(strict=True).rules


def test_spans_and_comments_are_kept():
    parsed = module('# one\nphone h# "#" # two\nclass A = {h#} # three\n  | # four\n /"#"/')
    assert [comment.text for comment in parsed.comments] == ["# one", "# two", "# three", "# four"]
    assert [s.span.position for s in parsed.statements] == [(2, 1), (3, 1)]
    assert [d.name.text for d in parsed.statements[0].declarations] == ["h#", "#"]
    assert parsed.statements[1].declarations[0].pattern.terms[1].span.text == '/"#"/'


def test_a_line_may_break_before_or_after_an_operator():
    whole = module("class A = a | b & c - d")
    assert module("class A =\n a\n\n # why\n | b &\n c\n - d\n") == whole


def test_keywords_are_names_where_no_keyword_could_stand():
    text = "feature class\nphone by at [+class]\nclass phone = any\nconstituent test = phone\n"
    spec = sylkdsl.check_text(text + "refine test by by { at = /at/, class = else }").require()
    assert [node.name for node in spec.network.planes["test"].nodes] == ["test", "at", "class"]


def assert_no_crash(text):
    checked = sylkdsl.check_text(text)
    assert (checked.spec is None) == any(d.severity == "error" for d in checked.diagnostics)
    for diagnostic in checked.diagnostics:
        assert diagnostic.code in rendered(diagnostic)
    if checked.spec:
        sylkdsl.Reasoner(checked.spec.network).reason({}).best()


@given(st.text())
def test_no_text_crashes(text):
    assert_no_crash(text)


WORDS = st.sampled_from(["a", "b", "x", "any", "else", "empty", "x.a", "first", "member", "C"])
BREAK = st.just("\n")


@settings(max_examples=15)
@given(
    from_lark(
        tables.build_parser(),
        start="start",
        explicit={
            "NAME": WORDS.map(" {} ".format),
            "PHONE": WORDS.map(" {} ".format),
            "VALUE": WORDS,
            "NEWLINE": BREAK,
            "CONTINUATION": st.just(" "),
        },
    )
)
def test_no_sentence_of_the_grammar_crashes(text):
    assert_no_crash(text)


def mutated(text, random):
    lines = [line.split(" ") for line in text.split("\n")]
    words = [word for line in lines for word in line if word]
    for _ in range(random.randint(1, 3)):
        line = random.choice(lines)
        match random.randrange(5):
            case 0:
                line.clear()
            case 1:
                lines.insert(random.randrange(len(lines)), list(line))
            case 2:
                line.insert(random.randint(0, len(line)), random.choice(words))
            case _ if line:
                line[random.randrange(len(line))] = random.choice([*words, "", "...", "empty", "0"])
    return "\n".join(" ".join(line) for line in lines)


@settings(max_examples=settings().max_examples * 4)
@given(st.sampled_from(SAMPLES), randoms)
def test_no_slip_in_a_real_spec_crashes(text, random):
    assert_no_crash(mutated(text, random))
