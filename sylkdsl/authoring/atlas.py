"""What an atlas shows: a spec's model, where its nodes were declared, and how often they occur."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise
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

if TYPE_CHECKING:
    from sylkdsl.classifier.model import Model

_EXAMPLES = 3


class Extras(NamedTuple):
    data: Path | None = None
    """A lexicon, or aligned labels."""
    model: Model | None = None
    options: DataOptions = DEFAULTS


@define
class Usage:
    syllables: Counter[tuple[tuple[str, String], ...]] = Factory(Counter)
    """Each is its planes' members."""
    members: dict[str, Counter[String]] = Factory(lambda: defaultdict(Counter))
    examples: dict[tuple[str, String], list[str]] = Factory(lambda: defaultdict(list))

    def pairs(self, first: str, second: str) -> Counter[tuple[String | None, String | None]]:
        found = Counter[tuple[String | None, String | None]]()
        for syllable, count in self.syllables.items():
            found[(parts := dict(syllable)).get(first), parts.get(second)] += count
        return found


class Atlas(NamedTuple):
    title: str
    spec: Spec
    origins: Mapping[tuple[str, int], Span]
    """Where each node of each site was declared."""
    usage: Usage | None = None
    model: Model | None = None


def atlas(spec: str | Path, extras: Extras) -> Atlas:
    files = SpecFiles()
    return atlas_of(analyse(files.open(spec), files), Path(spec).stem, extras)


def atlas_of(analysis: Analysis, title: str, extras: Extras) -> Atlas:
    spec, origins = analysis.checked.require(), dict[tuple[str, int], Span]()
    for site in analysis.scope.shape.sites if analysis.scope else ():
        if site.graph and site.declaration:
            origins |= {(site.name, node): span for node, span in site.graph.origins().items()}
            origins[site.name, site.graph.whole] = site.declaration.name.span
    usage = _usage(spec, extras.data, extras.options) if extras.data else None
    return Atlas(title, spec, origins, usage, extras.model)


def _usage(spec: Spec, data: Path, options: DataOptions) -> Usage:
    transcripts, usage = open_labelled(spec, data, options), Usage()
    parser, failures = WordParser(spec, transcripts.alphabet), 0
    for word in transcripts.source.words():
        parse = parser.parse(word.labels)
        failures += parse.failure is not None
        for start, end in (
            pair for pair in pairwise([0, *parse.ends]) if pair[1] not in parse.others
        ):
            usage.syllables[parts := tuple(parser.parts(parse, start, end).items())] += 1
            for examples in map(usage.examples.__getitem__, parts):
                if word.text and len(examples) < _EXAMPLES and word.text not in examples:
                    examples.append(word.text)
    for syllable, count in usage.syllables.items():
        for plane, member in syllable:
            usage.members[plane][member] += count
    if failures:
        options.note(f"the counts leave out what does not parse in {failures:,} of the words")
    return usage
