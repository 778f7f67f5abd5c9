import json
import random
import re
from pathlib import Path

import pytest

import sylkdsl
from sylkdsl.questions.audit.layout import known_layouts
from sylkdsl.questions.question_file import read_questions
from tests.questions.test_match import SAMPLES


def mandarin_labels(hed):
    draw, layout = random.Random(0), next(each for each in known_layouts() if "MTTS" in each.source)
    phones = sorted(set(re.findall(r"\*-([a-z]+\d?)\+", hed.read_text("utf-8"))))
    choices = [
        phones if at in layout.offsets else "anv" if form == "text" else [*"12345", "12", "xx"]
        for at, form in enumerate(layout.forms)
    ]
    rows = (
        "".join(map(str.__add__, layout.delimiters, [*map(draw.choice, choices), ""], strict=False))
        for _ in range(3000)
    )
    Path("mandarin.lab").write_text("\n".join(rows))
    return "mandarin.lab"


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(("hed", "labels"), SAMPLES)
def test_a_round_trip_gives_the_same_answers(sylk, data, hed, labels, sampled):
    hed = data / "questions" / hed
    labels = (
        mandarin_labels(hed) if "mandarin" in hed.name else data / "questions" / labels / "labels"
    )
    shown = sylk("import", hed, "-o", "a.sylk", "--json", *["--labels", labels] * sampled).stdout
    excused = {
        f["line"]
        for f in json.loads(shown)["findings"]
        if f["code"] in ("wrong-field", "never-matches", "stray-space")
    }
    assert "qst001.hed" not in hed.name or Path("a.sylk").stat().st_size <= hed.stat().st_size / 5
    sylk("compile", "a.sylk")
    columns = {
        each.tobytes() for each in sylkdsl.match("build/merlin/context.hed", labels).matrix.T
    }
    # Only Merlin reads `?` as meant, and only nnmnkwii reads every kind of number.
    merlin, nnmnkwii = (
        sylkdsl.match(hed, labels, each).matrix.T for each in ("merlin", "nnmnkwii")
    )
    questions = sorted(read_questions(hed), key=lambda each: each.numeric)
    assert [
        question.name
        for question, *both in zip(questions, merlin, nnmnkwii, strict=True)
        if question.line not in excused and both[question.numeric].tobytes() not in columns
    ] == []


def test_sphinx_sides_and_mfa_groups_come_back(sylk, data):
    sylk("import", data / "questions/sphinx/linguistic_questions", "-o", "sphinx.sylk")
    sylk("compile", "sphinx.sylk")

    def asked(path):
        rows = [line.split() for line in Path(path).read_text().splitlines()]
        return {
            (side, *sorted(set(p)))
            for name, *p in rows
            for side in "LR"
            if p and f"_{'LR'[side == 'L']}" not in name
        }

    assert asked("build/sphinx/linguistic_questions") == asked(
        data / "questions/sphinx/linguistic_questions"
    )
    Path("g.yaml").write_text("stops: [no, 2, '~']\nother:\n  - on\n")
    sylk("import", "g.yaml", "-o", "g.sylk")
    assert sylkdsl.load("g.sylk").groups == (frozenset({"no", "2", "~"}),)


@pytest.mark.parametrize(
    "table",
    [
        "ipa,syl,voi,long\np,-,-,-\nb,-,+,-\na,+,0,-\n",
        "Features\r\n\tsyl\tvoi\r\np\t-\t-\r\nb\t-\t+\r\na\t+\t0\r\n",
        'InventoryID,LanguageName,Phoneme,Marginal,syl,voi\n1,X,p,NA,-,-\n1,X,b,NA,-,"+,-"\n1,X,a,NA,+,0\n2,Y,t,NA,-,-\n',
    ],
)
def test_feature_tables(sylk, table):
    Path("t.csv").write_text(table)
    chosen = []
    if "InventoryID" in table:
        assert "2 inventories" in sylk("import", "t.csv", "-o", "t.sylk", status=1).stderr
        chosen = ["--inventory", "x"]
    sylk("import", "t.csv", "-o", "t.sylk", *chosen)
    assert (
        Path("t.sylk")
        .read_text()
        .endswith("phone p [-syl -voi]\nphone b [-syl +voi]\nphone a [+syl]\n")
    )
