"""Compile a phonetician's description of a language into a refinement network and question sets.

>>> import sylkdsl
>>> reasoner = sylkdsl.Reasoner(sylkdsl.load("abcd").network)
>>> reasoner.reason({"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}).lattice["x"][0][:3]
('CD', ('c', 'd'), 0.4)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sylkdsl.diagnostics import Diagnostic as Diagnostic
    from sylkdsl.diagnostics import SpecError as SpecError
    from sylkdsl.errors import SylkError as SylkError
    from sylkdsl.evidence.dempster import Dempster as Dempster
    from sylkdsl.evidence.result import Result as Result
    from sylkdsl.evidence.result import TotalConflict as TotalConflict
    from sylkdsl.evidence.scheduler import Schedule as Schedule
    from sylkdsl.evidence.trace import trace as trace
    from sylkdsl.formats.model_file import load_model as load_model
    from sylkdsl.formats.model_file import save_model as save_model
    from sylkdsl.formats.spec_file import check as check
    from sylkdsl.formats.spec_file import check_text as check_text
    from sylkdsl.formats.spec_file import load as load
    from sylkdsl.formats.tiers import TierChoice as TierChoice
    from sylkdsl.formats.tree_files import load_trees as load_trees
    from sylkdsl.formats.tree_files import save_statistics as save_statistics
    from sylkdsl.formats.tree_files import save_trees as save_trees
    from sylkdsl.jobs.accumulate import accumulate as accumulate
    from sylkdsl.jobs.build import build as build
    from sylkdsl.jobs.build import compile_to as compile_to
    from sylkdsl.jobs.classify import Classifier as Classifier
    from sylkdsl.jobs.diff import diff as diff
    from sylkdsl.jobs.evaluate import cross_validate as cross_validate
    from sylkdsl.jobs.evaluate import evaluate as evaluate
    from sylkdsl.jobs.importing import import_spec as import_spec
    from sylkdsl.jobs.options import DataOptions as DataOptions
    from sylkdsl.jobs.question_files import audit as audit
    from sylkdsl.jobs.question_files import match as match
    from sylkdsl.jobs.reason import Reasoner as Reasoner
    from sylkdsl.jobs.reason import load_network as load_network
    from sylkdsl.jobs.show import describe as describe
    from sylkdsl.jobs.show import show as show
    from sylkdsl.jobs.starter import new_spec as new_spec
    from sylkdsl.jobs.syllabify import coverage as coverage
    from sylkdsl.jobs.syllabify import syllabify as syllabify
    from sylkdsl.jobs.tidy import tidy as tidy
    from sylkdsl.jobs.train import train as train
    from sylkdsl.jobs.tree_build import load_statistics as load_statistics
    from sylkdsl.jobs.tree_build import plan_trees as plan_trees
    from sylkdsl.jobs.tree_export import export_trees as export_trees
    from sylkdsl.jobs.tree_use import Chainer as Chainer
    from sylkdsl.jobs.words import WordParser as WordParser
    from sylkdsl.jobs.write_labels import write_labels as write_labels
    from sylkdsl.model.network import Network as Network
    from sylkdsl.model.spec import Spec as Spec
    from sylkdsl.suggestions.advice import suggest as suggest
    from sylkdsl.trees.baselines import baselines as baselines
    from sylkdsl.trees.growth import Growth as Growth
    from sylkdsl.trees.growth import grow as grow
    from sylkdsl.trees.labelled import gather as gather

# Each name is imported when it is first used, so that a command loads only what it needs.
_EXPORTS = {
    "diagnostics": ["Diagnostic", "SpecError"],
    "errors": ["SylkError"],
    "evidence.dempster": ["Dempster"],
    "evidence.result": ["Result", "TotalConflict"],
    "evidence.scheduler": ["Schedule"],
    "evidence.trace": ["trace"],
    "formats.model_file": ["load_model", "save_model"],
    "formats.spec_file": ["check", "check_text", "load"],
    "formats.tiers": ["TierChoice"],
    "formats.tree_files": ["load_trees", "save_statistics", "save_trees"],
    "jobs.accumulate": ["accumulate"],
    "jobs.build": ["build", "compile_to"],
    "jobs.classify": ["Classifier"],
    "jobs.diff": ["diff"],
    "jobs.evaluate": ["cross_validate", "evaluate"],
    "jobs.importing": ["import_spec"],
    "jobs.options": ["DataOptions"],
    "jobs.question_files": ["audit", "match"],
    "jobs.reason": ["Reasoner", "load_network"],
    "jobs.show": ["describe", "show"],
    "jobs.starter": ["new_spec"],
    "jobs.syllabify": ["coverage", "syllabify"],
    "jobs.tidy": ["tidy"],
    "jobs.train": ["train"],
    "jobs.tree_build": ["load_statistics", "plan_trees"],
    "jobs.tree_export": ["export_trees"],
    "jobs.tree_use": ["Chainer"],
    "jobs.words": ["WordParser"],
    "jobs.write_labels": ["write_labels"],
    "model.network": ["Network"],
    "model.spec": ["Spec"],
    "suggestions.advice": ["suggest"],
    "trees.baselines": ["baselines"],
    "trees.growth": ["Growth", "grow"],
    "trees.labelled": ["gather"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'sylkdsl' has no attribute {name!r}")
        return getattr(import_module(f"sylkdsl.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
