"""One reader serves every command: times, tiers, channels, states and quoting."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sylkdsl
from sylkdsl.corpus import textgrid, trigraphs
from tests.conftest import CASES
from tests.helpers.speech import FROGS

LABELS = CASES / "labels"
SEAT = [(0, 0.2, "sil"), (0.2, 0.35, "S"), (0.35, 1.2, "IY1")]


def tiers_of(text):
    grid = textgrid.parse(text, "output")
    return {tier.name: [item for item in tier.items if item.text] for tier in grid.tiers}


def texts(intervals):
    return [interval.text for interval in intervals]


def syllables_in(path):
    return texts(tiers_of(Path(path).read_text("utf-8"))["syllables"])


def write_grid(path, **tiers):
    """Each tier is its labels, of which `-` lasts 0.1 s more than the one before."""
    made = []
    for name, labels in tiers.items():
        items = []
        for at, label in enumerate(labels.split()):
            if label == "-":
                items[-1] = items[-1]._replace(end=(at + 1) / 10)
            else:
                items.append(textgrid.Interval(at / 10, (at + 1) / 10, label))
        made.append(textgrid.Tier(name, 0, items[-1].end, items))
    Path(path).write_text(textgrid.dumps(textgrid.TextGrid(0, made[0].end, made)), "utf-8")


def write_seat(name, per_second, rate=None, seconds=1.2):
    rows = [f"{round(a * per_second)} {round(b * per_second)} {label}\n" for a, b, label in SEAT]
    Path(name).write_text("".join(rows))
    if rate:
        noise = np.random.default_rng(0).normal(0, 0.1, round(rate * seconds))
        soundfile.write(Path(name).with_suffix(".wav"), noise, rate)


def test_a_label_of_no_length_is_left_out(sylk, peer_job):
    done = sylk("syllabify", "english", LABELS / "zero_length.mlf", "-o", "u.TextGrid")
    assert "labels of no length" in done.stderr
    phones = peer_job("praat_tiers", "u.TextGrid")[0][1]
    assert [text for _, _, text in phones] == ["DH", "AH0", "K", "AE1", "T"]
    sylk("labels", "english", LABELS / "zero_length.mlf", "-o", "out")
    assert "AH0-K+AE1" in Path("out/u.lab").read_text()


@pytest.mark.parametrize(
    ("text", "phones", "words"),
    [
        ((LABELS / "states.lab").read_text(), "sil AY1 sil", None),
        ((LABELS / "hvite_states.lab").read_text(), "K AE1", "CAT"),
        ((LABELS / "word_internal.lab").read_text(), "K AE1 T", "CAT"),
        ("0 1e6 AY1[2]\n1e6 2e6 AY1[3]\n2e6 25e5 AY1[2]\n25e5 3e6 AY1[3]", "AY1 AY1", None),
        ("0 1e6 AY1[2] -1 AY1 -3 I\n1e6 2e6 AY1[4] -1\n2e6 3e6 AY1[2] -1", "AY1", "I"),
        ("0 1e6 EY1_s2 -1 EY1 -3 8\n1e6 3e6 EY1_s3 -1", "EY1", "8"),
        ("0 1e6 AY1[2]\n1e6 2e6 AY1[3]\n2e6 3e6 sp", "AY1 sp", None),
        ('0 1e6 AE1+T "at it"\n1e6 3e6 AE1-T', "AE1 T", "at it"),
    ],
)
def test_states_and_contexts_give_their_phones(sylk, text, phones, words):
    Path("u.lab").write_text(text)
    tiers = tiers_of(sylk("syllabify", "english", "u.lab").stdout)
    assert texts(tiers["phones"]) == phones.split()
    assert tiers["phones"][-1].end == 0.3
    assert texts(tiers.get("words", [])) == ([words] if words else [])


def test_a_phone_with_a_hyphen_is_no_biphone(sylk):
    Path("u.lab").write_text("0 1e6 ax\n1e6 2e6 ax-h\n2e6 3e6 t\n")
    assert texts(tiers_of(sylk("syllabify", "english", "u.lab").stdout)["phones"])[1] == "ax-h"


def test_the_channels_of_a_ctm_are_kept_apart(sylk):
    sylk("syllabify", "english", LABELS / "two_channels.ctm", "-o", "out")
    assert [syllables_in(f"out/sw1-{side}.TextGrid") for side in "AB"] == [["AY1 S"], ["OW1"]]


def test_each_channel_of_a_ctm_goes_with_its_own_sound(sylk):
    def times(source, *flags):
        done = sylk("classify", "english", source, "--given", "segments", "--json", *flags)
        return [json.loads(line)["time"] for line in done.stdout.splitlines()]

    shutil.copy(LABELS / "two_channels.ctm", ".")
    samples = soundfile.read(FROGS)[0]
    soundfile.write("sw1.wav", np.column_stack([samples, samples]), 16_000)
    soundfile.write("sw1_B.wav", samples, 16_000)
    refusal = sylk("classify", "english", "sw1.wav", "--given", "segments", status=1).stderr
    assert "--channel" in refusal
    assert times("sw1.wav", "--channel", 1) == [0.05]
    assert times("sw1.wav", "--channel", 2) == times("sw1_B.wav") == [0.25]


@pytest.mark.parametrize(
    "text",
    [
        (LABELS / "escapes.mlf").read_text(),
        "#!MLF!#\n'*/in.lab'\n0 1000000 'r\\134' \\'em\n1000000 2000000 \\141\n.\n",
        '#!MLF!#\n"*/in.lab"\n0 1000000 r\\ \'em\n1000000 2000000 "a"\n.\n',
    ],
)
def test_htks_quotes_and_escapes(sylk, text):
    Path("my.sylk").write_text("phone r\\ a\nconstituent peak = any")
    Path("all.mlf").write_text(text)
    tiers = tiers_of(sylk("syllabify", "my.sylk", "all.mlf").stdout)
    assert (texts(tiers["phones"]), texts(tiers["words"])) == (["r\\", "a"], ["'em"])


def test_htks_escapes_in_models_and_questions(sylk):
    state = "<BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> 1 {} <VARIANCE> 1 1 <TRANSP> 3 " + "0 " * 9
    Path("models").write_text(
        f"~h \"r\\\\-a\" {state.format(0)} <ENDHMM> ~h '\\312\\203-a' {state.format(9)} <ENDHMM>"
    )
    Path("stats").write_text('1 "r\\\\-a" 3 50.0\n2 "\\312\\203-a" 3 50.0\n')
    Path("q.hed").write_text("QS 'sh' { \"\\312\\203-*\" }\n")
    Path("u.lab").write_text('"\\312\\203-a"\nr\\\\-a\n')
    sylk("tree", "build", "models", "stats", "--questions", "q.hed", "-o", "trees")
    assert sylkdsl.load_trees("trees").schema.phones[1:] == ("a", "r\\", "ʃ")
    assert sylkdsl.match("q.hed", "u.lab", "hts").matrix.tolist() == [[1], [0]]


def test_the_folders_of_an_mlf_tell_speakers_apart(sylk):
    sylk("syllabify", "english", LABELS / "two_speakers.mlf", "-o", "out")
    assert [syllables_in(f"out/spk{n}/sa1.TextGrid") for n in (1, 2)] == [["AY1"], ["OW1"]]
    for speaker in "spk2", "spk3":
        Path("corpus", speaker).mkdir(parents=True)
        shutil.copy(FROGS, f"corpus/{speaker}/sa1.ogg")
    Path("corpus/spk1").mkdir()
    shutil.copy(FROGS, "corpus/spk1/sa2.ogg")
    shutil.copy(LABELS / "two_speakers.mlf", "corpus")
    notes = []
    statistics = sylkdsl.accumulate(
        "english", "corpus", None, sylkdsl.DataOptions(note=notes.append)
    )
    centres = {statistics.schema.phones[at] for at in statistics.contexts[:, 2]}
    assert centres == {"OW1", "sil"}
    assert "1 utterance left out for lack of a recording" in notes[0]
    assert "2 recordings left out for lack of labels" in notes[1]


def test_decimal_points_do_not_make_seconds(sylk):
    done = sylk("syllabify", "english", LABELS / "float_times.lab")
    assert tiers_of(done.stdout)["phones"][-1].end == 1.2


@pytest.mark.parametrize(
    ("name", "per_second", "rate", "remark"),
    [
        ("u.lab", 16_000, 16_000, "read as samples"),
        ("u.lab", 96_000, 96_000, "read as samples"),
        ("u.lab", 1_000, 44_100, "read as milliseconds"),
        ("u.lab", 10_000_000, 8_000, ""),
        ("u.phn", 44_100, 44_100, ""),
        ("u.phn", 8_000, 8_000, ""),
        ("u.phn", 16_000, 22_050, "read as at 16 kHz"),
    ],
)
def test_every_command_sets_times_against_the_recording(sylk, name, per_second, rate, remark):
    write_seat(name, per_second, rate)
    marked = sylk("syllabify", "english", name)
    assert tiers_of(marked.stdout)["phones"] == SEAT
    assert remark in marked.stderr
    sylk("labels", "english", ".", "-o", "out")
    assert Path("out/u.lab").read_text().splitlines()[-1].startswith("3500000 12000000 ")
    heard = sylk("classify", "english", "u.wav", "--given", "segments", "--json")
    assert json.loads(heard.stdout)["spans"]["peak"] == [0.35, 1.2]


def test_times_that_fit_no_unit_are_refused(sylk):
    write_seat("alone.lab", 16_000)
    assert (
        "put the recording beside it" in sylk("coverage", "english", "alone.lab", status=1).stderr
    )
    write_seat("frames.lab", 100, 16_000)
    assert "no other unit fits" in sylk("coverage", "english", "frames.lab", status=1).stderr
    write_seat("part.lab", 96_000, 96_000, seconds=9)
    assert "no other unit fits" in sylk("coverage", "english", "part.lab", status=1).stderr
    write_seat("alone.phn", 16_000)
    assert "taken to be at 16 kHz" in sylk("coverage", "english", "alone.phn").stderr


@pytest.mark.parametrize(
    ("name", "first"), [("elan.TextGrid", "M IH1 S"), ("webmaus.TextGrid", "m ɪ s")]
)
def test_the_tiers_of_elan_and_webmaus(sylk, name, first):
    done = sylk("syllabify", "english", LABELS / name)
    assert texts(tiers_of(done.stdout)["syllables"])[0] == first
    assert "note" not in done.stderr


def test_a_word_tier_is_found_by_its_boundaries(sylk):
    def syllabify(*flags, status=0, **tiers):
        write_grid("a.TextGrid", phones="M IH1 S T EY1 K", **tiers)
        return sylk("syllabify", "english", "a.TextGrid", *flags, status=status)

    words = "miss - - take - -"
    done = syllabify(orthography=words, gloss=words, onset="M IH1 S - - K", syllables="a - b - - -")
    assert texts(tiers_of(done.stdout)["syllables_2"]) == ["M IH1 S", "T EY1 K"]
    assert "`orthography` taken for the word tier" in done.stderr
    assert "no word tier, so syllables may cross words" in syllabify().stderr
    two = {"orthography": words, "phrase": "all - - - - -"}
    assert "2 `orthography` and 3 `phrase`" in syllabify(status=1, **two).stderr
    without = syllabify("--word-tier", "none", **two)
    assert texts(tiers_of(without.stdout)["syllables"]) == ["M IH1", "S T EY1 K"]


def test_praats_trigraphs_are_ipa(sylk):
    done = sylk("syllabify", "english", LABELS / "trigraphs.TextGrid")
    assert texts(tiers_of(done.stdout)["syllables"])[:3] == ["ʃ ɪ p", "θ ɪ ŋ", "b ɛ t"]
    write_grid("a.TextGrid", phones=r"t\li\sh \'1\as\:f")
    assert texts(tiers_of(sylk("syllabify", "english", "a.TextGrid").stdout)["syllables"]) == [
        "t͡ʃ ˈɑː"
    ]


def test_a_spec_may_keep_a_trigraph_as_a_label(sylk):
    Path("my.sylk").write_text(r"phone \sh" + "\nconstituent peak = any")
    write_grid("a.TextGrid", phones=r"\sh")
    assert "1 of 1" in sylk("coverage", "my.sylk", "a.TextGrid").stdout


def test_every_trigraph_is_praats(peer_job):
    converted = peer_job("praat_unicode", " ".join(trigraphs.SYMBOLS))
    assert converted.split(" ") == [*trigraphs.SYMBOLS.values()]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            (LABELS / "wrong_count.TextGrid").read_bytes(),
            "a.TextGrid:24: this is not a whole TextGrid: in the tier `words`, it has more than "
            "the 2 intervals that its size says",
        ),
        (
            (LABELS / "elan.TextGrid").read_bytes().replace(b"size = 6", b"size = 7"),
            "in the tier `words@A`, it has only 6 of the 7 intervals",
        ),
        ((LABELS / "binary.TextGrid").read_bytes(), "binary files. In Praat, use Save > Save as"),
    ],
    ids=["too many", "too few", "binary"],
)
def test_a_faulty_textgrid_names_its_cause(sylk, content, cause):
    Path("a.TextGrid").write_bytes(content)
    assert cause in sylk("coverage", "english", "a.TextGrid", status=1).stderr


def test_an_unknown_label_has_its_own_time(sylk):
    Path("my.sylk").write_text("phone k s a\nsilence sil\nconstituent peak = any")
    refusal = sylk("syllabify", "my.sylk", LABELS / "open_jtalk.lab", status=1).stderr
    assert [row.rpartition(" at ")[2] for row in refusal.splitlines()[-3:-1]] == ["0.5 s", "0.7 s"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.TextGrid", '"ooTextFile" "TextGrid" 0 3 <exists> 1 "IntervalTier" "phones" 0 3 2 0 2 "S" 1 3 "IY1"'),  # noqa: E501
        ("u.lab", "0 20000000 S\n10000000 30000000 IY1\n"),
        ("u.phn", "0 32000 S\n16000 48000 IY1\n"),
        ("u.ctm", "u 1 0 2 S\nu 1 1 2 IY1\n"),
    ],
)  # fmt: skip
def test_an_overlap_is_refused_in_every_format(sylk, name, text):
    Path(name).write_text(text)
    assert "`S` and `IY1` overlap at 1 s" in sylk("syllabify", "english", name, status=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_are_followed_without_looping(sylk):
    for folder in "corpus/first", "elsewhere":
        Path(folder).mkdir(parents=True)
        shutil.copy(LABELS / "elan.TextGrid", folder)
    Path("corpus/second").symlink_to("../elsewhere")
    Path("corpus/again").symlink_to("first")
    Path("corpus/first/up").symlink_to("../..")
    Path("elsewhere/back").symlink_to("../corpus")
    Path("corpus/gone").symlink_to("nowhere")
    done = sylk("syllabify", "english", "corpus", "-o", "out")
    assert sorted(path.parent.name for path in Path("out").rglob("*.TextGrid")) == [
        "first",
        "second",
    ]
    assert "4 links left out" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
@pytest.mark.parametrize("name", [b"caf\xe9", "ʃɪp".encode()])
def test_any_name_of_a_file_is_read(tmp_path, name):
    stem = tmp_path / "corpus" / os.fsdecode(name)
    stem.parent.mkdir()
    shutil.copy(FROGS, f"{stem}.ogg")
    shutil.copy(LABELS / "elan.TextGrid", f"{stem}.TextGrid")
    for line in (
        "syllabify english corpus -o grids",
        "classify english corpus --given segments -o all.json",
        "classify english corpus --to slf -o lattices",
    ):
        command = [sys.executable, "-m", "sylkdsl", *line.split()]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}, check=True)
    assert (tmp_path / "grids" / f"{stem.name}.TextGrid").is_file()
    first = json.loads((tmp_path / "all.json").read_text("utf-8").splitlines()[0])
    assert first["file"] == f"corpus/{stem.name}.ogg"


def test_names_match_however_their_accents_are_composed(sylk):
    shutil.copy(FROGS, "cafe\u0301.ogg")
    shutil.copy(LABELS / "elan.TextGrid", "caf\u00e9.TextGrid")
    assert json.loads(sylk("evaluate", "english", ".", "--json").stdout)["syllables"] == 5


def test_what_is_left_out_of_a_corpus_is_said(sylk):
    shutil.copy(FROGS, "a.ogg")
    shutil.copy(LABELS / "elan.TextGrid", "a.TextGrid")
    Path("a.lab").write_text("miss take an apple")
    Path("b.m4a").write_text("")
    notes = sylk("evaluate", "english", ".").stderr
    assert "a second set of labels, which is left out: a.lab" in notes
    assert "to be saved as WAV or FLAC first: b.m4a" in notes
