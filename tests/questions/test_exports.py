"""The exports, read by the real consumers where they can be had."""

import json
import random
import re
import subprocess
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import product

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import sylkdsl
from sylkdsl.questions.automaton import FieldValues
from sylkdsl.questions.patterns import PatternClash, Patterns
from sylkdsl.spec.alphabet import Sound
from tests.conftest import ROOT

AWKWARD = r"""
feature SMALL_Lip
phone 2 no ~ ? "r\" "{" ax-h h# a A aa "," "'a" t' a.b "*" @ x_B "#1" <eps> SIL ( "=" aU2Dh
phone ɪ [+SMALL_Lip]
silence sil pau
class C_Liquid = {a A}
class WDBNDRY_B = {no ~}
constituent v = any | /a A/
label one = "{C}"
label tri = "{L}-{C}+{R}"
label full = "{LL}^{L}-{C}+{R}={RR}@{ALL}_{n}/A:{m}_{vowel}-{kind}+{k}-{last}" {
  ALL = number
  n = number
  m = number
  k = number
  last = number
  vowel = v
  kind = one_of(content, "L-H%")
}
questions one for one { ask C about features, classes, phones }
questions tri for tri { ask L, C, R about features, classes, phones }
questions full for full {
  ask LL, L, C, R, RR about classes, phones
  ask ALL, n, m, k, last up to 11
  ask ALL, n, m, k, last as a number
  ask vowel, kind about values
  between = (L: C_Liquid, R: {2 no})
  early = (C: C_Liquid, R: any, n: {1 2})
}
"""
SPECS = {
    "english": lambda: (sylkdsl.load("english"), None),
    "arpabet": lambda: (sylkdsl.load("english"), "arpabet"),
    "awkward": lambda: (sylkdsl.check_text(AWKWARD).require(), None),
    "mandarin": lambda: (sylkdsl.load(ROOT / "examples/mandarin-sketch.sylk"), "numbered"),
    "abcd": lambda: (sylkdsl.load("abcd"), None),
}


class Built:
    def __init__(self, name, folder):
        self.spec, alphabet = SPECS[name]()
        self.alphabet = self.spec.alphabet(alphabet)
        self.folder = folder
        self.files = sylkdsl.compile_to(self.spec, folder, alphabet).files
        self.labels = {
            label: Sound(phone, marks)
            for phone in self.spec.inventory.sounds
            for label, marks in self.alphabet.marked_forms(
                phone, self.spec.prosodies_of.get(phone, ())
            ).items()
        }

    def renamed(self, path):
        return dict(line.split() for line in self.files.get(path, "").splitlines())

    def contexts(self, tool, questions, count=150):
        """Random labels, as text and as the model sees them."""
        draw = random.Random(0)
        renamed = self.renamed(f"{tool}/{questions.name}.renamed.txt")
        for _ in range(count):
            texts = {}
            context = {}
            for field in questions.label.fields:
                if field.kind == "phone":
                    text = draw.choice(list(self.labels))
                    context[field.name] = self.labels[text]
                elif field.kind == "number":
                    context[field.name] = draw.randrange(14)
                    texts[field.name] = str(context[field.name])
                    continue
                else:
                    context[field.name] = draw.choice(field.values)
                    text = context[field.name].replace(" ", ".")
                texts[field.name] = renamed.get(text, text)
            yield questions.label.written(texts), context

    def written(self, questions):
        """The questions that this alphabet can put."""
        return [q for q in questions.questions if self.alphabet.affixes or not q.conditions[0].mark]


@pytest.fixture(scope="module", params=SPECS)
def built(request, tmp_path_factory):
    return Built(request.param, tmp_path_factory.mktemp(request.param))


def hhed_questions(text):
    return [
        (name, [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^,]+)', patterns)])
        for name, patterns in re.findall(r'^QS "([^"]+)" \{(.*)\}$', text, re.MULTILINE)
    ]


def test_nnmnkwii_answers_as_the_model_does(built, peer_job):
    labels = {}
    expected = {}
    for name, questions in built.spec.question_sets.items():
        hed = str(built.folder / f"merlin/{name}.hed")
        contexts = list(built.contexts("merlin", questions))
        labels[hed] = [label for label, _ in contexts]
        expected[hed] = [
            [
                [question.answer(context) for question in built.written(questions)],
                [context[field] for field in questions.numeric],
            ]
            for _, context in contexts
        ]
    assert peer_job("nnmnkwii_answers", labels) == expected


@pytest.mark.parametrize("tool", ["htk", "hts"])
def test_whole_name_matching_answers_as_the_model_does(built, tool):
    for name, questions in built.spec.question_sets.items():
        parts = {}
        for title, patterns in hhed_questions(built.files[f"{tool}/{name}.hed"]):
            parts.setdefault(re.sub(r"_part\d+$", "", title), []).extend(patterns)
        for label, context in built.contexts(tool, questions, 25):
            found = [any(fnmatchcase(label, p) for p in patterns) for patterns in parts.values()]
            assert found == [question.answer(context) for question in built.written(questions)]


@pytest.mark.parametrize(("tool", "most"), [("htk", 1020), ("hts", 2044)])
def test_hheds_limits_are_kept(built, tool, most):
    for name in built.spec.question_sets:
        text = built.files[f"{tool}/{name}.hed"]
        questions = hhed_questions(text)
        assert len({title for title, _ in questions}) == len(questions) == text.count("QS ")
        assert len({frozenset(patterns) for _, patterns in questions}) == len(questions)
        for _, patterns in questions:
            stored = ",".join(f'"{pattern}"' for pattern in patterns).encode()
            assert sum(4 if byte > 126 else 1 for byte in stored) < most
            assert not re.search(r"[?\\]", "".join(patterns))
        leaves = re.findall(r'^TB \d+ "(\S+)"', text, re.MULTILINE)
        assert len(set(leaves)) == len(leaves)
        assert all(re.fullmatch(r"[A-Z]\w{1,18}_", leaf, re.ASCII) for leaf in leaves)
        assert "QS " not in text[text.find("\nTB ") :]


def test_kaldi_compiles_the_questions_and_builds_a_model(built, program):
    def kaldi(*words):
        done = subprocess.run(
            [program(words[0]), *words[1:]],
            cwd=built.folder / "kaldi",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert "WARNING" not in done.stderr
        return done.stdout

    compiled = kaldi("compile-questions", "--binary=false", "topo", "questions.int", "-")
    first_key = compiled.split("<Key> 0")[1].split("<Refine")[0]
    written = built.files["kaldi/questions.int"].splitlines()
    assert sorted(ids.strip() for ids in re.findall(r"\[(.*?)\]", first_key)) == sorted(written)
    kaldi("gmm-init-mono", "--shared-phones=sets.int", "topo", "2", "mono.mdl", "mono.tree")
    assert f"number of phones {len(built.labels)}" in kaldi("gmm-info", "mono.mdl")


def test_kaldis_files_agree_with_each_other_and_with_the_model(built):
    ids = dict(line.split()[::-1] for line in built.files["kaldi/phones.txt"].splitlines())
    assert ids.pop("0") == "<eps>"
    assert not any(re.search("^#|^<eps>$|_[BEIS]$", label) for label in ids.values())
    back = {new: old for old, new in built.renamed("kaldi/renamed.txt").items()}
    assert sorted(back.get(label, label) for label in ids.values()) == sorted(built.labels)
    roots = [
        line.removeprefix("shared split ") for line in built.files["kaldi/roots.int"].splitlines()
    ]
    assert sorted(" ".join(roots).split()) == sorted(ids)
    sets = [
        [ids[n] for n in line.split()] for line in built.files["kaldi/questions.int"].splitlines()
    ]
    by_name = built.files["kaldi/extra_questions.txt"].splitlines()
    assert [" ".join(labels) for labels in sets] == by_name
    for questions in built.spec.question_sets.values():
        phone_fields = {field.name for field in questions.label.fields if field.kind == "phone"}
        for first, *more in (question.conditions for question in built.written(questions)):
            if first.field in phone_fields and not more:
                wanted = {label for label, sound in built.labels.items() if first.holds(sound)}
                assert wanted in [{back.get(label, label) for label in labels} for labels in sets]


def test_sphinx_names_ask_the_sides_that_were_meant(built):
    rows = [line.split() for line in built.files["sphinx/linguistic_questions"].splitlines()]
    assert [row for row in rows if len(row) < 2] == [[f"WDBNDRY_{end}"] for end in "BEIS"]
    assert len({row[0] for row in rows}) == len(rows)
    assert not any("_L" in row[0] or "_R" in row[0] for row in rows)
    assert {phone for row in rows for phone in row[1:]} <= set(built.files["sphinx/phones"].split())


def test_a_sphinx_question_on_one_side_says_so():
    text = 'phone a b\nlabel l = "{L}-{C}+{R}"\n'
    text += "questions q for l {\nask L about phones\nask R about /a/\n}"
    files = sylkdsl.build(sylkdsl.check_text(text).require()).files
    assert files["sphinx/linguistic_questions"].splitlines()[4:] == ["a a", "b_L b"]


def test_mfa_groups_are_roots_whose_phones_stay_text(built):
    groups = yaml.safe_load(built.files["mfa/phone_groups.yaml"])
    spoken = [x for x, sound in built.labels.items() if sound.phone in built.spec.inventory.phones]
    assert sorted(phone for group in groups for phone in group) == sorted(spoken)
    assert all(len({built.labels[phone].phone for phone in group}) == 1 for group in groups)


def test_mfas_own_english_groups_come_out(english, data):
    theirs = yaml.safe_load((data / "questions/mfa/english_arpa.yaml").read_text())
    ours = yaml.safe_load(sylkdsl.build(english, "arpabet").files["mfa/phone_groups.yaml"])
    assert sorted(group[1:] or group for group in ours) == sorted(map(sorted, theirs))


def test_every_label_of_an_alphabet_answers_for_its_phone(english):
    assert (
        'QS "L-ah" {ah-*,ax-*,axU2Dh-*}' in sylkdsl.build(english, "timit").files["hts/biphone.hed"]
    )


def test_a_group_shares_a_root():
    files = sylkdsl.build(sylkdsl.check_text("phone t tʰ m\ngroup {t tʰ}").require()).files
    assert files["kaldi/roots.txt"] == "shared split m\nshared split t tʰ\n"


def test_the_order_of_lines_changes_no_byte():
    blocks = re.split(r"\n(?=[a-z])", AWKWARD)
    forward, backward = (sylkdsl.check_text("\n".join(b)).require() for b in (blocks, blocks[::-1]))
    assert sylkdsl.build(forward) == sylkdsl.build(backward)


def test_a_build_clears_only_what_an_earlier_one_left(english, tmp_path):
    sylkdsl.compile_to(english, tmp_path / "out")
    (tmp_path / "out/htk/mine.hed").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    entry = {"version": 2, "name": "../outside", "kind": "build"}
    with (tmp_path / "out/.sylk-files.jsonl").open("a") as ledger:
        print(json.dumps(entry | {"sha256": sha256(b"mine").hexdigest()}), file=ledger)
    files = sylkdsl.compile_to(sylkdsl.load("abcd"), tmp_path / "out").files
    left = {p.relative_to(tmp_path / "out").as_posix() for p in tmp_path.rglob("out/*/*")}
    assert left == files.keys() - {"network.json"} | {"htk/mine.hed"}
    assert (tmp_path / "outside").exists()


@given(
    st.lists(st.sampled_from(["-", "+", "/A:", "--"]), min_size=1, max_size=4),
    st.lists(
        st.sets(st.sampled_from(["A", "B", "AA", "-A", "A+B"]), min_size=1, max_size=3), min_size=5
    ),
)
def test_a_proved_pattern_matches_only_its_own_field(delimiters, sets):
    fields = {f"f{n}": FieldValues(sorted(sets[n])) for n in range(len(delimiters) + 1)}
    patterns = Patterns(["", *delimiters, ""], fields)
    choices = [field.words for field in fields.values()]
    labels = {
        values: "".join(map(str.__add__, values, [*delimiters, ""], strict=False))
        for values in product(*choices)
    }
    for at, value in ((at, value) for at, words in enumerate(choices) for value in words):
        try:
            pattern = patterns.matching((at,), (value,))
        except PatternClash:
            assert not all(word.isalpha() for words in choices for word in words)
            continue
        assert all(fnmatchcase(text, pattern) == (v[at] == value) for v, text in labels.items())


def test_a_clash_is_refused_by_name():
    spec = sylkdsl.check_text("""phone a
        label l = "{m}-{n}" { m = one_of(a, "a-b")
                              n = one_of("b-c", c) }
        questions q for l { ask m about values }""").require()
    with pytest.raises(sylkdsl.SylkError, match=r"label `l`, for htk: .* `a` in `m` alone"):
        sylkdsl.build(spec)
