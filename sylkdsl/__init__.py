"""Compile a phonetician's description of a language into a refinement network and question sets.

>>> import sylkdsl
>>> reasoner = sylkdsl.Reasoner(sylkdsl.load("abcd").network)
>>> reasoner.reason({"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}).lattice["x"][0][:3]
('CD', ('c', 'd'), 0.4)
"""

from sylkdsl.support.display import Displayed as _Displayed
lazy from sylkdsl.authoring.build import build, compile_to
lazy from sylkdsl.authoring.diff import diff
lazy from sylkdsl.authoring.importing import import_spec
lazy from sylkdsl.authoring.new import new_spec
lazy from sylkdsl.authoring.show import describe, show
lazy from sylkdsl.authoring.tidy import tidy
lazy from sylkdsl.classifier.classify import Classifier
lazy from sylkdsl.classifier.evaluate import cross_validate, evaluate
lazy from sylkdsl.classifier.model_file import load_model, save_model
lazy from sylkdsl.classifier.train import train
lazy from sylkdsl.compiler.loader import check, check_text, load
lazy from sylkdsl.compiler.networks import Reasoner, load_network
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.corpus.syllabify import coverage, syllabify
lazy from sylkdsl.corpus.tiers import TierChoice
lazy from sylkdsl.corpus.words import WordParser
lazy from sylkdsl.evidence.dempster import Dempster
lazy from sylkdsl.evidence.result import Result, TotalConflict
lazy from sylkdsl.evidence.scheduler import Schedule
lazy from sylkdsl.evidence.trace import trace
lazy from sylkdsl.questions.audit.pipeline import audit
lazy from sylkdsl.questions.match import match
lazy from sylkdsl.questions.write_labels import write_labels
lazy from sylkdsl.spec.network import Network
lazy from sylkdsl.spec.spec import Spec
lazy from sylkdsl.suggestions.advice import suggest
lazy from sylkdsl.support.diagnostics import Diagnostic, SpecError
lazy from sylkdsl.support.errors import SylkError
lazy from sylkdsl.trees.accumulate import accumulate
lazy from sylkdsl.trees.baselines import baselines
lazy from sylkdsl.trees.chains import Chainer
lazy from sylkdsl.trees.export import export_trees
lazy from sylkdsl.trees.growth import Growth, grow
lazy from sylkdsl.trees.labelled import gather
lazy from sylkdsl.trees.planning import load_statistics, plan_trees
lazy from sylkdsl.trees.storage import load_trees, save_statistics, save_trees
lazy from sylkdsl.views.notebook import picture as _picture

__all__ = [
    "Chainer",
    "Classifier",
    "DataOptions",
    "Dempster",
    "Diagnostic",
    "Growth",
    "Network",
    "Reasoner",
    "Result",
    "Schedule",
    "Spec",
    "SpecError",
    "SylkError",
    "TierChoice",
    "TotalConflict",
    "WordParser",
    "accumulate",
    "audit",
    "baselines",
    "build",
    "check",
    "check_text",
    "compile_to",
    "coverage",
    "cross_validate",
    "describe",
    "diff",
    "evaluate",
    "export_trees",
    "gather",
    "grow",
    "import_spec",
    "load",
    "load_model",
    "load_network",
    "load_statistics",
    "load_trees",
    "match",
    "new_spec",
    "plan_trees",
    "save_model",
    "save_statistics",
    "save_trees",
    "show",
    "suggest",
    "syllabify",
    "tidy",
    "trace",
    "train",
    "write_labels",
]


def _draw(value: _Displayed) -> str | None:
    """The views are imported only when a notebook first asks for a picture."""
    return _picture(value)


_Displayed.draw = _draw
