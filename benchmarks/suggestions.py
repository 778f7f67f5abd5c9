"""What `suggest` wins back from a damaged English. Needs ../shared/data."""

import re
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve
from timing import SHARED, table

import sylkdsl

TRAIN, DEV = SHARED / "data/english/train", SHARED / "data/english/dev"
SPECS = Path(__file__).parents[1] / "specs"
QUIET = sylkdsl.DataOptions(note=lambda _: None)
PLANTED = [
    ("phone m [nasal", "phone m [stop"),
    ("phone z [fricative alveolar", "phone z [fricative labial"),
    ("phone u  [vowel +voice high", "phone u  [vowel +voice low"),
    ("phone k [stop velar    -voice]", "phone k [stop velar +voice]"),
    ("class rhotics    = {ɹ ɝ}", "class rhotics = {ɹ ɝ s}"),
]


def copy_of_english(folder: Path, change) -> Path:
    shutil.copytree(SPECS, folder, dirs_exist_ok=True)
    for path in (folder / "english").iterdir():
        path.write_text(change(path.read_text("utf-8")), "utf-8")
    return folder / "english.sylk"


def one_level(text: str) -> str:
    """The coda keeps only `presence`, which the rhyme needs."""
    text = re.sub(r"refine coda(\.closed by \w+ \{[^}]*\}|\.closed by .*| by member)", "", text)
    return re.sub(r"rare coda\.(double|longer).*", "", text)


def coda_error(model) -> float:
    return sylkdsl.evaluate(sylkdsl.Classifier(model, "segments"), DEV, QUIET)["error"]["coda"]


def main() -> None:
    bundled = sylkdsl.load_model("english")
    with TemporaryDirectory() as name:
        spec = copy_of_english(Path(name), one_level)
        cut, start = sylkdsl.train(spec, TRAIN, QUIET).model, time.perf_counter()
        advice = sylkdsl.suggest(cut, TRAIN, QUIET)
        print(f"{advice.patch}\nin {time.perf_counter() - start:.0f} s", flush=True)
        advice.apply(spec)
        errors = [*map(coda_error, (bundled, cut, sylkdsl.train(spec, TRAIN, QUIET).model))]
        won = (errors[1] - errors[2]) / (errors[1] - errors[0])
        header = ["english", "cut down", "with the edits", "won back"]
        table("Coda errors", header, [[*(f"{each:.1%}" for each in errors), f"{won:.0%}"]])
    table("Planted phones", ["fault", "named, by gain"], planted(bundled))


def planted(bundled) -> list[list[str]]:
    rows = []
    for old, new in [("", ""), *PLANTED]:
        with TemporaryDirectory() as name:
            change = lambda text, old=old, new=new: text.replace(old, new)  # noqa: E731
            (dialect := Path(name, "my.sylk")).write_text('extend "english.sylk"')
            copy_of_english(Path(name), change)
            spec = sylkdsl.load(dialect)
            advice = sylkdsl.suggest(evolve(bundled, texts=spec.texts), TRAIN, QUIET, ["phone"])
            rows.append(
                [
                    new or "none",
                    " ".join(re.search("/.+?/", each.reason)[0] for each in advice.suggestions),
                ]
            )
    return rows


if __name__ == "__main__":
    main()
