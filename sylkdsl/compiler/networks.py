"""Reasoning over a file of evidence."""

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
lazy from sylkdsl.compiler.loader import load

_LINES_AT_ONCE = 2_000

type NetworkSource = Network | Spec | str | Path


class Reasoner(reasoning.Reasoner):
    """Combines tests' evidence over a network, or over that of whatever `load_network` takes.

    Make it once: it keeps what it has worked out. With `likelihoods`, the evidence is each class's
    likelihood, on any scale, and not its mass.
    """

    def __init__(
        self, network: NetworkSource, rule: Rule = "constrained", *, likelihoods: bool = False
    ) -> None:
        super().__init__(load_network(network), rule, likelihoods=likelihoods)


def load_network(source: NetworkSource, alphabet: str | None = None) -> Network:
    """The network of a spec, of a `network.json`, or of the folder that holds one."""
    if isinstance(source, Network):
        return source
    path = None if isinstance(source, Spec) else Path(source)
    if path and (path / "network.json").is_file():
        path /= "network.json"
    if path is None or path.suffix.lower() != ".json":
        spec = load(source)
        return spec.network.respelled(spec.alphabet(alphabet).spell)
    if alphabet:
        raise SylkError("a compiled network has one spelling. Give --alphabet to `sylk compile`")
    return network_json.loads(read_text(path), str(path))


def reason_over(
    reasoner: reasoning.Reasoner, text: str, name: str = "<evidence>"
) -> Iterator[tuple[int, Result]]:
    """The result for each line of evidence, with the line's number."""
    if not text.strip():
        raise SylkError(f"{name} is empty")
    records = read_records(text, name)
    while batch := dict(islice(records, _LINES_AT_ONCE)):
        try:
            results = reasoner.reason_many([*batch.values()])
        except EvidenceError as error:
            raise SylkError(f"{name}:{[*batch][error.row]}: {error}") from None
        yield from zip(batch, results, strict=True)
