"""Words as a chain of tied models, and that chain against a recording."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.front_end import FRAME_RATE
from sylkdsl.compiler.loader import check_texts
from sylkdsl.corpus import lexicon, textgrid
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import find_recordings
from sylkdsl.corpus.textgrid import Interval, TextGrid
from sylkdsl.support.archive import LARGEST, NUMPY_FAULTS
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing, read_text
from sylkdsl.support.htk_strings import unquoted
from sylkdsl.support.wording import in_prose, normalise, quoted
from sylkdsl.trees.accumulate import context_maker, frames_of
from sylkdsl.trees.forest import Forest
from sylkdsl.trees.hmm import viterbi
from sylkdsl.trees.schema import EDGE

_PUNCTUATION = '.,;:!?"“”()'
_MAX_SECONDS = 600


class Link(NamedTuple):
    """One phone of a chain."""

    word: int | None
    """Its word's place among the words, or None for a pause."""
    phone: str
    label: str
    leaves: tuple[int, ...]


class Alignment(NamedTuple):
    log_likelihood: float
    frames: int
    grid: TextGrid
    """Tiers of words, phones and leaves."""


class Chainer:
    """A word has its first pronunciation in the lexicon."""

    def __init__(self, forest: Forest, lexicon_path: str | Path) -> None:
        self._forest, schema = forest, forest.schema
        self._path = Path(lexicon_path)
        self._maker = None
        if schema.label:
            spec = check_texts(schema.texts).require()
            self._maker = context_maker(spec, schema.alphabet, spec.label(schema.label))
        entries = lexicon.parse(
            read_text(self._path), str(self._path), set(schema.phones).__contains__
        )
        exact = {normalise(each.word): each.labels for each in entries[::-1]}
        folded = {normalise(unquoted(each.word)).casefold(): each.labels for each in entries[::-1]}
        self._entries = folded | exact
        if self._maker:
            silences = [*self._maker.pause.labels] if self._maker.pause else []
        else:
            silences = [*forest.independent, *schema.phones]
            silences = [each for each in silences if each.lower() in ("sil", "pau")]
        self._silence = next((each for each in silences if forest.states_of(each)), None)

    def _pronounced(self, words: Sequence[str]) -> list[list[str]]:
        forms = [(w, w.casefold(), w.strip(_PUNCTUATION).casefold()) for w in map(normalise, words)]
        found = [next(filter(None, map(self._entries.get, each)), []) for each in forms]
        if lacking := [word for word, labels in zip(words, found, strict=True) if not labels]:
            raise SylkError(f"{self._path} lacks {in_prose(quoted(dict.fromkeys(lacking)))}")
        if not words:
            raise SylkError("there are no words")
        return found

    def chain(self, words: Sequence[str], pauses: Sequence[int] | None = None) -> list[Link]:
        """`pauses` are the words that have one before them. By default there is one at each end."""
        pronounced, schema = self._pronounced(words), self._forest.schema
        paused = set((0, len(words)) if pauses is None else pauses)
        items: list[tuple[int | None, list[str]]] = []
        for number in range(len(words) + 1):
            items += [(None, [self._silence])] if self._silence and number in paused else []
            items += [(number, each) for each in pronounced[number : number + 1]]
        if self._maker:
            parses = [self._maker.parser.parse(labels) for _, labels in items]
            for parse in (each for each in parses if each.reading.unknown):
                label = parse.labels[parse.reading.unknown[0]]
                raise SylkError(f"{self._path} has `{label}`, which is not in `{schema.alphabet}`")
            owners = [w for (w, _), p in zip(items, parses, strict=True) for _ in p.reading.sounds]
            contexts = self._maker.contexts(parses)
        else:
            owners = [word for word, labels in items for _ in labels]
            phones = dict(enumerate(p for _, labels in items for p in self._placed(labels)))
            offsets = [column.offset or 0 for column in schema.columns[1:]]
            contexts = [tuple(phones.get(at + n, EDGE) for n in offsets) for at in phones]
        links = []
        for word, context, leaves in zip(
            owners, contexts, self._forest.tied(contexts), strict=True
        ):
            phone = context[schema.centre - 1]
            label = phone if phone in self._forest.independent else schema.written(context)
            links.append(Link(word, phone, label, leaves))
        return links

    def _placed(self, labels: list[str]) -> list[str]:
        """With Kaldi's endings for their places in the word, if the trees have only those."""
        endings = "S" if len(labels) == 1 else f"B{'I' * (len(labels) - 2)}E"
        known = self._forest.schema.columns[self._forest.schema.centre].index
        return [
            f"{label}_{ending}" if label not in known and f"{label}_{ending}" in known else label
            for label, ending in zip(labels, endings, strict=True)
        ]

    def align(
        self, words: Sequence[str], recording: str | Path | Floats, options: DataOptions = DEFAULTS
    ) -> Alignment:
        """A first pass finds the pauses between words, which then decide the contexts."""
        frames = self._frames(recording, options)
        links, pauses = self.chain(words), None
        if self._silence:
            pause, spoken = links[0], [[*run] for _, run in groupby(links[1:-1], lambda e: e.word)]
            links = [pause, *(link for word in spoken for link in (*word, pause))]
            starts = np.cumsum([0, *(len(link.leaves) for link in links)]).tolist()
            optional = [range(*starts[at : at + 2]) for at, e in enumerate(links) if e is pause]
            path = viterbi(self._forest, _leaves(links), frames, optional)[1]
            pauses = np.flatnonzero(np.isin([each.start for each in optional], path)).tolist()
        links = self.chain(words, pauses)
        total, path = viterbi(self._forest, leaves := _leaves(links), frames)
        edges = (np.searchsorted(path, np.arange(len(leaves) + 1)) / FRAME_RATE).tolist()
        owners = [number for number, link in enumerate(links) for _ in link.leaves]
        named: dict[str, list[tuple[int | None, str]]] = {
            "words": [(w := links[n].word, "" if w is None else words[w]) for n in owners],
            "phones": [(n, links[n].phone) for n in owners],
            "leaves": [(at, str(leaf)) for at, leaf in enumerate(leaves)],
        }
        grid = TextGrid(0.0, edges[-1], [])
        for name, keys in named.items():
            runs = [[*run] for _, run in groupby(range(len(keys)), keys.__getitem__)]
            spans = [Interval(edges[r[0]], edges[r[-1] + 1], keys[r[0]][1]) for r in runs]
            grid.tiers.append(textgrid.filled_tier(name, grid, spans))
        return Alignment(total, len(frames), grid)

    def _frames(self, source: str | Path | Floats, options: DataOptions) -> Floats:
        schema, size = self._forest.schema, self._forest.moments.shape[1] // 2
        if schema.outcomes:
            raise SylkError("these trees are of discrete labels, and have no Gaussians")
        if isinstance(source, str | Path) and existing(Path(source)).suffix != ".npy":
            if not schema.front_end:
                raise SylkError(
                    f"these trees are of other features ({schema.features}): give those, in "
                    "a .npy file"
                )
            recording, *others = find_recordings(Path(source), options, labelled=False)
            if others or recording.header.seconds > _MAX_SECONDS:
                raise SylkError(f"one recording of up to {_MAX_SECONDS} s can be aligned")
            return np.vstack([frames for _, frames in frames_of(recording, schema.front_end)])
        options.refuse("an array of features is no recording", "channel")
        try:
            frames = np.array(np.load(source) if isinstance(source, str | Path) else source, float)
        except NUMPY_FAULTS as error:
            raise SylkError(f"{source} cannot be read as features: {error}") from None
        if frames.shape[1:] != (size,) or not (abs(frames) < LARGEST).all():
            raise SylkError(f"the features must be frames × {size} finite numbers")
        return frames


def _leaves(links: list[Link]) -> Ints:
    return np.array([leaf for link in links for leaf in link.leaves])
