"""Loading a network from a spec or a compiled file, and reasoning over a file of evidence."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sylkdsl.evidence import network_json
from sylkdsl.evidence import reasoner as reasoning
from sylkdsl.evidence.engine import Rule
from sylkdsl.evidence.inputs import EvidenceError
from sylkdsl.evidence.json_lines import read_records
from sylkdsl.evidence.result import Result
from sylkdsl.spec.network import Network
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.messages import ALPHABET, Setting, advice
lazy from sylkdsl.compiler.loader import load

_BATCH_LINES = 2_000
"""The lines of evidence in one batch, which bounds the memory. It is a judgement, not measured."""

_COMPILE = Setting("`sylk compile`", "build")

type NetworkSource = Network | Spec | str | Path


class Reasoner(reasoning.NetworkReasoner):
    """Combines the evidence of tests over a network, given as anything that `load_network` takes.

    Make one and reuse it, because it caches its work. With `likelihoods`, the evidence is each
    class's likelihood, on any scale, and not its mass.
    """

    def __init__(
        self, network: NetworkSource, rule: Rule = "constrained", *, likelihoods: bool = False
    ) -> None:
        super().__init__(load_network(network), rule, likelihoods=likelihoods)


def load_network(source: NetworkSource, alphabet: str | None = None) -> Network:
    """The network of a spec, of a `network.json`, or of the folder that holds one.

    A spec's members are spelled in `alphabet`. Raises SylkError if the source cannot be read, or
    if an alphabet is given for a `network.json`, whose spelling is fixed.
    """
    if isinstance(source, Network):
        return source
    path = _compiled_file(source)
    if path is None:
        spec = load(source)
        return spec.network.respelled(spec.alphabet(alphabet).spell)
    if alphabet:
        message = advice(t"a compiled network has one spelling. Give {ALPHABET} to {_COMPILE}")
        raise SylkError(message)
    return network_json.loads(read_text(path), str(path))


def _compiled_file(source: Spec | str | Path) -> Path | None:
    """The JSON file that the source stands for, or None if it stands for a spec."""
    if isinstance(source, Spec):
        return None
    path = Path(source)
    if (path / "network.json").is_file():
        return path / "network.json"
    return path if path.suffix.lower() == ".json" else None


def reason_over(
    reasoner: reasoning.NetworkReasoner, text: str, name: str = "<evidence>"
) -> Iterator[tuple[int, Result]]:
    """Each line's number and result, for evidence written as JSON Lines.

    Raises SylkError if the text is empty, or at a bad line, which it places in the file `name`.
    """
    if not text.strip():
        raise SylkError(f"{name} is empty")
    records = read_records(text, name)
    while batch := dict(islice(records, _BATCH_LINES)):
        line_numbers = list(batch)
        try:
            results = reasoner.reason_many(list(batch.values()))
        except EvidenceError as error:
            raise SylkError(f"{name}:{line_numbers[error.row]}: {error}") from None
        yield from zip(line_numbers, results, strict=True)
