"""Training on a table, where every expected value can be worked out."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import sylkdsl
from sylkdsl.classifier import scoring
from sylkdsl.corpus.tables import MeasurementTable
from sylkdsl.evidence.dependence import determinant_ratios
from tests.helpers.speech import COLUMNS, VOWELS, vowel_rows, write_rows

TWIN = "test twin at vowel by member using both\n"


def masses(model, path, **method):
    found = sylkdsl.Classifier(model, **method).classify(path, COLUMNS)
    return np.array([each.result.masses("vowel") for each in found])


@pytest.mark.parametrize("kind", ["gaussian", "mixture", "logistic", "mlp(16)"])
def test_each_classifier_finds_the_true_posteriors(train_vowels, tmp_path, kind):
    spec = (
        VOWELS.split("test open")[0]
        + f"test t at vowel by member using both with classifier: {kind}"
    )
    model, unseen = train_vowels(spec, vowel_rows(400)), vowel_rows(30, seed=1)
    points = np.array([row[2:] for row in unseen[1:]], float)[:, None]
    distances = ((points - [(600, 1500), (350, 2000), (380, 1400)]) / (70, 200)) ** 2
    true = np.exp(-distances.sum(axis=2) / 2)
    found = masses(model, write_rows(tmp_path / "unseen.csv", unseen))
    assert np.abs(found - true / true.sum(axis=1, keepdims=True)).mean() < 0.015


@pytest.mark.parametrize("schedule", [None, sylkdsl.Schedule(budget=0.5)])
@pytest.mark.parametrize("weighing", ["fitted", "determinant"])
def test_declaring_a_test_twice_moves_no_mass(train_vowels, tmp_path, schedule, weighing):
    once, twice = (
        masses(train_vowels(spec), tmp_path / "vowels.csv", schedule=schedule, weighing=weighing)
        for spec in (VOWELS, VOWELS + TWIN)
    )
    assert np.abs(once - twice).max() < 1e-9


def test_a_copy_under_another_process_shares_its_twins_weight(train_vowels, tmp_path):
    copy = 'process again = column("f1", "f2")\ntest copy at vowel by member using again\n'
    once, twice = (
        masses(train_vowels(s), tmp_path / "vowels.csv") for s in (VOWELS, VOWELS + copy)
    )
    assert np.abs(once - twice).max() < 0.01
    dependence = train_vowels(VOWELS + copy).ensemble.dependence
    copy_weight, _, original = dependence.weights(np.array([[1, 1], [1, 1], [1, 0]], bool))
    assert copy_weight[1] == pytest.approx(copy_weight[0] + original[0], abs=1e-3)


def test_the_determinant_ratio_is_one_less_the_squared_correlation():
    a, noise = np.random.default_rng(0).normal(size=(2, 500))
    b = a + noise
    scores = [np.column_stack([each, -each]) for each in (a, b, a)]
    ratios = determinant_ratios(scores, [np.zeros(500, int)] * 3)
    assert ratios[0, 1] == pytest.approx(1 - np.corrcoef(a, b)[0, 1] ** 2)
    assert ratios[0, 2] == pytest.approx(0, abs=1e-9)


def test_a_skipped_tests_process_is_never_measured(train_vowels):
    model = train_vowels(VOWELS.replace("both\n", "both with cost: 9\n"))
    decoder = sylkdsl.Classifier(model).decoder
    asked = []

    def measure(process, rows):
        asked.append(process)
        return np.full((len(rows), 1), 700, np.float32)

    solution = decoder.decode(measure, 4, sylkdsl.Schedule(budget=0.5))
    assert asked == ["first"]
    assert solution.evidence.tests_run(0) == ("open",)


def test_a_test_abstains_for_a_row_that_lacks_its_value(train_vowels, tmp_path):
    rows = [vowel_rows()[0], ["s0", "a", "700", "--undefined--"], ["s0", "a", "NA", ""]]
    with pytest.warns(match="gaps.csv:3"):
        found = sylkdsl.Classifier(train_vowels()).classify(write_rows(tmp_path / "gaps.csv", rows))
    partly, empty = (each.result for each in found)
    assert (partly.tests, empty.tests) == (("open",), ())
    assert partly.best(1)[0].parts == {"vowel": "a"}
    assert empty.masses("vowel") == pytest.approx([1 / 3] * 3)


def test_too_little_data_is_said_and_an_unseen_member_keeps_mass(train_vowels, tmp_path):
    notes, rows = [], [row for row in vowel_rows() if row[1] != "a"]
    model = train_vowels(rows=rows, options=evolve(COLUMNS, note=notes.append))
    assert notes == ["the test `open` abstains: it needs 3 examples in each of two classes"]
    # 80 rows, and two members seen: the spec's even prior is worth two more rows.
    assert masses(model, tmp_path / "vowels.csv")[:, 0] == pytest.approx(2 / 3 / 82, rel=0.05)


def test_labels_that_do_not_parse_are_counted(sylk):
    Path("v.sylk").write_text(VOWELS)
    write_rows(Path("v.csv"), [*vowel_rows(), ["s1", "a i", "1", "2"]])
    shown = sylk("train", "v.sylk", "v.csv", "--label", "vowel", "-o", "m").stdout
    assert "120 of 121" in shown
    assert "not one syllable  a i     v.csv:122" in shown


@pytest.mark.parametrize(
    "text",
    [
        "My vowels;;\n\nvowel;F1 ;note\na;1,5;x\ni;NA;\n",
        "\ufeffvowel\tf1\r\na\t1.5\r\ni\t--undefined--\r\n\t\r\n",
        'sep=,\n"vowel","f1"\n"a"," 1.5"\n"i",""',
    ],
)
def test_tables_as_they_are_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = MeasurementTable(tmp_path / "t.csv", ["vowel", "f1"])
    assert table.texts("vowel") == ["a", "i"]
    np.testing.assert_equal(table.numbers("f1"), [1.5, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('f1,x\n"1,500",2\n', "decimals or thousands"),
        ("f1,x\n1,5,2\n", "t.csv:2: this row has 3 cells"),
        ("f1,x\n500 Hz,2\n", "not a plain number"),
        ("f2,x\n1,2\n", "no column `f1`"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(sylkdsl.SylkError, match=cause):
        MeasurementTable(tmp_path / "t.csv", ["f1"]).numbers("f1")


def test_a_saved_model_gives_the_same_masses_without_its_spec(train_vowels, tmp_path):
    model = train_vowels()
    sylkdsl.save_model(model, tmp_path / "m")
    (tmp_path / "vowels.sylk").unlink()
    before, after = (
        masses(m, tmp_path / "vowels.csv") for m in (model, sylkdsl.load_model(tmp_path / "m"))
    )
    assert np.array_equal(before, after)


def test_a_version_1_model_opens_and_others_are_refused(tmp_path):
    sample = Path(__file__).parents[1] / "releases/small/model-v1.sylkmodel"
    table = write_rows(
        tmp_path / "t.csv", [["who", "vowel", "f1", "f2"], ["s", "i", "300", "2300"]]
    )
    assert masses(sylkdsl.load_model(sample), table)[0, 1] > 0.99
    newer = io.BytesIO()
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "sylk-model", "version": 99}))
    whole = sample.read_bytes()
    faults = {"newer sylk": newer.getvalue(), "not a zip": whole[:-99], "damaged": whole[99:]}
    for cause, content in faults.items():
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(sylkdsl.SylkError, match=cause):
            sylkdsl.load_model(tmp_path / "m")


def test_hillenbrands_vowels(sylk, data):
    flags = "--label", "vowel", "--speaker", "speaker", "--folds", 3, "--json"
    report = json.loads(sylk("evaluate", "vowels", data / "vowels/h95.csv", *flags).stdout)
    assert report["error"]["vowel"] <= 0.02


def test_a_speakers_front_vowels_alone_are_not_normalised(sylk, data):
    header, *rows = (data / "vowels/h95.csv").read_text("utf-8").splitlines()
    front = [row for row in rows if row[3:5] in ("iy", "ih", "ei", "eh", "ae")]
    Path("front.csv").write_text("\n".join([header, *front]), "utf-8")
    columns = "--label", "vowel", "--speaker", "speaker"
    sylk("train", "vowels", data / "vowels/h95.csv", *columns, "-o", "m")
    shown = sylk("evaluate", "m", "front.csv", *columns, "--json")
    assert json.loads(shown.stdout)["error"]["vowel"] < 0.1
    assert "too alike" in shown.stderr
    assert not sylk("evaluate", "m", data / "vowels/h95.csv", *columns).stderr
    assert (
        "exists"
        in sylk("classify", "m", data / "vowels/h95.csv", "-o", "front.csv", status=1).stderr
    )


def test_figures_of_merit_by_hand():
    found, truth = np.array([[0.95, 0.05], [0.65, 0.35], [0.35, 0.65]]).T, np.array([0, 0, 0])
    assert scoring.calibration_error(found, truth) == pytest.approx((0.05 + 2 * 0.15) / 3)
    assert scoring.edit_distance("kitten", "sitting") == 3
    spans = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert scoring.hits(np.array([0.5, 1.2, 1.8, 2.5, 3.5]), spans).tolist() == [-1, 0, -1, -1, 1]


def test_the_library_names_an_argument_and_not_a_flag(tmp_path):
    (tmp_path / "v.sylk").write_text(VOWELS)
    table = write_rows(tmp_path / "v.csv", vowel_rows())
    with pytest.raises(sylkdsl.SylkError, match=r"add `DataOptions\(label=COLUMN\)`"):
        sylkdsl.train(tmp_path / "v.sylk", table)
