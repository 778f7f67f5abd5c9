"""Turning the parser's exceptions into diagnostics that a spec's author can act on."""

import re

from lark import Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from sylkdsl.support.diagnostics import Diagnostic, Span, respellings
from sylkdsl.support.wording import code_points, in_prose, nearest

KEYWORDS = frozendict(
    {
        "alias": "alias ɡ = g",
        "alphabet": "alphabet arpabet { p = P }",
        "assert": "assert [nasal] <= [+voice]",
        "class": "class obstruent = [stop] | [fricative]",
        "constituent": "constituent onset = C | /s/ [stop]",
        "derive": "derive ʲ [+sharp] from [stop]",
        "extend": "extend english",
        "feature": "feature place { labial velar }",
        "forbid": "forbid (peak: [-long], coda: empty)",
        "group": "group {t tʰ}",
        "import": 'import "vowels.sylk"',
        "label": 'label triphone = "{L}-{C}+{R}"',
        "noise": "noise spn",
        "phone": "phone p [stop labial -voice]",
        "prior": "prior coda by presence { open = 0.4, closed = 0.6 }",
        "process": "process span = duration(peak)",
        "prosody": "prosody stress on peak { strong weak }",
        "questions": "questions tying for triphone { ask L, R about classes }",
        "rare": "rare (peak: [-long], coda: empty) with weight: 0.1",
        "refine": "refine coda by presence { open = empty, closed = else }",
        "remove": "remove phone ʒ",
        "replace": "replace class V = V | {ə}",
        "silence": "silence sil",
        "test": "test height at peak by height",
        "tests": "tests under onset, peak",
        "unit": "unit rhyme = peak coda?",
    }
)
"""Each word that starts a declaration, with the example shown when such a declaration is wrong."""

_TERMINALS_IN_WORDS = frozendict(
    {
        "NAME": "a name",
        "PHONE": "a phone",
        "VALUE": "a feature value",
        "NUMBER": "a number",
        "QUOTED": "text in double quotes",
        "HEADING": "the declaration to remove",
        "COMPARISON": "`==`, `<=`, `>=`, `excludes`, `partition`, `parses`",
        "_EQUALS": "`=`",
        "LBRACE": "`{`",
        "LSQB": "`[`",
        "RBRACE": "`}`",
        "RSQB": "`]`",
        "RPAR": "`)`",
        "SLASH": "`/`",
        "_ABOUT": "`about`",
        "_ASK": "`ask`",
        "_AT": "`at`",
        "_BY": "`by`",
        "_FOR": "`for`",
        "_FROM": "`from`",
        "_ON": "`on`",
        "_UNDER": "`under`",
        "_UP_TO": "`up to`",
        "NEWLINE": "the end of the line",
    }
)
"""The grammar's terminals, in the order in which a message lists those that were expected."""

_PATTERN_STARTS = frozenset({"NAME", "LBRACE", "LSQB", "SLASH"})
_CLOSERS = frozendict(LBRACE="RBRACE", LSQB="RSQB", _OPEN="RPAR", SLASH="SLASH")
_NEXT_WORD = re.compile(r"\w+|\S")


def syntax_diagnostic(
    error: UnexpectedInput, accepts: set[str], read: list[Token], stretch: Span
) -> Diagnostic:
    """The diagnostic for a parse of `stretch` that failed after the tokens in `read`.

    `accepts` names the terminals that could have come next. The positions in `error` and in the
    tokens count from the start of `stretch`.
    """
    if isinstance(error, UnexpectedToken) and error.token.type in ("$END", "NEWLINE"):
        return _early_end(accepts, read, stretch)

    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    match = _NEXT_WORD.search(stretch.text, error.pos_in_stream or 0)
    word = match.group() if match else ""
    start = match.start() if match else 0
    span = _span_inside(stretch, start, len(word))
    # SOUND is the keyword `phone`, `silence` or `noise`, so a declaration could start here.
    if "SOUND" in accepts:
        return _unknown_keyword(word, span)
    message = f"expected {_expected(accepts)}, but found `{word}`"
    hint, choices = _hint_for_symbol(word, accepts)
    hint = hint or _example(read)
    return Diagnostic("error", "syntax", message, span, hint, fixes=respellings(word, choices))


def _early_end(accepts: set[str], read: list[Token], stretch: Span) -> Diagnostic:
    """The diagnostic for a line that ends in the middle of a declaration."""
    hint = _example(read)
    opener = _innermost_unclosed(read)
    if opener is not None and _CLOSERS[opener.type] in accepts:
        message = f"this `{opener[0]}` is never closed"
        span = _span_inside(stretch, opener.start_pos, 1)
        return Diagnostic("error", "unclosed", message, span, hint)
    last = next((token for token in reversed(read) if token.type != "NEWLINE"), None)
    if last:
        span = _span_inside(stretch, last.start_pos, len(last.split()[0]))
    else:
        span = _span_inside(stretch, 0, 0)
    message = f"the line ends too soon: expected {_expected(accepts)}"
    return Diagnostic("error", "syntax", message, span, hint)


def _unknown_keyword(word: str, span: Span) -> Diagnostic:
    message = f"no declaration starts with `{word}`"
    if keyword := nearest(word, KEYWORDS):
        hint = f"Did you mean `{keyword}`?"
        fixes = respellings(word, [keyword])
        return Diagnostic("error", "syntax", message, span, hint, fixes=fixes)
    hint = "To continue the line above, start this one with `|`, `-` or `&`."
    return Diagnostic("error", "syntax", message, span, hint)


def _hint_for_symbol(symbol: str, accepts: set[str]) -> tuple[str, list[str]]:
    """The hint for a symbol that is often misused, and what could be written instead of it."""
    if symbol == '"':
        hint = 'Close the quotes on the same line. A quote inside quotes is doubled: `""""`.'
        return hint, ['""""']
    if symbol in "“”":
        hint = f'`{symbol}` ({code_points(symbol)}) is a curly quote; type a straight one, `"`.'
        return hint, ['"']
    if "PHONE" in accepts and symbol in ("{", "[", "]", "}", "=", "/"):
        in_quotes = f'"{symbol}"'
        hint = f"If `{symbol}` is a phone or part of one, put that phone in quotes: `{in_quotes}`."
        return hint, [in_quotes]
    if "ANYTHING" in accepts and symbol in ("+", "*"):
        hint = "Feature values go in square brackets, as in `[+voice]`; any string is `...`."
        return hint, ["..."]
    return "", []


def _example(read: list[Token]) -> str:
    """A hint that shows the form of the first declaration among the tokens, if there is one."""
    for token in read:
        if token in KEYWORDS and token != "replace":
            return f"It is written like this: {KEYWORDS[token]}"
    return ""


def _span_inside(stretch: Span, offset: int | None, length: int) -> Span:
    """The span at an offset from the start of `stretch`, cut off at the end of `stretch`."""
    start = min(stretch.start + (offset or 0), stretch.end)
    end = min(start + length, stretch.end)
    return Span(stretch.source, start, end)


def _expected(accepts: set[str]) -> str:
    """The terminals in words. All those that can start a pattern are named as one."""
    choices = []
    if "ANYTHING" in accepts:
        choices.append("an operator" if "UNION_OR_DIFFERENCE" in accepts else "a pattern")
        accepts = accepts - _PATTERN_STARTS
    choices += [words for terminal, words in _TERMINALS_IN_WORDS.items() if terminal in accepts]
    return in_prose(choices, last="or")


def _innermost_unclosed(read: list[Token]) -> Token | None:
    opened: list[Token] = []
    for token in read:
        if opened and token.type == _CLOSERS[opened[-1].type]:
            opened.pop()
        elif token.type in _CLOSERS:
            opened.append(token)
    return opened[-1] if opened else None
