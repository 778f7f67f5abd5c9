"""SphinxTrain's `linguistic_questions` file: writing one, and reading one to import it."""

import re
from functools import partial
from pathlib import Path

from sylkdsl.questions.dialects import WrittenQuestion
from sylkdsl.questions.symbols import Symbols, escape
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.questions.toolkits.phone_sets import PhoneSetQuestion, phone_questions
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import joined_lines
from sylkdsl.support.word_positions import POSITIONS
from sylkdsl.support.wording import normalise, unique_names

_SILENCE = "SIL"
"""The one name that SphinxTrain allows for silence."""
_WORD_BOUNDARY = "WDBNDRY_"
"""Starts the name of a question about the phone's place in its word, which lists no phones."""
_SIDE_SUFFIXES = frozendict({-1: "_L", 1: "_R"})
"""A name that holds one of these anywhere is asked of that neighbour only."""


def export_sphinx(spec: Spec, alphabet: Alphabet) -> Export:
    """The phone list, and the questions about the two nearest neighbours."""
    symbols = Symbols(spec, alphabet, partial(_sphinx_label, _main_silence(spec, alphabet)))
    export = Export({}, [])
    rows = [f"{_WORD_BOUNDARY}{position}" for position in POSITIONS]
    rows += _question_rows(phone_questions(symbols, export))
    export.files["linguistic_questions"] = joined_lines(rows)
    export.files["phones"] = joined_lines(sorted({_SILENCE, *symbols.all_labels}))
    export.list_renamed(symbols, "renamed.txt")
    return export


def _main_silence(spec: Spec, alphabet: Alphabet) -> str | None:
    """The label that becomes `SIL`: that itself, or `sil`, or else the first of any silence."""
    labels = [
        label for silence in spec.inventory.silences for label in alphabet.marked_forms(silence, ())
    ]
    for usual in (_SILENCE, _SILENCE.lower()):
        if usual in labels:
            return usual
    return labels[0] if labels else None


def _sphinx_label(silence: str | None, label: str) -> str:
    if label == silence:
        return _SILENCE
    if label == _SILENCE:
        return escape(label, _SILENCE[0])
    return escape(label, "#()")


def _question_rows(questions: list[PhoneSetQuestion]) -> list[str]:
    """A row for each different set of labels, named after the first question that asks it."""
    topics: dict[tuple[str, ...], str] = {}
    offsets: dict[tuple[str, ...], set[int]] = {}
    for question in questions:
        if question.offset in _SIDE_SUFFIXES:
            topics.setdefault(question.labels, question.topic)
            offsets.setdefault(question.labels, set()).add(question.offset)
    names = unique_names(map(_neutral_name, topics.values()))
    rows = []
    for name, labels in zip(names, topics, strict=True):
        if len(offsets[labels]) == 1:
            (offset,) = offsets[labels]
            name += _SIDE_SUFFIXES[offset]
        rows.append(" ".join([name, *labels]))
    return rows


def _neutral_name(topic: str) -> str:
    """A name that SphinxTrain takes for neither one side's question nor a word boundary's."""
    return re.sub("_(?=[LR])|(?<=^WDBNDRY)_", "-", escape(topic, "#()!"))


def read_sphinx(text: str, path: Path, note: Note) -> list[WrittenQuestion]:
    """The file's questions, as patterns over the triphone `L-C+R`. `path` is only for messages.

    Raises `SylkError` if a line names no phones, or if there is no question.
    """
    questions = []
    for line, row in enumerate(normalise(text).split("\n"), 1):
        if not row.strip():
            continue
        name, *phones = row.split()
        if name.startswith(_WORD_BOUNDARY) and not phones:
            continue  # the export always has these four
        if name.startswith("#"):
            note(f"{path}:{line}: this is taken for a comment, though SphinxTrain has none")
            continue
        if not phones:
            raise SylkError(
                f"{path}:{line}: this is no question file, phone groups or feature table"
            )
        left = WrittenQuestion(f"L-{name}", tuple(f"{phone}-*" for phone in phones), line)
        right = WrittenQuestion(f"R-{name}", tuple(f"*+{phone}" for phone in phones), line)
        if _SIDE_SUFFIXES[-1] in name:
            questions.append(left)
        elif _SIDE_SUFFIXES[1] in name:
            questions.append(right)
        else:
            questions += [left, right]
    if not questions:
        raise SylkError(f"{path} holds no questions")
    return questions
