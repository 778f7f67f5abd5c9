"""Turning words into a chain of tied models, and aligning that chain to a recording."""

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
from sylkdsl.questions.contexts import ContextMaker
from sylkdsl.support.archive import LARGEST, NUMPY_FAULTS
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing, read_text
from sylkdsl.support.htk_strings import unquoted
from sylkdsl.support.word_positions import with_positions
from sylkdsl.support.wording import in_prose, normalise, quoted
from sylkdsl.trees.accumulate import context_maker, frames_of
from sylkdsl.trees.forest import Forest
from sylkdsl.trees.hmm import viterbi
from sylkdsl.trees.schema import EDGE

_PUNCTUATION = '.,;:!?"“”()'
_SILENCE_NAMES = ("sil", "pau")
"""What a pause may be called, in any case, by trees that have no spec to say."""
_MAX_SECONDS = 600
"""The longest recording that is aligned in one piece. It is a judgement, not measured."""

type _Pronunciation = tuple[int | None, list[str]]
"""A word's place among the words, or None for a pause; and its labels."""
type _PhoneInContext = tuple[int | None, tuple[str, ...]]
"""The same place, and the context of one of the word's phones."""


class Link(NamedTuple):
    """One phone of a chain."""

    word: int | None
    """Its word's place among the words, or None for a pause."""
    phone: str
    label: str
    """Its context, written out."""
    leaves: tuple[int, ...]
    """The leaf of each of its states."""


class Alignment(NamedTuple):
    """The best path through a chain."""

    log_likelihood: float
    """Of the whole recording, transitions included."""
    frames: int
    grid: TextGrid
    """Tiers of words, phones and leaves."""


class Chainer:
    """Finds the tied models for words, each in its first pronunciation in a lexicon.

    A word is looked up as it is written, then without case, then without its punctuation.
    """

    def __init__(self, forest: Forest, lexicon_path: str | Path) -> None:
        schema = forest.schema
        self._forest = forest
        self._path = Path(lexicon_path)
        self._maker = None
        if schema.label:
            spec = check_texts(schema.texts).require()
            self._maker = context_maker(spec, schema.alphabet, spec.label(schema.label))
        self._lexicon = _read_lexicon(self._path, set(schema.phones))
        self._silence = self._find_silence()

    def _find_silence(self) -> str | None:
        """Return the phone that stands for a pause, if one has a tree."""
        if self._maker is None:
            phones = [*self._forest.independent, *self._forest.schema.phones]
            candidates = [phone for phone in phones if phone.lower() in _SILENCE_NAMES]
        elif self._maker.pause:
            candidates = list(self._maker.pause.labels)
        else:
            return None
        return next(filter(self._forest.states_of, candidates), None)

    def chain(self, words: Sequence[str], pauses: Sequence[int] | None = None) -> list[Link]:
        """Return a link for each phone of the words, with contexts that run across words.

        `pauses` are the places of the words that have a pause before them, with `len(words)` for
        one at the end. By default there is one at each end. Raises SylkError if there are no words,
        if the lexicon lacks one, or if the trees lack one of its phones.
        """
        if pauses is None:
            pauses = (0, len(words))
        pronunciations = self._pronunciations(words, set(pauses))
        if self._maker:
            phones = self._parsed_contexts(self._maker, pronunciations)
        else:
            phones = self._window_contexts(pronunciations)

        schema = self._forest.schema
        tied = self._forest.tied([context for _, context in phones])
        links = []
        for (word, context), leaves in zip(phones, tied, strict=True):
            phone = context[schema.centre - 1]
            label = phone if phone in self._forest.independent else schema.written(context)
            links.append(Link(word, phone, label, leaves))
        return links

    def _pronunciations(self, words: Sequence[str], pauses: set[int]) -> list[_Pronunciation]:
        found = [self._look_up(word) for word in words]
        lacking = [word for word, labels in zip(words, found, strict=True) if not labels]
        if lacking:
            raise SylkError(f"{self._path} lacks {in_prose(quoted(dict.fromkeys(lacking)))}")
        if not words:
            raise SylkError("there are no words")
        pronunciations: list[_Pronunciation] = []
        for place in range(len(words) + 1):
            if self._silence and place in pauses:
                pronunciations.append((None, [self._silence]))
            if place < len(words):
                pronunciations.append((place, found[place]))
        return pronunciations

    def _look_up(self, word: str) -> list[str]:
        word = normalise(word)
        for form in (word, word.casefold(), word.strip(_PUNCTUATION).casefold()):
            if labels := self._lexicon.get(form):
                return labels
        return []

    def _parsed_contexts(
        self, maker: ContextMaker, pronunciations: list[_Pronunciation]
    ) -> list[_PhoneInContext]:
        """Make contexts with the spec's label, whose fields may need the words' syllables."""
        parses = []
        places: list[int | None] = []
        for place, labels in pronunciations:
            parse = maker.parser.parse(labels)
            if parse.reading.unknown:
                label = parse.labels[parse.reading.unknown[0]]
                alphabet = self._forest.schema.alphabet
                raise SylkError(f"{self._path} has `{label}`, which is not in `{alphabet}`")
            parses.append(parse)
            places += [place] * len(parse.reading.sounds)
        return list(zip(places, maker.contexts(parses), strict=True))

    def _window_contexts(self, pronunciations: list[_Pronunciation]) -> list[_PhoneInContext]:
        """Make contexts of neighbouring phones alone, for trees from another tool's statistics."""
        places: list[int | None] = []
        phones = []
        for place, labels in pronunciations:
            places += [place] * len(labels)
            phones += self._position_dependent(labels)
        phone_at = dict(enumerate(phones))
        offsets = [column.offset or 0 for column in self._forest.schema.columns[1:]]
        contexts = [tuple(phone_at.get(at + offset, EDGE) for offset in offsets) for at in phone_at]
        return list(zip(places, contexts, strict=True))

    def _position_dependent(self, labels: list[str]) -> list[str]:
        """Give a word's labels Kaldi's endings, where the trees know them only with those."""
        schema = self._forest.schema
        known = schema.columns[schema.centre].index
        return [
            marked if label not in known and marked in known else label
            for label, marked in zip(labels, with_positions(labels), strict=True)
        ]

    def align(
        self, words: Sequence[str], recording: str | Path | Floats, options: DataOptions = DEFAULTS
    ) -> Alignment:
        """Align words to a sound file, or to frames × features in an array or a .npy file.

        A first pass finds the pauses between words, which then decide the contexts. Raises
        SylkError as `chain` does, and if the recording is too short, too long or of other features.
        """
        frames = self._frames(recording, options)
        pauses = self._find_pauses(words, frames) if self._silence else None
        links = self.chain(words, pauses)
        log_likelihood, path = viterbi(self._forest, _leaves(links), frames)
        return Alignment(log_likelihood, len(frames), _grid(words, links, path))

    def _find_pauses(self, words: Sequence[str], frames: Floats) -> list[int]:
        """Align with an optional pause before each word and at the end. Return those taken."""
        pause, *spoken, _ = self.chain(words)
        links = [pause]
        for _, word_links in groupby(spoken, lambda link: link.word):
            links += [*word_links, pause]
        optional = []
        state = 0
        for link in links:
            if link is pause:
                optional.append(range(state, state + len(link.leaves)))
            state += len(link.leaves)
        _, path = viterbi(self._forest, _leaves(links), frames, optional)
        is_taken = np.isin([stretch.start for stretch in optional], path)
        return [int(place) for place in np.flatnonzero(is_taken)]

    def _frames(self, source: str | Path | Floats, options: DataOptions) -> Floats:
        if self._forest.schema.outcomes:
            raise SylkError("these trees are of discrete labels, and have no Gaussians")
        if isinstance(source, str | Path) and existing(Path(source)).suffix != ".npy":
            return self._measured_frames(Path(source), options)
        options.refuse("an array of features is no recording", "channel")
        try:
            values = np.load(source) if isinstance(source, str | Path) else source
            frames = np.array(values, float)
        except NUMPY_FAULTS as error:
            raise SylkError(f"{source} cannot be read as features: {error}") from None
        dimensions = self._forest.moments.shape[1] // 2
        if frames.shape[1:] != (dimensions,) or not (abs(frames) < LARGEST).all():
            raise SylkError(f"the features must be frames × {dimensions} finite numbers")
        return frames

    def _measured_frames(self, path: Path, options: DataOptions) -> Floats:
        schema = self._forest.schema
        if not schema.front_end:
            raise SylkError(
                f"these trees are of other features ({schema.features}): give those, in a .npy file"
            )
        recording, *others = find_recordings(path, options, labelled=False)
        if others or recording.header.seconds > _MAX_SECONDS:
            raise SylkError(f"one recording of up to {_MAX_SECONDS} s can be aligned")
        return np.vstack([frames for _, frames in frames_of(recording, schema.front_end)])


def _read_lexicon(path: Path, phones: set[str]) -> dict[str, list[str]]:
    """Map each word to its first pronunciation, both as it is written and without case."""
    entries = lexicon.parse(read_text(path), str(path), phones.__contains__)
    exact = {normalise(entry.word): entry.labels for entry in reversed(entries)}
    caseless = {
        normalise(unquoted(entry.word)).casefold(): entry.labels for entry in reversed(entries)
    }
    return caseless | exact


def _leaves(links: list[Link]) -> Ints:
    return np.array([leaf for link in links for leaf in link.leaves])


def _grid(words: Sequence[str], links: list[Link], path: Ints) -> TextGrid:
    """Return the tiers for a path, which gives each frame's state in the chain."""
    # For each tier and state: what the state belongs to, and the text of that.
    tiers: dict[str, list[tuple[int | None, str]]] = {"words": [], "phones": [], "leaves": []}
    state_count = 0
    for place, link in enumerate(links):
        word = "" if link.word is None else words[link.word]
        for leaf in link.leaves:
            tiers["words"].append((link.word, word))
            tiers["phones"].append((place, link.phone))
            tiers["leaves"].append((state_count, str(leaf)))
            state_count += 1

    times = (np.searchsorted(path, np.arange(state_count + 1)) / FRAME_RATE).tolist()
    grid = TextGrid(0.0, times[-1], [])
    for name, units in tiers.items():
        intervals = []
        start = 0
        for (_, text), states in groupby(units):
            end = start + len(list(states))
            intervals.append(Interval(times[start], times[end], text))
            start = end
        grid.tiers.append(textgrid.filled_tier(name, grid, intervals))
    return grid
