"""Kaldi's phone table, topology, tree roots and questions."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sylkdsl.questions.symbols import Symbols, escape_character
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.questions.toolkits.phone_sets import phone_questions
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.files import joined_lines
from sylkdsl.support.word_positions import split_position

# The numbers of Kaldi's usual topology. Training estimates the probabilities again.
_SPEECH_STATES = 3
_SILENCE_STATES = 5
_SELF_LOOP_PROBABILITY = 0.75

_EPSILON = "<eps>"

type _Transitions = dict[int, float]
"""From one state, the probability of moving to each other."""


def export_kaldi(spec: Spec, alphabet: Alphabet) -> Export:
    """The files for `compile-questions` and `build-tree`, with phones by name and by number."""
    symbols = Symbols(spec, alphabet, kaldi_label)
    export = Export({}, [])
    ids = {label: str(number) for number, label in enumerate(symbols.all_labels, 1)}
    phone_sets = _question_sets(symbols, export)
    roots = symbols.roots()

    table = [f"{label} {number}" for label, number in ids.items()]
    export.files["phones.txt"] = joined_lines([f"{_EPSILON} 0", *table])
    for suffix, spell in (("txt", str), ("int", ids.__getitem__)):
        root_rows = _rows(roots, spell)
        export.files[f"sets.{suffix}"] = joined_lines(root_rows)
        export.files[f"roots.{suffix}"] = joined_lines([f"shared split {row}" for row in root_rows])
        export.files[f"extra_questions.{suffix}"] = joined_lines(_rows(phone_sets, spell))
    export.files["questions.int"] = export.files["extra_questions.int"]

    pause_ids = [ids[label] for label in symbols.of(spec.inventory.pauses)]
    speech_ids = [ids[label] for label in symbols.of(spec.inventory.phones)]
    export.files["context_indep.csl"] = joined_lines([":".join(pause_ids)])
    export.files["topo"] = _topology(speech_ids, pause_ids)
    export.list_renamed(symbols, "renamed.txt")
    return export


def kaldi_label(label: str) -> str:
    """The label, escaped if Kaldi would take it for one of its own symbols.

    Those are `<eps>`, the disambiguation symbols and the phones with a word-position ending.

    >>> [kaldi_label(label) for label in ("<eps>", "#1", "x_B", "x_y")]
    ['U3Ceps>', 'U231', 'xU5FB', 'x_y']
    """
    if label == _EPSILON or label.startswith("#"):
        label = escape_character(label[0]) + label[1:]
    phone, position = split_position(label)
    return f"{phone}{escape_character('_')}{position}" if position else label


def _question_sets(symbols: Symbols, export: Export) -> list[tuple[str, ...]]:
    """Each different set of labels, since Kaldi asks every set at every position."""
    questions = phone_questions(symbols, export)
    phone_sets = list(dict.fromkeys(question.labels for question in questions))
    # compile-questions expects every phone of the topology in some set.
    covered = {label for labels in phone_sets for label in labels}
    uncovered = [label for label in symbols.all_labels if label not in covered]
    if uncovered:
        phone_sets.append(tuple(dict.fromkeys(uncovered)))
    return phone_sets


def _rows(phone_sets: Iterable[Sequence[str]], spell: Callable[[str], str]) -> list[str]:
    return [" ".join(map(spell, labels)) for labels in phone_sets]


def _topology(speech_ids: list[str], pause_ids: list[str]) -> str:
    rows = ["<Topology>"]
    if speech_ids:
        states = [_left_to_right(state) for state in range(_SPEECH_STATES)]
        rows += _topology_entry(speech_ids, states)
    if pause_ids:
        rows += _topology_entry(pause_ids, _silence_states())
    rows.append("</Topology>")
    return joined_lines(rows)


def _left_to_right(state: int) -> _Transitions:
    return {state: _SELF_LOOP_PROBABILITY, state + 1: 1 - _SELF_LOOP_PROBABILITY}


def _silence_states() -> list[_Transitions]:
    """The inner states are fully connected, between one that enters and one that leaves."""
    last = _SILENCE_STATES - 1
    from_first = dict.fromkeys(range(last), 1 / last)
    from_inner = dict.fromkeys(range(1, last + 1), 1 / last)
    return [from_first, *[from_inner] * (last - 1), _left_to_right(last)]


def _topology_entry(phone_ids: list[str], states: list[_Transitions]) -> Iterator[str]:
    yield from ("<TopologyEntry>", "<ForPhones>", " ".join(phone_ids), "</ForPhones>")
    for state, transitions in enumerate(states):
        text = " ".join(
            f"<Transition> {target} {probability}" for target, probability in transitions.items()
        )
        yield f"<State> {state} <PdfClass> {state} {text} </State>"
    yield f"<State> {len(states)} </State>"
    yield "</TopologyEntry>"
