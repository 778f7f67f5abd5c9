"""Trees as HHEd would leave them: a trees file, a tied list and the tied models."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from sylkdsl.questions.automaton import FieldValues
from sylkdsl.questions.patterns import MAX_PATTERNS, Patterns, punctuation
from sylkdsl.questions.symbols import Renaming
from sylkdsl.questions.toolkits import hed
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import joined_lines
from sylkdsl.support.wording import unique_names
from sylkdsl.trees.forest import NONE, Forest, TreeQuestion
from sylkdsl.trees.hmm import SELF_LOOP
from sylkdsl.trees.schema import EDGE, STATE
from sylkdsl.trees.statistics import gaussians

type TiedContext = tuple[Sequence[str], tuple[int, ...]]
"""A context's values, and the leaf of each state."""
type _PhysicalModels = dict[tuple[str, tuple[int, ...]], str]
"""The name of the one model for each centre phone and sequence of leaves."""

_FIRST_STATE = 2
"""HTK counts states from 1, and the first emits nothing."""
_MAX_NODES = 100_000
"""In one tree, since a question in parts copies the subtree for yes. It is a judgement."""
_RELATIVE_FLOOR = 0.01
"""The variance floor, as a share of the variance of all the data, as `HCompV -f 0.01` sets it."""


def htk_files(forest: Forest, tied: Sequence[TiedContext]) -> Export:
    """Return `trees`, `tiedlist` and `hmmdefs` for some contexts, and a list of renamed phones.

    Raises SylkError if the trees are of discrete labels, or HHEd could not read their labels or
    express their questions.
    """
    schema = forest.schema
    if schema.outcomes:
        raise SylkError("HTK needs Gaussians, and these trees are of discrete labels")
    before, after = schema.delimiters[schema.centre - 1 : schema.centre + 1]
    if before not in ("", "-") or after not in ("", "+") or schema.delimiters.count("-") > 1:
        raise SylkError("HHEd finds the centre phone between `-` and `+`, and this label has not")

    renaming = Renaming(hed.rewriter(punctuation(schema.delimiters), "htk"), schema.phones)
    spellings = {}
    for column in schema.columns[1:]:
        for value in column.values:
            is_phone = value != EDGE and value in schema.phones
            spellings[value] = renaming.safe(value) if is_phone else value

    physical: _PhysicalModels = {}
    tied_list = []
    for values, leaves in tied:
        logical_name = schema.written([spellings[value] for value in values])
        physical_name = physical.setdefault((values[schema.centre - 1], leaves), logical_name)
        if physical_name == logical_name:
            tied_list.append(logical_name)
        else:
            tied_list.append(f"{logical_name} {physical_name}")

    export = Export({}, [])
    export.files["trees"] = _TreesFile(forest, spellings).text()
    export.files["tiedlist"] = joined_lines(tied_list)
    export.files["hmmdefs"] = joined_lines([*_model_definitions(forest, physical)])
    export.list_renamed(renaming, "renamed.txt")
    return export


class _TreesFile:
    """The file that HHEd's `LT` loads: its questions, and then a tree for each phone and state.

    Since each tree is for one phone and state, conditions on those two are answered here.
    """

    def __init__(self, forest: Forest, spellings: dict[str, str]) -> None:
        schema = forest.schema
        self._forest = forest
        self._spellings = spellings
        fields = {}
        for column in schema.columns[1:]:
            fields[column.name] = FieldValues([spellings[value] for value in column.values])
        self._matching = Patterns(schema.delimiters, fields).matching
        self._names = unique_names(
            hed.hhed_name(question.name(schema)) for question in forest.questions
        )
        self._parts: dict[TreeQuestion, list[str]] = {}
        self._definitions: list[str] = []

    def text(self) -> str:
        trees = []
        for phone, state in np.argwhere(self._forest.roots != NONE).tolist():
            trees += self._tree(phone, state)
        # `LT` needs at least one question.
        definitions = self._definitions or ["QS 'any' { \"*\" }"]
        return joined_lines([*definitions, "", *trees])

    def _tree(self, phone: int, state: int) -> list[str]:
        """Return a tree's lines. HTK numbers its nodes 0, -1, -2, and gives no before yes."""
        forest = self._forest
        schema = forest.schema
        known = {schema.centre: schema.phones[phone], STATE: schema.columns[STATE].values[state]}
        # For each of HTK's nodes: our node, and the parts of its question that are still to come.
        queue: list[tuple[int, list[str]]] = []

        def enqueue(node: int, parts: list[str]) -> str:
            queue.append((node, parts))
            return str(1 - len(queue))

        def reference(node: int) -> str:
            """Follow the known answers down to a leaf, or to a node that HTK must decide."""
            while (number := forest.asked[node]) != NONE:
                topic, conditions, _ = forest.questions[number]
                undecided = tuple((at, values) for at, values in conditions if at not in known)
                if not all(known[at] in values for at, values in conditions if at in known):
                    node = forest.following[node] + 1
                elif not undecided:
                    node = forest.following[node]
                else:
                    parts = self._define(TreeQuestion(topic, undecided), self._names[number])
                    return enqueue(node, parts)
            return _leaf_macro(forest.following[node])

        title = f"{self._spellings[schema.phones[phone]]}[{state + _FIRST_STATE}]"
        root = reference(forest.roots[phone, state])
        if not queue:
            return [title, f"  {root}", ""]
        rows = []
        for number, (node, (part, *later_parts)) in enumerate(queue):  # which grows meanwhile
            if number > _MAX_NODES:
                raise SylkError("questions too long for HHEd make too large a tree")
            yes_child = forest.following[node]
            no = enqueue(node, later_parts) if later_parts else reference(yes_child + 1)
            yes = reference(yes_child)
            rows.append(f"  {-number} '{part}' {no} {yes}")
        return [title, "{", *rows, "}", ""]

    def _patterns(self, question: TreeQuestion) -> list[str]:
        schema = self._forest.schema
        fields = tuple(at - 1 for at, _ in question.conditions)
        choices = [
            sorted(values.intersection(schema.columns[at].values))
            for at, values in question.conditions
        ]
        if prod(map(len, choices)) > MAX_PATTERNS or any(EDGE in values for values in choices):
            raise SylkError(f"HTK's patterns cannot ask `{question.name(schema)}`")
        spelled = [[self._spellings[value] for value in values] for values in choices]
        return [self._matching(fields, combination) for combination in product(*spelled)]

    def _define(self, question: TreeQuestion, name: str) -> list[str]:
        """Write a question's `QS` lines, if they are not yet written, and return their names.

        A question too long for HHEd is in several parts, and is true if any of them is.
        """
        if question not in self._parts:
            pieces = list(hed.split_by_bytes(self._patterns(question), hed.PATTERN_BYTES["htk"]))
            names = [name]
            if len(pieces) != 1:
                names = [f"{name}_part{number}" for number in range(len(pieces))]
            for part_name, piece in zip(names, pieces, strict=True):
                quoted = ",".join(f'"{pattern}"' for pattern in piece)
                self._definitions.append(f"QS '{part_name}' {{ {quoted} }}")
            self._parts[question] = names
        return self._parts[question]


def _leaf_macro(leaf: int) -> str:
    return f'"leaf_{leaf}"'


def _tagged(tag: str, numbers: Floats) -> str:
    """Return a vector or a square matrix as HTK writes it: a tag, its size, and a line a row."""
    size = numbers.shape[-1]
    row_format = " %.6e" * size
    rows = [row_format % tuple(row) for row in np.atleast_2d(numbers).tolist()]
    return "\n".join([f"<{tag}> {size}", *rows])


def _model_definitions(forest: Forest, physical: _PhysicalModels) -> Iterator[str]:
    """Yield the options, the floor, a macro for each leaf and each phone's matrix, and the HMMs."""
    schema = forest.schema
    size = forest.moments.shape[1] // 2
    # Only HTK's own statistics have transitions, and their features are named in its terms.
    options = schema.features if schema.transitions else f"<VECSIZE> {size} <USER>"
    yield f"~o <STREAMINFO> 1 {size} {options} <NULLD> <DIAGC>"

    _, global_variances = gaussians(forest.moments.sum(axis=0, keepdims=True), schema.floor)
    floors = _RELATIVE_FLOOR * global_variances[0]
    yield '~v "varFloor1"'
    yield _tagged("VARIANCE", floors)

    means, variances = gaussians(forest.models, schema.floor)
    variances = np.maximum(variances, floors)
    for leaf in range(forest.leaves):
        yield f"~s {_leaf_macro(leaf)}"
        yield _tagged("MEAN", means[leaf])
        yield _tagged("VARIANCE", variances[leaf])

    phones = dict.fromkeys(phone for phone, _ in physical)
    matrix_macros = {phone: f'~t "T_{number}"' for number, phone in enumerate(phones)}
    for phone, macro in matrix_macros.items():
        matrix = schema.transitions.get(phone) or _left_to_right(forest.states_of(phone))
        yield macro
        yield _tagged("TRANSP", np.array(matrix))

    for (phone, leaves), name in physical.items():
        yield f'~h "{name}"\n<BEGINHMM>\n<NUMSTATES> {len(leaves) + 2}'
        for state, leaf in enumerate(leaves, _FIRST_STATE):
            yield f"<STATE> {state} ~s {_leaf_macro(leaf)}"
        yield matrix_macros[phone]
        yield "<ENDHMM>"


def _left_to_right(states: int) -> Floats:
    """Return a transition matrix without skips, with HTK's entry and exit states added."""
    self_loops = np.array([0, *[SELF_LOOP] * states, 0])
    return np.asarray(np.diag(self_loops) + np.diag(1 - self_loops[:-1], 1))
