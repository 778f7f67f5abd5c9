"""Synthesise the demo's corpus. Needs Flite's `flite` and `t2p` on the path.

python examples/make_demo_corpus.py sylkdsl/demo
"""

import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

VOICES = "awb", "kal16", "rms", "slt"
HELD_OUT = "Five green frogs sat on a cold stone"
SENTENCES = """\
The boy found a green frog under the old bridge
She sells fresh bread and sweet plums on Fridays
A cold wind shook the thin birch by our house
Five geese flew south before the first snow
Please join us for soup when the moon is high
The judge bought a huge jar of beige paint
Good cooks choose their knives with great care
My young cat sat on the warm stone and yawned
Those voices sound loud in such a small room
He pushed the heavy cart through thick brown mud
We measured each vowel twice and wrote it down
Strong tea keeps the night watch wide awake
Put the red toy boat back on the top shelf
Three nurses walked home along the noisy road
You should never leave a goat near the roses
The queen dropped her gold ring in the stream
Dark clouds gather over the far hills at noon
A shy child gave the old man six ripe pears
They fixed the cracked wheel with a bit of glue
Bring me a clean spoon and a cup of milk""".splitlines()


def run(*words: object) -> list[str]:
    return subprocess.check_output(list(map(str, words)), text=True).split()


def speak(sentence: str, voice: str, path: Path) -> list[str]:
    """Write the sound, and give its lines for an MLF, in ARPAbet."""
    with TemporaryDirectory() as folder:
        wave = Path(folder, "sound.wav")
        ends = [e.split(":") for e in run("flite", "-voice", voice, "-psdur", sentence, wave)]
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, *soundfile.read(wave))
    starts = ["0", *(end for _, end in ends)]
    spoken = ((a, b, phone) for a, (phone, b) in zip(starts, ends, strict=False) if phone != "pau")
    rows = [f'"*/{path.stem}.lab"']
    for word in sentence.split():
        cited = run("t2p", word)[1:-1]
        for at, (start, end, phone) in enumerate(islice(spoken, len(cited))):
            stress = "1" if cited[at][-1] == "1" and phone != "ax" else "0"
            label = phone.replace("ax", "ah").upper() + stress * (phone[0] in "aeiou")
            times = (round(float(time) * 1e7) for time in (start, end))
            rows.append(" ".join([*map(str, times), label, *[word] * (at == 0)]))
    assert next(spoken, None) is None
    return [*rows, "."]


def main(folder: Path) -> None:
    corpus, rows = folder / "synthetic", ["#!MLF!#"]
    for voice in VOICES:
        for number, sentence in enumerate(SENTENCES, 1):
            rows += speak(sentence, voice, corpus / voice / f"{voice}-{number:02}.ogg")
    (corpus / "labels.mlf").write_text("\n".join([*rows, ""]))
    speak(HELD_OUT, "rms", folder / "frogs.ogg")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
