"""The parser's tables, stored beside the grammar because building them would double a check's time.

After editing the grammar, run `python -m sylkdsl.syntax.tables`. Tables that were made from another
grammar, or by another release of Lark, are never used. They are JSON, so loading them runs no code.
"""

import json
from functools import cache
from zlib import crc32

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from sylkdsl.support.resources import GRAMMAR

TABLES = GRAMMAR.with_suffix(".tables.json")


def build_parser(strict: bool = False) -> lark.Lark:
    """Build the parser from the grammar. With `strict`, Lark raises at any conflict in it."""
    grammar = GRAMMAR.read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", start=["start", "expression"], strict=strict)


def origin() -> dict[str, object]:
    """Return what the tables depend on: the grammar's checksum, and Lark's minor version."""
    checksum = crc32(GRAMMAR.read_text(encoding="utf-8").encode())
    return {"grammar": checksum, "lark": lark.__version__.split(".")[:2]}


def _with_integer_keys(pairs: dict[str, object]) -> dict[object, object]:
    """JSON has turned Lark's integer keys into text."""
    return {int(key) if key.isdigit() else key: value for key, value in pairs.items()}


@cache
def parser() -> lark.Lark:
    """Return the parser, from the stored tables if they are up to date."""
    stored = json.loads(TABLES.read_bytes(), object_hook=_with_integer_keys)
    return lark.Lark.load(stored) if stored["origin"] == origin() else build_parser()


if __name__ == "__main__":
    data, memo = build_parser().memo_serialize([TerminalDef, Rule])
    tables = {"origin": origin(), "data": data, "memo": memo}
    TABLES.write_text(json.dumps(tables, separators=(",", ":")) + "\n", encoding="utf-8")
