"""Other tools at our jobs. Each function imports its tool, and gives the job as a call."""

from pathlib import Path


def nltk():
    """Maximal onset, over the onsets that begin the lexicon's words. It checks no coda."""
    from nltk.tokenize import LegalitySyllableTokenizer

    def syllabify():
        rows = [line.split() for line in Path("words").read_text().splitlines()]
        letters = {p: chr(0x4E00 + n) for n, p in enumerate({p for r in rows for p in r[1:]})}
        phones = {letter: phone for phone, letter in letters.items()}
        words = ["".join(letters[phone] for phone in row[1:]) for row in rows]
        vowels = "".join(letter for phone, letter in letters.items() if phone[-1].isdigit())
        tokenizer = LegalitySyllableTokenizer(words, vowels)
        with Path("theirs").open("w") as file:
            for row, word in zip(rows, words, strict=True):
                parts = (" ".join(phones[c] for c in each) for each in tokenizer.tokenize(word))
                print(row[0], " . ".join(parts), file=file)

    return syllabify


def pocketsphinx():
    """In context-independent all-phone mode."""
    import pocketsphinx
    import soundfile

    phones = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    decoder = pocketsphinx.Decoder(allphone=phones, allphone_ci=True, lm=None, loglevel="ERROR")

    def recognise():
        for path in [*Path().glob("*.wav"), *Path().glob("corpus/*/*.flac")]:
            decoder.start_utt()
            decoder.process_raw(soundfile.read(path, dtype="int16")[0].tobytes(), full_utt=True)
            decoder.end_utt()
            assert decoder.hyp().hypstr

    return recognise


def nnmnkwii():
    import numpy as np
    from nnmnkwii.frontend import merlin
    from nnmnkwii.io import hts

    def match():
        questions = hts.load_question_set("a.hed")
        np.save("theirs.npy", merlin.linguistic_features(hts.load("all.lab"), *questions))

    return match
