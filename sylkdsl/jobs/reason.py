"""Reasoning over a file of evidence."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sylkdsl.errors import SylkError
from sylkdsl.evidence.inputs import EvidenceError
from sylkdsl.evidence.reasoner import Reasoner
from sylkdsl.evidence.result import Result
from sylkdsl.formats import network_json
from sylkdsl.formats.evidence_lines import read_records
from sylkdsl.formats.files import read_text
from sylkdsl.model.network import Network

_LINES_AT_ONCE = 2_000


def load_network(source: str | Path, alphabet: str | None = None) -> Network:
    """The network of a `network.json`, of the folder that holds one, or of a spec."""
    path = Path(source)
    if (path / "network.json").is_file():
        path /= "network.json"
    if path.suffix.lower() != ".json":
        from sylkdsl.formats.spec_file import load  # a compiled network needs no parser

        spec = load(source)
        return spec.network.respelled(spec.alphabet(alphabet).spell)
    if alphabet:
        raise SylkError("a compiled network has one spelling. Give --alphabet to `sylk compile`")
    return network_json.loads(read_text(path), str(path))


def reason_over(
    reasoner: Reasoner, text: str, name: str = "<evidence>"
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
