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
    """Write random labels in MTTS's layout, of which there is no sample, and return their path."""
    draw = random.Random(0)
    layout = next(known for known in known_layouts() if "MTTS" in known.source)
    phones = sorted(set(re.findall(r"\*-([a-z]+\d?)\+", hed.read_text("utf-8"))))

    def random_value(field):
        if field in layout.offsets:
            return draw.choice(phones)
        if layout.forms[field] == "text":
            return draw.choice("anv")
        return draw.choice([*"12345", "12", "xx"])

    labels = []
    for _ in range(3000):
        fields = [layout.delimiters[at] + random_value(at) for at in range(len(layout.forms))]
        labels.append("".join(fields) + layout.delimiters[-1])
    Path("mandarin.lab").write_text("\n".join(labels))
    return "mandarin.lab"


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(("hed", "labels"), SAMPLES)
def test_a_round_trip_gives_the_same_answers(sylk, data, hed, labels, sampled):
    hed = data / "questions" / hed
    labels = (
        mandarin_labels(hed) if "mandarin" in hed.name else data / "questions" / labels / "labels"
    )
    flags = ["--labels", labels] if sampled else []
    shown = sylk("import", hed, "-o", "a.sylk", "--json", *flags).stdout
    faulty_lines = {
        finding["line"]
        for finding in json.loads(shown)["findings"]
        if finding["code"] in ("wrong-field", "never-matches", "stray-space")
    }
    if "qst001.hed" in hed.name:
        assert Path("a.sylk").stat().st_size <= hed.stat().st_size / 5
    sylk("compile", "a.sylk")
    exported = sylkdsl.match("build/merlin/context.hed", labels).matrix.T
    exported_columns = {column.tobytes() for column in exported}

    # Only Merlin reads `?` as meant, and only nnmnkwii reads every kind of number.
    merlin = sylkdsl.match(hed, labels, "merlin").matrix.T
    nnmnkwii = sylkdsl.match(hed, labels, "nnmnkwii").matrix.T
    questions = sorted(read_questions(hed), key=lambda question: question.numeric)
    lost = []
    for question, by_merlin, by_nnmnkwii in zip(questions, merlin, nnmnkwii, strict=True):
        column = by_nnmnkwii if question.numeric else by_merlin
        if question.line not in faulty_lines and column.tobytes() not in exported_columns:
            lost.append(question.name)
    assert lost == []


def sphinx_questions(path):
    """Each set of phones, with each side that it is asked of."""
    asked = set()
    for line in Path(path).read_text().splitlines():
        name, *phones = line.split()
        for side, other_side in ("LR", "RL"):
            if phones and f"_{other_side}" not in name:
                asked.add((side, frozenset(phones)))
    return asked


def test_sphinx_sides_come_back(sylk, data):
    original = data / "questions/sphinx/linguistic_questions"
    sylk("import", original, "-o", "sphinx.sylk")
    sylk("compile", "sphinx.sylk")
    assert sphinx_questions("build/sphinx/linguistic_questions") == sphinx_questions(original)


def test_mfa_groups_come_back(sylk):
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


def test_the_command_and_the_library_each_say_how_to_choose_an_inventory(sylk):
    Path("t.csv").write_text("InventoryID,Phoneme,voi\n1,p,-\n2,b,+\n")
    refused = sylk("import", "t.csv", "-o", "t.sylk", status=1)
    assert "Choose one with --inventory ID: 1 and 2" in refused.stderr
    with pytest.raises(sylkdsl.SylkError, match="Choose one with `inventory=`: 1 and 2"):
        sylkdsl.import_spec("t.csv")
