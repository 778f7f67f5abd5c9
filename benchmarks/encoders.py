"""Encoders as a process, beside flat logistic regression and transformers. Needs ../shared/data."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from speech import DEV, GIVENS, PLANES, TRAIN, errors, examples
from timing import ROOT, seconds, table
from transformers import AutoFeatureExtractor, AutoModel

import sylkdsl
from sylkdsl.acoustics.audio import read_sound
from sylkdsl.acoustics.encoders import encode, find_checkpoint
from sylkdsl.acoustics.front_end import CURRENT
from sylkdsl.corpus.recordings import find_recordings
from sylkdsl.support.parallel import CORES, in_parallel

BUNDLED = '"facebook/wav2vec2-base-960h", layer: 7'
WHISPER = '"openai/whisper-tiny", layer: 4'


def flat_logistic(model) -> list[str]:
    (members, values), (truth, unseen) = (examples(model, f, ["encoded"]) for f in (TRAIN, DEV))
    row = []
    for given in GIVENS:
        wrong = []
        for column in map([*model.network.planes].index, PLANES):
            flat = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=60))
            flat.fit(values[given][0], members[:, column])
            wrong.append(1 - flat.score(unseen[given][0], truth[:, column]))
        row += errors(wrong)
    return [*row, "", ""]


def network(model) -> list[str]:
    reports = [sylkdsl.evaluate(sylkdsl.Classifier(model, g), DEV) for g in (*GIVENS, "audio")]
    return [
        *(cell for report in reports[:2] for cell in errors([report["error"][p] for p in PLANES])),
        f"{reports[2]['phone_error_rate']:.1%}",
        f"{max(report['calibration_error'] for report in reports):.3f}",
    ]


def speed(encoder) -> None:
    sounds = [read_sound(r.path, 0, r.header.seconds) for r in find_recordings(DEV)[::14]]
    checkpoint = find_checkpoint(encoder.name)
    whole = AutoModel.from_pretrained(encoder.name)
    extractor = AutoFeatureExtractor.from_pretrained(encoder.name)

    @torch.inference_mode()
    def theirs() -> None:
        torch.set_num_threads(CORES)
        for sound in sounds:
            whole(**extractor(sound, sampling_rate=16_000, return_tensors="pt"))

    def ours() -> None:
        list(in_parallel(lambda sound: encode(sound, encoder, checkpoint, CURRENT), sounds))

    encode(sounds[0][:400], encoder, checkpoint, CURRENT)
    peer, own = seconds(theirs, ours, rounds=1)
    row = [f"{sum(map(len, sounds)) / 16_000:.0f}", f"{peer:.1f}", f"{own:.1f} ({peer / own:.1f}×)"]
    table("Seconds", ["of sound", "transformers", "ours"], [row])


def trained(encoder: str):
    with TemporaryDirectory() as name:
        text = (ROOT / "specs/english-encoder.sylk").read_text("utf-8")
        (spec := Path(name, "spec.sylk")).write_text(text.replace(BUNDLED, encoder), "utf-8")
        return sylkdsl.train(spec, TRAIN).model


def main() -> None:
    warnings.simplefilter("ignore")
    model = trained(BUNDLED)
    rows = [
        ["`english-encoder`", *network(model)],
        ["flat logistic regression", *flat_logistic(model)],
        ["with `whisper-tiny`", *network(trained(WHISPER))],
    ]
    header = "given segments", "mean", "given nuclei", "mean", "phone errors", "calibration"
    table("Errors", ["classifier", *header], rows)
    speed(model.spec.encoder)


if __name__ == "__main__":
    main()
