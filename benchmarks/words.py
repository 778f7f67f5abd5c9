"""Syllabifying a lexicon beside NLTK, and TextGrids beside praatio. Needs ../shared/data."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from praatio import textgrid as praatio
from timing import SHARED, SYLK, command, seconds, table

import sylkdsl
from sylkdsl.formats import textgrid
from sylkdsl.formats.files import read_text

# NLTK's maximal onset, over the onsets that begin the lexicon's words. It checks no coda.
WITH_NLTK = """
import sys
from nltk.tokenize import LegalitySyllableTokenizer
rows = [line.split("#")[0].split() for line in open(sys.argv[1])]
letters = {p: chr(0x4E00 + n) for n, p in enumerate({p for row in rows for p in row[1:]})}
phones = {letter: p for p, letter in letters.items()}
words = ["".join(letters[p] for p in row[1:]) for row in rows]
vowels = "".join(letter for p, letter in letters.items() if p[-1].isdigit())
tokenizer = LegalitySyllableTokenizer(words, vowels)
for row, word in zip(rows, words):
    print(row[0], " . ".join(" ".join(phones[c] for c in s) for s in tokenizer.tokenize(word)))
"""


def main() -> None:
    lexicon, corpus = SHARED / "data/cmudict/cmudict.dict", SHARED / "data/english"
    grids = sorted(corpus.rglob("*.TextGrid"))
    rows = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        small = folder / "small.dict"
        small.write_text("".join(lexicon.read_text().splitlines(keepends=True)[::200]))
        pairs = {
            f"`sylk syllabify`, {title}": (
                command(SYLK, "syllabify", "english", path),
                command(sys.executable, "-c", WITH_NLTK, path),
                "NLTK",
            )
            for title, path in (("676 words", small), ("135,166 words", lexicon))
        }
        pairs[f"reading and writing {len(grids)} TextGrids"] = (
            lambda: [textgrid.dumps(textgrid.parse(read_text(path), "")) for path in grids],
            lambda: [
                praatio.openTextgrid(p, True).save(folder / "out", "long_textgrid", True)
                for p in grids
            ],
            "praatio",
        )
        for title, (ours, theirs, peer) in pairs.items():
            mine, other = seconds(ours, theirs, rounds=3)
            rows.append([title, f"{mine:.2f}", f"{peer} {other:.2f}", f"{other / mine:.1f}×"])
        english = sylkdsl.load("english")
        alone = {
            f"`sylk syllabify`, {len(grids)} TextGrids": command(
                SYLK, "syllabify", "english", corpus, "-o", folder, "--overwrite"
            ),
            "`sylkdsl.coverage`, 135,166 words": lambda: sylkdsl.coverage(english, lexicon),
        }
        rows += [
            [title, f"{seconds(job, rounds=3)[0]:.2f}", "", ""] for title, job in alone.items()
        ]
    table("Words", ["job", "s", "peer, s", "speed-up"], rows)


if __name__ == "__main__":
    main()
