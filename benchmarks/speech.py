"""Classifying speech, beside scikit-learn's MLP. Needs ../shared/data."""

import os
import re
import shutil
import warnings
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import ROOT, SHARED, seconds, table

import sylkdsl
from sylkdsl.classifier.corpus_examples import CorpusExamples
from sylkdsl.corpus.recordings import find_recordings, read_references
from sylkdsl.support.cache import Cache

TRAIN, DEV = SHARED / "data/english/train", SHARED / "data/english/dev"
PLANES = "onset", "peak", "coda"
GIVENS = "segments", "nuclei"


def errors(each) -> list[str]:
    return [" / ".join(f"{error:.1%}" for error in each), f"{np.mean(each):.1%}"]


def examples(model, folder: Path, processes=None):
    """Members, and for each starting point every measurement that the model's tests get."""
    found = find_recordings(folder)
    spec = sylkdsl.load(model.texts)
    recordings, _ = read_references(spec, found, sylkdsl.DataOptions())
    corpus = CorpusExamples(spec, recordings, Cache(), sylkdsl.DataOptions())
    measured = corpus.measure(model.first_pass, GIVENS, np.ones(len(corpus.members), bool)).items()
    return corpus.members, {
        g: np.dstack([p.values for n, p in m.items() if n in (processes or m)]) for g, m in measured
    }


def flat_mlp(model, train: Path, stopped: bool, augmented: bool = False) -> list[str]:
    (members, values), (truth, unseen) = examples(model, train), examples(model, DEV)
    row = []
    for given in GIVENS:
        copies, wrong = values[given][: None if augmented else 1], []
        for column in map([*model.network.planes].index, PLANES):
            mlp = MLPClassifier((256,), early_stopping=stopped, random_state=0)
            # Its early stopping needs two of each class.
            usable = np.bincount(members[:, column])[members[:, column]] > 1
            fitted = make_pipeline(StandardScaler(), mlp).fit(
                np.vstack(copies[:, usable]), np.tile(members[usable, column], len(copies))
            )
            wrong.append(1 - fitted.score(unseen[given][0], truth[:, column]))
        row += errors(wrong)
    return row


def network(model) -> list[str]:
    reports = [sylkdsl.evaluate(sylkdsl.Classifier(model, given), DEV) for given in GIVENS]
    return [cell for report in reports for cell in errors([report["error"][p] for p in PLANES])]


def five_minutes(folder: Path) -> Path:
    """The first recording of each speaker in turn."""
    total = 0.0
    for _, paths in groupby(sorted(TRAIN.rglob("*.ogg")), lambda path: path.parent):
        path = next(paths)
        if (total := total + soundfile.info(path).duration) > 300:
            break
        (folder / path.parent.name).mkdir(parents=True)
        for each in path.parent.glob(f"{path.stem}.*"):
            shutil.copy(each, folder / path.parent.name)
    return folder


def accuracy(model, folder: Path) -> None:
    gaussian = folder / "gaussian.sylk"
    in_context = [f"remove test {plane}_in_context" for plane in PLANES]
    gaussian.write_text(
        "\n".join(["extend english", "remove tests net under syllable", *in_context])
    )
    tied = folder / "tied.sylk"
    families = re.findall("^tests under.*", (ROOT / "specs/english/tests.sylk").read_text(), re.M)
    replaced = [f"replace {family} with classifier: tied" for family in families]
    tied.write_text("\n".join([gaussian.read_text(), *replaced]))
    small = five_minutes(folder / "small")
    little = sylkdsl.train("english", small).model
    rows = [
        ["`english`", *network(model)],
        ["flat MLP", *flat_mlp(model, TRAIN, stopped=False)],
        ["flat MLP, stopped early", *flat_mlp(model, TRAIN, stopped=True)],
        ["the same, on our varied copies too", *flat_mlp(model, TRAIN, True, augmented=True)],
        ["Gaussian tests alone", *network(sylkdsl.train(gaussian, TRAIN).model)],
        ["Gaussian tests alone, tied", *network(sylkdsl.train(tied, TRAIN).model)],
        ["`english`, 5 minutes", *network(little)],
        ["flat MLP, 5 minutes", *flat_mlp(little, small, stopped=False)],
        ["Gaussian tests alone, 5 minutes", *network(sylkdsl.train(gaussian, small).model)],
    ]
    table("Errors", ["classifier", "given segments", "mean", "given nuclei", "mean"], rows)


def trust(model) -> None:
    methods = {
        **{f"given {given}": {"given": given} for given in (*GIVENS, "audio")},
        "segments, scheduled": {"given": "segments", "schedule": sylkdsl.Schedule()},
        "nuclei, scheduled": {"given": "nuclei", "schedule": sylkdsl.Schedule()},
        "segments, determinant": {"given": "segments", "weighing": "determinant"},
        "segments, independent": {"given": "segments", "weighing": "independent"},
    }
    rows = []
    for title, method in methods.items():
        report = sylkdsl.evaluate(sylkdsl.Classifier(model, **method), DEV)
        error, right, single = np.mean(
            [
                (report["error"][p], *map(report["backed_off"][p].get, ("right", "single_member")))
                for p in PLANES
            ],
            axis=0,
        )
        sizes = " / ".join(f"{report['backed_off'][p]['median_members']:g}" for p in PLANES)
        shares = f"{error:.1%}", f"{report['phone_error_rate']:.1%}", f"{report['cost']:.0%}"
        calibration = f"{report['calibration_error']:.3f}"
        rows.append([title, *shares, calibration, f"{right:.1%}", f"{single:.0%}", sizes])
        if "nuclei" in report:
            print(f"\nNucleus F1 from bare audio: {report['nuclei']['f1']:.3f}")
    header = "mean error", "phone errors", "cost", "calibration", "right", "one member", "median"
    table("Calibration and back-off", ["method", *header], rows)


def main() -> None:
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SYLK_CACHE"] = str(folder / "cache")
        training = partial(sylkdsl.train, "english", TRAIN)
        first, again = seconds(training, training, rounds=1)
        print(f"Training: {first:.0f} s; from the cache, {again:.0f} s")
        model = sylkdsl.load_model("english")
        trust(model)
        accuracy(model, folder)
    columns = sylkdsl.DataOptions(label="vowel", speaker="speaker")
    report = sylkdsl.cross_validate("vowels", SHARED / "data/vowels/h95.csv", 10, options=columns)
    print(f"\nHillenbrand's vowels, in 10 folds: {1 - report['error']['vowel']:.1%} right")


if __name__ == "__main__":
    main()
