"""Measuring a model against labels, or a spec by cross-validation. `tally.py` does the counting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.ensemble import Weighing
from sylkdsl.classifier.model import Given, Model, trained_given
from sylkdsl.classifier.model_file import ModelSource
from sylkdsl.classifier.table_data import SPEAKER_COLUMN, TableData
from sylkdsl.classifier.tally import Evaluation, Tally
from sylkdsl.classifier.train import Trainer, is_table, speaker_folds
from sylkdsl.compiler.loader import SpecSource
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import find_recordings, read_references
from sylkdsl.evidence.scheduler import Schedule
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.messages import advice


def evaluate(
    classifier: Classifier | ModelSource, data: str | Path, options: DataOptions = DEFAULTS
) -> Evaluation:
    """Classifies labelled recordings or a labelled table, and reports as `sylk evaluate --json`.

    A model that is not yet a classifier is given the segments. Raises SylkError if the data has no
    labelled syllable.
    """
    if not isinstance(classifier, Classifier):
        classifier = Classifier(classifier, "segments", alphabet=options.alphabet)
    tally = Tally()
    if classifier.reads_tables:
        table = classifier.read_table(Path(data), options)
        members, coverage = table.members(options.alphabet)
        tally.add(classifier, classifier.classify_rows(table, np.arange(len(members))), members)
    else:
        found = find_recordings(Path(data), options)
        recordings, coverage = read_references(classifier.model.spec, found, options)
        tally.add(classifier, classifier.classify_recordings(recordings, options))
    coverage.note_failures(options.note)
    return tally.report()


def cross_validate(
    spec: SpecSource,
    data: str | Path,
    folds: int,
    given: Given = "segments",
    options: DataOptions = DEFAULTS,
    *,
    weighing: Weighing = "fitted",
    schedule: Schedule | None = None,
) -> Evaluation:
    """For each fold, trains on the other speakers and classifies the fold's. One report covers all.

    A corpus with one speaker is divided by recording. Raises SylkError if there are fewer speakers
    than folds, or fewer than two folds.
    """
    require_choice("what is given", given, get_args(Given))
    require_choice("the weighing", weighing, get_args(Weighing))
    trainer = Trainer(spec, options)
    make_classifier = partial(
        Classifier, given=given, alphabet=options.alphabet, weighing=weighing, schedule=schedule
    )
    path = Path(data)
    if is_table(path):
        return _cross_validate_table(trainer, make_classifier, path, folds, options)
    return _cross_validate_corpus(trainer, make_classifier, path, folds, given, options)


def _cross_validate_table(
    trainer: Trainer,
    make_classifier: Callable[[Model], Classifier],
    path: Path,
    folds: int,
    options: DataOptions,
) -> Evaluation:
    table = TableData(trainer.spec, path, options)
    members, coverage = table.members(options.alphabet)
    _require_speakers(table.speakers, folds, advice(t"{SPEAKER_COLUMN} names them"))
    coverage.note_failures(options.note)

    tally = Tally()
    for held in speaker_folds(table.speakers, folds):
        classifier = make_classifier(trainer.on_table(table, members, np.flatnonzero(~held)))
        tally.add(classifier, classifier.classify_rows(table, np.flatnonzero(held)), members)
    return tally.report()


def _cross_validate_corpus(
    trainer: Trainer,
    make_classifier: Callable[[Model], Classifier],
    path: Path,
    folds: int,
    given: Given,
    options: DataOptions,
) -> Evaluation:
    recordings, coverage = read_references(trainer.spec, find_recordings(path, options), options)
    speakers = [recording.speaker for recording in recordings]
    if len(set(speakers)) == 1:
        options.note("there is one speaker's folder, so recordings are left out in turn")
        speakers = [str(recording.name) for recording in recordings]
    _require_speakers(speakers, folds, "each has a folder")
    coverage.note_failures(options.note)

    tally = Tally()
    for held in speaker_folds(speakers, folds):
        training = [recordings[number] for number in np.flatnonzero(~held)]
        testing = [recordings[number] for number in np.flatnonzero(held)]
        classifier = make_classifier(trainer.on_corpus(training, [trained_given(given)]))
        tally.add(classifier, classifier.classify_recordings(testing, options))
    return tally.report()


def _require_speakers(speakers: list[str], folds: int, hint: str) -> None:
    count = len(set(speakers))
    if not 2 <= folds <= count:
        raise SylkError(
            advice(t"{folds} folds need as many speakers, and there are {count} ({hint})")
        )
