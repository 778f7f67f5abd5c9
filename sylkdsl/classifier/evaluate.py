"""Measuring a model against labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import numpy as np

from sylkdsl.classifier import scoring
from sylkdsl.classifier.classify import Batch, Classifier
from sylkdsl.classifier.ensemble import Weighing
from sylkdsl.classifier.model import TABLE, Given
from sylkdsl.classifier.model_file import ModelSource
from sylkdsl.classifier.segmentation import Segmenter
from sylkdsl.classifier.table_data import TableData
from sylkdsl.classifier.train import Trainer, is_table, speaker_folds
from sylkdsl.classifier.training import distinct
from sylkdsl.compiler.loader import SpecSource
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import find_recordings, read_references
from sylkdsl.evidence.scheduler import Schedule
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError, require_choice

Evaluation = dict[str, Any]
"""What `sylk evaluate --json` prints; docs/training.md lists the keys."""

CONFIDENCE = 0.9
_BY_PLANE = "nodes", "error", "recall", "log_loss", "calibration", "backed_off", "confusions"
_TOPS = (1, 3, 5)
_CONFUSIONS = 10
_SAMPLED = 1_500
"""The most syllables on which each test is left out in turn."""


def evaluate(
    classifier: Classifier | ModelSource, data: str | Path, options: DataOptions = DEFAULTS
) -> Evaluation:
    """A model that is not yet a classifier is given the segments, as by `sylk evaluate`."""
    if not isinstance(classifier, Classifier):
        classifier = Classifier(classifier, "segments", alphabet=options.alphabet)
    tally, spec = _Tally(), classifier.model.spec
    if TABLE in classifier.model.panels:
        table = classifier.table(Path(data), options)
        members, coverage = table.members(options.alphabet)
        tally.add(classifier, classifier.of_table(table, np.arange(len(members))), members)
    else:
        recordings, coverage = read_references(spec, find_recordings(Path(data), options), options)
        tally.add(classifier, classifier.of_recordings(recordings, options))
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
    """Train on all speakers but a fold's, and evaluate on that fold's, for each fold."""
    require_choice("what is given", given, get_args(Given))
    require_choice("the weighing", weighing, get_args(Weighing))
    trainer, tally, data = Trainer(spec, options), _Tally(), Path(data)
    if tabular := is_table(data):
        table = TableData(trainer.spec, data, options)
        members, coverage = table.members(options.alphabet)
        speakers = table.speakers
    else:
        recordings, coverage = read_references(
            trainer.spec, find_recordings(data, options), options
        )
        speakers = [each.speaker for each in recordings]
    if len(set(speakers)) == 1 and not tabular:
        options.note("there is one speaker's folder, so recordings are left out in turn")
        speakers = [str(each.name) for each in recordings]
    if not 2 <= folds <= len(set(speakers)):
        how = "--speaker COLUMN names them" if tabular else "each has a folder"
        raise SylkError(
            f"{folds} folds need as many speakers, and there are {len(set(speakers))} ({how})"
        )
    coverage.note_failures(options.note)
    for held in speaker_folds(speakers, folds):
        inside, outside = np.flatnonzero(~held), np.flatnonzero(held)
        if tabular:
            model = trainer.on_table(table, members, inside)
        else:
            model = trainer.on_corpus(
                [recordings[at] for at in inside], ["segments" if given == "segments" else "nuclei"]
            )
        classifier = Classifier(
            model, given, alphabet=options.alphabet, weighing=weighing, schedule=schedule
        )
        if tabular:
            tally.add(classifier, classifier.of_table(table, outside), members)
        else:
            tally.add(
                classifier, classifier.of_recordings([recordings[at] for at in outside], options)
            )
    return tally.report()


class _Tally:
    def __init__(self) -> None:
        self._masses: dict[str, list[Floats]] = defaultdict(list)
        self._truth: list[Ints] = []
        self._counts: Counter[str] = Counter()
        self._missed: Counter[str] = Counter()
        self._tests: dict[str, list[tuple[float, ...]]] = defaultdict(list)
        self._ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._cost = 0.0

    def add(
        self, classifier: Classifier, batches: Iterable[Batch], members: Ints | None = None
    ) -> None:
        """`members` are a table's. A recording has its own."""
        self._classifier = classifier
        costs, stride, seen = classifier.judge.scheduler.costs, 1, 0
        sample: list[tuple[Floats, Bools, Ints]] = []
        for batch in batches:
            truth = self._truth_of(batch) if members is None else members[batch.rows]
            evidence, columns = batch.solution.evidence, batch.columns
            self._truth.append(truth)
            self._counts["classified"] += len(truth)
            self._cost += (costs * evidence.ran[:, columns]).sum() / max(costs.sum(), 1e-9)
            for plane in batch.engine.network.planes:
                self._masses[plane].append(batch.solution.joint.marginals[plane][:, columns])
            for row in range(-seen % stride, len(truth), stride):
                at = batch.first + row
                sample.append((evidence.masses[:, at].copy(), evidence.ran[:, at], truth[row]))
            seen += len(truth)
            while len(sample) > _SAMPLED:
                sample, stride = sample[::2], 2 * stride
        if sample:
            masses, ran, truths = map(np.array, zip(*sample, strict=True))
            self._leave_each_out(masses.T, ran.T, truths)

    def _truth_of(self, batch: Batch) -> Ints:
        """Each syllable's members, or -1 if it matches no labelled one. Counts phone errors too."""
        clip, model = batch.clip, self._classifier.model
        assert clip and clip.recording.reference
        bounds, members, _ = reference = clip.recording.reference
        placer, network = (
            Segmenter(model.network, model.nucleus, model.instruments.front_end),
            model.network,
        )
        expected = clip.owns(placer.nuclei(bounds))
        matched = scoring.hits(batch.places, placer.nucleus_spans(bounds))
        self._counts.update(
            nuclei=len(expected), detected=len(matched), hits=int((matched >= 0).sum())
        )
        missed = members[np.setdiff1d(expected, matched)]
        self._missed.update(
            dict(zip(network.planes, (missed >= 0).sum(axis=0).tolist(), strict=True))
        )
        first, last = (
            (bounds[expected[0], 0], bounds[expected[-1], -1]) if len(expected) else (0, 0)
        )
        said = [
            phone
            for start, end, phone, in_syllable in reference.sounds_in(
                min(first, clip.first), max(last, clip.last)
            )
            if phone in model.spec.inventory.phones
            and (
                first <= (start + end) / 2 < last
                if in_syllable
                else clip.first <= start < clip.last
            )
        ]
        best = batch.solution.joint.best(1)[0] if len(batch.rows) else {}
        heard = [
            phone
            for column in range(batch.first, batch.columns.stop)
            for name in network.spoken
            for phone in network.planes[name].members[best[name][column, 0]]
        ]
        self._counts.update(phones=len(said), phone_errors=scoring.edit_distance(said, heard))
        return np.vstack([members, np.full(members.shape[1], -1)])[matched]

    def _leave_each_out(self, masses: Floats, ran: Bools, truth: Ints) -> None:
        judge = self._classifier.judge
        planes = list(judge.engine.network.planes)

        def scores(ran: Bools) -> Floats:
            marginals = judge.solve(masses, ran).joint.marginals
            known = [
                (marginals[p][:, t >= 0], t[t >= 0])
                for p, t in zip(planes, truth.T, strict=True)
                if t.max() >= 0
            ]
            each = [(scoring.log_loss(m, t), (m.argmax(axis=0) != t).mean()) for m, t in known]
            return np.asarray(np.reshape(each, (-1, 2)).sum(axis=0))

        whole, dependence = scores(ran), judge.panel.dependence
        for at, test in enumerate(judge.layout.tests):
            lost = scores(ran & (np.arange(len(ran)) != at)[:, None]) - whole
            self._tests[test.name].append(
                (dependence.full[at], judge.panel.skills[at], ran[at].mean(), *lost)
            )
            for other, ratio in zip(judge.layout.tests[:at], dependence.ratios[at], strict=False):
                self._ratios[other.name, test.name].append(ratio)

    def report(self) -> Evaluation:
        if not self._missed.total() and not any((each >= 0).any() for each in self._truth):
            raise SylkError("no labelled syllable was found to evaluate")
        engine, counts = self._classifier.judge.engine, self._counts
        report: Evaluation = {"syllables": counts["classified"], **{key: {} for key in _BY_PLANE}}
        errors = []
        for (name, plane), labels in zip(
            engine.network.planes.items(), np.concatenate(self._truth).T, strict=True
        ):
            if labels.max(initial=-1) < 0:
                if self._missed[name]:
                    report["error"][name] = 1.0
                    report["recall"][name] = {str(n): 0.0 for n in _TOPS}
                continue
            masses, truth = np.hstack(self._masses[name])[:, labels >= 0], labels[labels >= 0]
            places, total = scoring.ranks(masses, truth), len(truth) + self._missed[name]
            members = engine.namers[name].members
            partition = engine.partitions(self._classifier.judge.panel.tests)[name]
            answers = partition.candidates[1][partition.answers(masses, CONFIDENCE)]
            right, sizes = answers[np.arange(len(truth)), truth], answers.sum(axis=1)
            errors.append(scoring.calibration_error(masses, truth))
            report["error"][name] = 1 - (places == 0).sum() / total
            report["recall"][name] = {str(n): (places < n).sum() / total for n in _TOPS}
            report["log_loss"][name] = scoring.log_loss(masses, truth)
            report["calibration"][name] = {
                "error": errors[-1],
                "bins": scoring.reliability_bins(masses, truth),
            }
            report["backed_off"][name] = {
                "right": right.mean(),
                "single_member": (sizes == 1).mean(),
                "whole_plane": (sizes == plane.size).mean(),
                "median_members": np.median(sizes),
            }
            report["confusions"][name] = [
                {"true": members[true], "answer": members[answer], "count": count}
                for (true, answer), count in scoring.confusions(masses, truth).most_common(
                    _CONFUSIONS
                )
            ]
            for node, (count, error) in scoring.node_errors(plane, masses, truth).items():
                report["nodes"][node] = {"syllables": count, "error": error}
        report["calibration_error"] = np.mean(errors) if errors else None
        report["phone_error_rate"] = (
            counts["phone_errors"] / counts["phones"] if counts["phones"] else None
        )
        if self._classifier.given == "audio" and counts["nuclei"]:
            report["nuclei"] = {
                "precision": counts["hits"] / max(counts["detected"], 1),
                "recall": counts["hits"] / counts["nuclei"],
                "f1": 2 * counts["hits"] / (counts["detected"] + counts["nuclei"]),
            }
        report["cost"] = self._cost / max(counts["classified"], 1)
        keys = "weight", "skill", "ran", "log_loss_without", "error_without"
        report["tests"] = {
            t: dict(zip(keys, np.mean(rows, axis=0), strict=True))
            for t, rows in self._tests.items()
        }
        twins = [
            (first, name) for name, first in distinct(engine.network.tests).items() if first != name
        ]
        ratios = {pair: np.mean(each) for pair, each in self._ratios.items()} | dict.fromkeys(
            twins, 0.0
        )
        report["dependence"] = [{"tests": pair, "ratio": ratio} for pair, ratio in ratios.items()]
        plain: Evaluation = _plain(report)
        return plain


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return round(float(value), 6) if isinstance(value, float) else value
