"""A small, correct file of each kind that is read, and the commands that read it."""

import io
import struct
from typing import NamedTuple

import numpy as np
import soundfile

from tests.conftest import ROOT

STORED = ROOT / "tests/releases/small"


class Sample(NamedTuple):
    content: bytes
    commands: list[str]


def _whole(number):
    return struct.pack("<bi", 4, number)


def _record(left, centre, total):
    pairs = b"".join(map(_whole, (-1, 0, 0, left, 1, centre, 2, 1)))
    numbers = struct.pack("<bdbd", 8, 2, 8, 0.01) + b"DM " + _whole(2) + _whole(1)
    sums = struct.pack("<2d", total, total**2 / 2 + 2)
    return b"EV " + _whole(4) + pairs + b"TGCL " + numbers + sums


def _sound(form):
    samples = soundfile.read(ROOT / "sylkdsl/demo/frogs.ogg", 12_000)[0]
    soundfile.write(stream := io.BytesIO(), samples, 16_000, format=form)
    return stream.getvalue()


def _frames():
    np.save(stream := io.BytesIO(), np.arange(6.0)[:, None])
    return stream.getvalue()


def _htk_model(name, mean):
    state = f"<STATE> 2\n<MEAN> 1\n {mean}\n<VARIANCE> 1\n 1.0\n<GCONST> 1.8\n"
    return f'~h "{name}"\n<BEGINHMM>\n<NUMSTATES> 3\n{state}~t "T"\n<ENDHMM>\n'


LABELS = ["syllabify toy {} -o out.TextGrid --overwrite", "labels toy {} -o labels --overwrite"]
EXPORTS = [f"tree export out --to {to} -o to/{to} --overwrite" for to in ("htk", "table", "kaldi")]
GROWING = "--min-gain 0 -o out --overwrite"
KALDI = [f"tree build treeacc --questions questions.int --roots roots.int {GROWING}", *EXPORTS]
HTK = [f"tree build hmmdefs stats --questions tree.hed {GROWING}", *EXPORTS]
IMPORT = "import {} -o out.sylk --overwrite"
QUESTIONS = [
    "questions audit full.hed --labels full.lab",
    *(f"questions match full.hed full.lab --dialect {d} -o out.npy" for d in ("hts", "nnmnkwii")),
    "import full.hed --labels full.lab -o out.sylk --overwrite",
]
COLUMNS = "--label vowel --speaker who"
ALIGN = "tree align trees-v1.zip frames.npy pat --lexicon pat.dict"
SPEECH = "speech-model-v1.sylkmodel"
GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n3\n'
    '"IntervalTier"\n"words"\n0\n1\n2\n0\n0.2\n""\n0.2\n1\n"tea"\n'
    '"IntervalTier"\n"phones"\n0\n1\n3\n0\n0.2\n"sil"\n0.2\n0.5\n"t"\n0.5\n1\n"iː"\n'
    '"TextTier"\n"nuclei"\n0\n1\n1\n0.7\n""\n'
)
TEXTS = {
    "words.dict": (
        ";;; two words\nsinging 0.9 s ɪ ŋ ɪ ŋ\nplea(2)\tp l iː # a comment\n",
        ["syllabify toy {}", "coverage toy {} --json", "new {} -o out.sylk --overwrite"],
    ),
    "a.TextGrid": (GRID, [*LABELS, "tree accumulate toy {} --outcomes 1 -o out --overwrite"]),
    "timit.phn": ("0 1600 sil\n1600 4000 k\n4000 8000 iː\n", LABELS),
    "timit.wrd": ("1600 8000 key\n", ["coverage toy timit.phn"]),
    "htk.lab": ('0 1000000 sil\n1000000 2500000 sil-k+ɪ -31.5 KI\n2500000 5000000 "ɪ"\n', LABELS),
    "festival.lab": ("separator ;\n#\n0.1 121 sil\n0.25 121 k\n0.5 121 ɪ\n", LABELS),
    "all.mlf": ('#!MLF!#\n"*/u.lab"\n0 1000000 k\n1000000 2500000 \\311\\252\n.\n', LABELS),
    "all.ctm": ("v 1 0.25 0.25 ɪ_E\nv 1 0 0.1 sil\nv 1 0.1 0.15 k_B\n", LABELS),
    "vowels.csv": (
        'who,vowel,f1,f2\ns,i,300,2300\ns,"a",NA,1500.5\nt,u,380,1400\n',
        [f"{verb} model-v1.sylkmodel {{}} {COLUMNS} --json" for verb in ("classify", "evaluate")],
    ),
    "evidence.jsonl": (
        '{"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}\n{"ma3": {"AC": 1}}\n',
        ["reason abcd {} --trace", "reason abcd {} --likelihoods --rule dempster --json"],
    ),
    "full.hed": (
        'QS "L-Stop" {p-*,t-*}\nQS "C-a" {*-a+*}\nQS "Pos<=2" {*@1/*,*@2/*}\n'
        'CQS "Size" {/A:(\\d+)}\n',
        QUESTIONS,
    ),
    "full.lab": ("0 5 p-a+t@1/A:3\n5 9 t-a+p@2/A:12\n9 20 a-p+a@3/A:1\n", QUESTIONS),
    "linguistic_questions": ("WDBNDRY_B\nSTOP p t\nNASAL_L m n\n", [IMPORT]),
    "groups.yaml": ("- [p, t]\n- ['no', 2]\n", [IMPORT]),
    "features.csv": ("ipa,syl,voi\np,-,-\nb,-,+\na,+,0\n", [IMPORT]),
    "phones.txt": ("<eps> 0\na 1\np 2\n#0 3\n", KALDI),
    "questions.int": ("1\n1 2\n", KALDI),
    "roots.int": ("shared split 1\nnot-shared not-split 2\n", KALDI),
    "text.treeacc": (
        "BTS 3 EV 4 -1 0 0 0 1 1 2 2 T GCL 2 0.01 [ 0 \n 2 ] EV 4 -1 0 0 1 1 1 2 2 F "
        "EV 4 -1 0 0 2 1 1 2 2 T GCL 2 0.01 [ 20 \n 202 ]",
        ["tree stats {}", f"tree build {{}} --ask clustered {GROWING}", *EXPORTS],
    ),
    "text.qst": (
        "<Questions> <Key> 0 <QuestionsForKey> 2 [ 1 ]\n[ 2 ]\n<RefineClustersOptions> 0 2 "
        "</RefineClustersOptions> </QuestionsForKey> </Questions> ",
        [f"tree build treeacc --questions {{}} {GROWING}", *EXPORTS],
    ),
    "hmmdefs": (
        '~o <VECSIZE> 1 <MFCC>\n~t "T"\n<TRANSP> 3\n0 1 0\n0 .5 .5\n0 0 0\n'
        + _htk_model("p-a+t", 0.0)
        + _htk_model("t-a+t", 9.0),
        HTK,
    ),
    "stats": (' 1 "p-a+t" 3 10.0\n 2 "t-a+t" 3 10.0\n', HTK),
    "tree.hed": ('RO 100 stats\nQS "L_p" { "p-*" }\n', HTK),
    "pat.dict": ("pat a a\n", [ALIGN]),
    ".sylk-files.json": ((STORED / "files-v1.json").read_text(), ["compile abcd -o . --overwrite"]),
}
BINARIES = {
    "treeacc": (b"\0BBTS " + _whole(2) + _record(1, 1, 0) + _record(2, 1, 20), KALDI),
    "binary.qst": (
        b"\0B<Questions> <Key> %b<QuestionsForKey> %b\4\1\0\0\0\2\0\0\0</Questions> "
        % (_whole(0), _whole(1)),
        TEXTS["text.qst"][1],
    ),
    "frames.npy": (_frames(), [ALIGN]),
    **{
        f"{form}.{form}": (_sound(form), [f"classify {SPEECH} {{}} --to textgrid"])
        for form in ("wav", "flac", "ogg")
    },
}
ARCHIVES = {
    "model-v1.sylkmodel": [
        f"evaluate {{}} vowels.csv {COLUMNS} --all",
        f"explain {{}} vowels.csv {COLUMNS} --schedule",
    ],
    "table-v2.sylkmodel": [f"evaluate {{}} vowels.csv {COLUMNS} --all"],
    "speech-v2.sylkmodel": ["classify {} wav.wav --to csv"],
    SPEECH: ["classify {} wav.wav --dependence determinant", "atlas toy --model {}"],
    "statistics-v1.zip": ["tree stats {}", f"tree build {{}} --ask clustered {GROWING}", *EXPORTS],
    "trees-v1.zip": [
        *(f"tree {verb} {{}}" for verb in ("questions", "rules", "draw")),
        "tree lookup {} p-a",
        "tree score {} statistics-v1.zip",
        ALIGN,
        *(each.replace("export out", "export {}") for each in EXPORTS),
    ],
}
SAMPLES = {
    **{name: Sample(text.encode(), commands) for name, (text, commands) in TEXTS.items()},
    **{name: Sample(*each) for name, each in BINARIES.items()},
    **{name: Sample((STORED / name).read_bytes(), each) for name, each in ARCHIVES.items()},
}
