import re
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sylkdsl
from sylkdsl.questions.dialects import WrittenQuestion, globs, regex
from sylkdsl.questions.matcher import QuestionMatcher

SAMPLES = [
    ("merlin/questions-radio_dnn_416.hed", "hts"),
    ("hts/questions_qst001.hed", "hts"),
    ("japanese/qst1.hed", "japanese"),
    ("nnsvs/jp_qst001_nnsvs.hed", "nnsvs"),
    ("merlin/questions-mandarin.hed", "hts"),
]
LABELS = st.lists(
    st.builds(
        str.format,
        st.sampled_from(["{}-{}+{}", "{}-{}-{}", "-{}+{}{}"]),
        *[st.sampled_from(["a", "aa", "1", "12", "é", "a12345678b"])] * 3,
    ),
    min_size=30,
    max_size=60,
)


@pytest.mark.parametrize(("hed", "labels"), SAMPLES)
def test_the_matrix_is_nnmnkwiis(data, peer_job, hed, labels):
    hed = data / "questions" / hed
    folder = data / "questions" / labels / "labels"
    answers = sylkdsl.match(hed, folder, "nnmnkwii")
    matrices = peer_job("nnmnkwii_features", hed, *answers.rows)
    for rows, theirs in zip(answers.rows.values(), matrices, strict=True):
        assert np.array_equal(answers.matrix[rows], theirs)


@given(LABELS, st.lists(st.text("*?-+a1é", min_size=1, max_size=6), min_size=8, max_size=8))
def test_hts_matches_whole_names_byte_by_byte(labels, patterns):
    questions = [WrittenQuestion("q", (pattern,), 1) for pattern in patterns]
    found = QuestionMatcher(questions, "hts").match(labels)
    assert found.tolist() == [
        [fnmatchcase(x.encode(), p.encode()) for p in patterns] for x in labels
    ]


@given(
    LABELS,
    st.lists(
        st.tuples(st.text("*-+a", max_size=3), st.text("*-+a", max_size=3)), min_size=5, max_size=5
    ),
    st.sampled_from(["merlin", "nnmnkwii"]),
)
def test_a_number_is_the_first_that_a_search_finds(labels, sides, dialect):
    questions = [
        WrittenQuestion("n", (rf"{before}(\d+){after}",), 1, True) for before, after in sides
    ]
    searches = [re.compile(regex(globs(question, dialect)[0])).search for question in questions]
    expected = [[float((search(label) or (0, -1))[1]) for search in searches] for label in labels]
    assert (
        QuestionMatcher(questions, dialect).match(labels).tolist() == np.float32(expected).tolist()
    )


@pytest.mark.parametrize(
    ("line", "answers"),
    [
        ('QS "a" {-t+}', (0, 1, 1)),
        ('QS "a" {*/A:1?_*}', (1, 1, 0)),
        ('QS "a" {*-d+*, *-t+*}', (1, 0, 0)),
        ('QS "a" {"*-t+*"}', (1, 0, 0)),
        ('QS "LL-l" {l^}', (0, 0, 0)),
        ('QS "first-l" {l^}', (0, 1, 1)),
        (r'CQS "n" {+(\d+)}', (None, 7, 3)),
        (r'CQS "n" {=([-\d]+)/}', (None, -1, -50)),
    ],
)
def test_where_the_dialects_differ(sylk, line, answers):
    Path("q.hed").write_text(line)
    Path("a.lab").write_text("sil^aa-t+ih=n/A:12_0/J:5+3-2+7")
    for dialect, answer in zip(("hts", "merlin", "nnmnkwii"), answers, strict=True):
        sylk("questions", "match", "q.hed", "a.lab", "--dialect", dialect, "-o", "a.npy")
        row = [] if answer is None else [answer]
        assert np.load("a.npy").tolist() == [row]


def test_states_and_folders(sylk):
    Path("q.hed").write_text('QS "b" {*-b}')
    Path("labels").mkdir()
    rows = [f"0 5 a-{phone}[{state}]\r\n" for phone in "bbc" for state in (2, 3)]
    Path("labels/one.lab").write_text("".join(rows), "utf-16")
    sylk("questions", "match", "q.hed", "labels", "-o", "out")
    assert np.load("out/one.npy")[:, 0].tolist() == [1, 1, 0]
    by_state = sylkdsl.match("q.hed", "labels", level="state")
    assert by_state.matrix[:, 0].tolist() == [1, 1, 1, 1, 0, 0]
