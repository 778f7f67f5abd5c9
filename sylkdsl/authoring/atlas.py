"""What an atlas shows: a spec, where its nodes were declared, and how often they occur."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from attrs import Factory, define

from sylkdsl.compiler.loader import SpecFiles
from sylkdsl.compiler.pipeline import Analysis, analyse
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.transcripts import open_labelled
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.inventory import String
from sylkdsl.spec.spec import Spec
from sylkdsl.support.diagnostics import Span

# A lazy import would not put this off, since a NamedTuple evaluates its annotations.
if TYPE_CHECKING:
    from sylkdsl.classifier.model import Model

EXAMPLES_PER_MEMBER = 3
"""How many words are kept as examples of each member. A judgement, not measured."""


class AtlasInputs(NamedTuple):
    """The optional inputs of an atlas, beside its spec."""

    data: Path | None = None
    """A lexicon or aligned labels, for counts and example words."""
    model: Model | None = None
    """A trained model, for its confusions."""
    options: DataOptions = DEFAULTS
    """How to read `data`."""


@define
class Usage:
    """How often the syllables and members of a spec occur in some data."""

    syllables: Counter[tuple[tuple[str, String], ...]] = Factory(Counter)
    """Each syllable is given as pairs of a plane and its member."""
    members: dict[str, Counter[String]] = Factory(lambda: defaultdict(Counter))
    """The counts of each plane's members."""
    examples: dict[tuple[str, String], list[str]] = Factory(lambda: defaultdict(list))
    """By plane and member, the first few words that hold it."""

    def pairs(self, first: str, second: str) -> Counter[tuple[String, String]]:
        """Count the members of two planes that share a syllable, in those that have both planes."""
        counts = Counter[tuple[String, String]]()
        for syllable, count in self.syllables.items():
            members = dict(syllable)
            if first in members and second in members:
                counts[members[first], members[second]] += count
        return counts


class Atlas(NamedTuple):
    """Everything that the atlas page is drawn from."""

    title: str
    spec: Spec
    origins: Mapping[tuple[str, int], Span]
    """Where each node was declared, by its site's name and the bit set of its members."""
    usage: Usage | None = None
    model: Model | None = None


def atlas(spec: str | Path, extras: AtlasInputs) -> Atlas:
    """Compile a spec file or a bundled spec, and gather its atlas. Raises SpecError if invalid."""
    files = SpecFiles()
    analysis = analyse(files.open(spec), files)
    return atlas_of(analysis, Path(spec).stem, extras)


def atlas_of(analysis: Analysis, title: str, extras: AtlasInputs) -> Atlas:
    """Gather the atlas of a spec that is already analysed. Raises SpecError if it has errors."""
    spec = analysis.checked.require()
    usage = _count_usage(spec, extras.data, extras.options) if extras.data else None
    origins = analysis.index.node_definitions() if analysis.index else {}
    return Atlas(title, spec, origins, usage, extras.model)


def _count_usage(spec: Spec, data: Path, options: DataOptions) -> Usage:
    transcripts = open_labelled(spec, data, options)
    parser = WordParser(spec, transcripts.alphabet)
    usage = Usage()
    failures = 0
    for word in transcripts.source.words():
        parse = parser.parse(word.labels)
        if parse.failure is not None:
            failures += 1
        for piece in parser.pieces(parse):
            if piece.parts is None:
                continue
            syllable = tuple(piece.parts.items())
            usage.syllables[syllable] += 1
            for plane_and_member in syllable:
                examples = usage.examples[plane_and_member]
                if word.text and len(examples) < EXAMPLES_PER_MEMBER and word.text not in examples:
                    examples.append(word.text)
    for syllable, count in usage.syllables.items():
        for plane, member in syllable:
            usage.members[plane][member] += count
    if failures:
        options.note(f"the counts leave out what does not parse in {failures:,} of the words")
    return usage
