"""Comparing classified syllables with their labels, and the report that results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from sylkdsl.classifier import scoring
from sylkdsl.classifier.ablation import Ablation, EvidenceSample
from sylkdsl.classifier.classify import Batch, Classifier
from sylkdsl.classifier.segmentation import Segmenter, reference_of
from sylkdsl.corpus.recordings import Clip
from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

type Evaluation = dict[str, Any]
"""What `sylk evaluate --json` prints; docs/training.md lists the keys."""

# These only say what the report shows.
_CONFIDENCE = 0.9
"""Answers are backed off until they are this sure."""
_RECALL_RANKS = (1, 3, 5)
_MAX_CONFUSIONS = 10
_DECIMALS = 6
_PLANE_SECTIONS = (
    "nodes",
    "error",
    "recall",
    "log_loss",
    "calibration",
    "backed_off",
    "confusions",
)


class Tally:
    """Gathers the results of one classifier, or of one for each fold, and reports on them all."""

    def __init__(self) -> None:
        self._masses: dict[str, list[Floats]] = defaultdict(list)
        """For each plane and each batch, members × syllables."""
        self._truth: list[Ints] = []
        """For each batch, syllables × planes."""
        self._missed: Counter[str] = Counter()
        """For each plane, its labelled syllables whose nuclei were not found."""
        self._syllables = 0
        self._cost = 0.0
        self._labelled_nuclei = 0
        self._matched_nuclei = 0
        self._labelled_phones = 0
        self._phone_errors = 0
        self._ablation = Ablation()

    def add(
        self, classifier: Classifier, batches: Iterable[Batch], members: Ints | None = None
    ) -> None:
        """Counts what a classifier gave. For a table, `members` is all its rows × planes."""
        self._classifier = classifier
        costs = classifier.decoder.scheduler.costs
        full_cost = max(costs.sum(), 1e-9)
        sample = EvidenceSample()
        for batch in batches:
            truth = self._match_labels(batch) if members is None else members[batch.rows]
            self._truth.append(truth)
            self._syllables += len(truth)
            self._cost += (costs * batch.solution.evidence.ran[:, batch.columns]).sum() / full_cost
            for plane in batch.engine.network.planes:
                self._masses[plane].append(batch.solution.joint.marginals[plane][:, batch.columns])
            sample.add(batch, truth)
        self._ablation.add(classifier.decoder, sample)

    def _match_labels(self, batch: Batch) -> Ints:
        """A clip's syllables × planes, with -1 where a syllable matches no labelled one.

        It also counts the clip's nuclei and phone errors.
        """
        assert batch.clip
        model = self._classifier.speech_model
        reference = reference_of(batch.clip)
        segmenter = Segmenter(model.network, model.nucleus, model.measurement_setup.front_end)
        labelled = batch.clip.indices_within(segmenter.nuclei(reference.bounds))
        matches = scoring.hits(batch.places, segmenter.nucleus_spans(reference.bounds))
        self._labelled_nuclei += len(labelled)
        self._matched_nuclei += int((matches >= 0).sum())
        missed = reference.members[np.setdiff1d(labelled, matches)]
        for plane, missed_members in zip(model.network.planes, missed.T, strict=True):
            self._missed[plane] += int((missed_members >= 0).sum())

        true_phones = _labelled_phones(batch.clip, labelled, model.spec.inventory.phones)
        self._labelled_phones += len(true_phones)
        self._phone_errors += scoring.edit_distance(true_phones, _best_phones(batch, model.network))

        # A match of -1 takes the row that is appended.
        unmatched = np.full(reference.members.shape[1], -1)
        return np.vstack([reference.members, unmatched])[matches]

    def report(self) -> Evaluation:
        """The figures, as plain JSON values. Raises SylkError if no syllable had a label."""
        has_match = any((truth >= 0).any() for truth in self._truth)
        if not has_match and not self._missed.total():
            raise SylkError("no labelled syllable was found to evaluate")
        network = self._classifier.decoder.engine.network
        report: Evaluation = {"syllables": self._syllables}
        report |= {section: {} for section in _PLANE_SECTIONS}
        for plane, members in zip(network.planes, np.concatenate(self._truth).T, strict=True):
            self._report_plane(report, plane, members)

        errors = [calibration["error"] for calibration in report["calibration"].values()]
        report["calibration_error"] = np.mean(errors) if errors else None
        report["phone_error_rate"] = None
        if self._labelled_phones:
            report["phone_error_rate"] = self._phone_errors / self._labelled_phones
        if self._classifier.given == "audio" and self._labelled_nuclei:
            report["nuclei"] = {
                "precision": self._matched_nuclei / max(self._syllables, 1),
                "recall": self._matched_nuclei / self._labelled_nuclei,
                "f1": 2 * self._matched_nuclei / (self._syllables + self._labelled_nuclei),
            }
        report["cost"] = self._cost / max(self._syllables, 1)
        report["tests"] = self._ablation.tests()
        report["dependence"] = self._ablation.dependence(network)
        return {key: _as_json(value) for key, value in report.items()}

    def _report_plane(self, report: Evaluation, plane: str, members: Ints) -> None:
        """Adds a plane to each of `_PLANE_SECTIONS`, given each syllable's true member or -1."""
        is_known = members >= 0
        if not is_known.any():
            if self._missed[plane]:
                report["error"][plane] = 1.0
                report["recall"][plane] = {str(rank): 0.0 for rank in _RECALL_RANKS}
            return
        engine = self._classifier.decoder.engine
        masses = np.hstack(self._masses[plane])[:, is_known]
        truth = members[is_known]
        ranks = scoring.ranks(masses, truth)
        total = len(truth) + self._missed[plane]
        report["error"][plane] = 1 - (ranks == 0).sum() / total
        report["recall"][plane] = {str(top): (ranks < top).sum() / total for top in _RECALL_RANKS}
        report["log_loss"][plane] = scoring.log_loss(masses, truth)
        report["calibration"][plane] = {
            "error": scoring.calibration_error(masses, truth),
            "bins": scoring.reliability_bins(masses, truth),
        }
        report["backed_off"][plane] = self._backed_off(plane, masses, truth)

        names = engine.namers[plane].members
        mistakes = scoring.confusions(masses, truth).most_common(_MAX_CONFUSIONS)
        report["confusions"][plane] = [
            {"true": names[true], "answer": names[answer], "count": count}
            for (true, answer), count in mistakes
        ]
        node_errors = scoring.node_errors(engine.network.planes[plane], masses, truth)
        for node, (count, error) in node_errors.items():
            report["nodes"][node] = {"syllables": count, "error": error}

    def _backed_off(self, plane: str, masses: Floats, truth: Ints) -> dict[str, object]:
        """How often the answers at `_CONFIDENCE` hold the true member, and how large they are."""
        decoder = self._classifier.decoder
        partition = decoder.engine.partitions(decoder.ensemble.tests)[plane]
        candidate_members = partition.candidates[1]
        answers = candidate_members[partition.answers(masses, _CONFIDENCE)]  # syllables × members
        sizes = answers.sum(axis=1)
        return {
            "right": answers[np.arange(len(truth)), truth].mean(),
            "single_member": (sizes == 1).mean(),
            "whole_plane": (sizes == decoder.engine.network.planes[plane].size).mean(),
            "median_members": np.median(sizes),
        }


def _labelled_phones(clip: Clip, syllables: Ints, phones: Collection[str]) -> list[str]:
    """The phones of the clip's labelled syllables, and those in no syllable that start in it."""
    reference = reference_of(clip)
    first = last = 0.0
    if len(syllables):
        first = reference.bounds[syllables[0], 0]
        last = reference.bounds[syllables[-1], -1]
    sounds = reference.sounds_in(min(first, clip.first), max(last, clip.last))
    found = []
    for start, end, phone, in_syllable in sounds:
        if in_syllable:
            belongs = first <= (start + end) / 2 < last
        else:
            belongs = clip.first <= start < clip.last
        if belongs and phone in phones:
            found.append(phone)
    return found


def _best_phones(batch: Batch, network: Network) -> list[str]:
    """The phones of the likeliest whole syllables, spelled as `network` spells them."""
    if not len(batch.rows):
        return []
    best_members = batch.solution.joint.best(1)[0]
    phones: list[str] = []
    for column in range(batch.first, batch.columns.stop):
        for plane in network.spoken:
            phones += network.planes[plane].members[best_members[plane][column, 0]]
    return phones


def _as_json(value: Any) -> Any:
    """With lists for tuples, and rounded Python floats for NumPy's."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return round(float(value), _DECIMALS)
    return value
