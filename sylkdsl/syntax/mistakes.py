"""Syntax errors in the user's words."""

import re

from lark import Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from sylkdsl.support.diagnostics import Diagnostic, Span
from sylkdsl.support.wording import code_points, in_prose, nearest

# How each declaration is written, shown as the hint when one goes wrong.
KEYWORDS = {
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
_EXPECTED = {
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
    **{
        f"_{word.upper().replace(' ', '_')}": f"`{word}`"
        for word in ("about", "ask", "at", "by", "for", "from", "on", "under", "up to")
    },
    "NEWLINE": "the end of the line",
}
_IN_A_PATTERN = {"NAME", "LBRACE", "LSQB", "SLASH"}
_CLOSERS = {"LBRACE": "RBRACE", "LSQB": "RSQB", "_OPEN": "RPAR", "SLASH": "SLASH"}
_NEXT_WORD = re.compile(r"\w+|\S")


def describe(
    error: UnexpectedInput, accepts: set[str], read: list[Token], stretch: Span
) -> Diagnostic:
    """The diagnostic for a parse of `stretch` that failed after the tokens in `read`."""
    source = stretch.source

    def at(start: int | None, length: int) -> Span:
        offset = min(stretch.start + (start or 0), stretch.end)
        return Span(source, offset, min(offset + length, stretch.end))

    ended = isinstance(error, UnexpectedToken) and error.token.type in ("$END", "NEWLINE")
    keyword = next((token for token in read if token in KEYWORDS and token != "replace"), None)
    hint = f"It is written like this: {KEYWORDS[keyword]}" if keyword else ""
    if ended:
        if (opener := _unclosed(read)) is not None and _CLOSERS[opener.type] in accepts:
            message = f"this `{opener[0]}` is never closed"
            return Diagnostic("error", "unclosed", message, at(opener.start_pos, 1), hint)
        last = next((token for token in reversed(read) if token.type != "NEWLINE"), None)
        span = at(last.start_pos, len(last.split()[0])) if last else at(0, 0)
        message = f"the line ends too soon: expected {_expected(accepts)}"
        return Diagnostic("error", "syntax", message, span, hint)

    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    word = _NEXT_WORD.search(stretch.text, error.pos_in_stream or 0)
    found = word.group() if word else ""
    span = at(word.start() if word else 0, len(found))
    if "SOUND" in accepts:
        close = nearest(found, KEYWORDS)
        hint = f"Did you mean `{close}`?" if close else _CONTINUE
        return Diagnostic("error", "syntax", f"no declaration starts with `{found}`", span, hint)
    if found == '"':
        hint = 'Close the quotes on the same line. A quote inside quotes is doubled: `""""`.'
    elif found in "“”":
        hint = f'`{found}` ({code_points(found)}) is a curly quote; type a straight one, `"`.'
    elif "PHONE" in accepts and found in ("{", "[", "]", "}", "=", "/"):
        hint = f'If `{found}` is a phone or part of one, put that phone in quotes: `"{found}"`.'
    elif "ANYTHING" in accepts and found in ("+", "*"):
        hint = "Feature values go in square brackets, as in `[+voice]`; any string is `...`."
    message = f"expected {_expected(accepts)}, but found `{found}`"
    return Diagnostic("error", "syntax", message, span, hint)


_CONTINUE = "To continue the line above, start this one with `|`, `-` or `&`."


def _expected(accepts: set[str]) -> str:
    if "ANYTHING" in accepts:
        start = ["an operator"] if "UNION_OR_DIFFERENCE" in accepts else ["a pattern"]
        accepts = accepts - _IN_A_PATTERN
    else:
        start = []
    return in_prose(
        start + [text for name, text in _EXPECTED.items() if name in accepts], last="or"
    )


def _unclosed(read: list[Token]) -> Token | None:
    opened: list[Token] = []
    for token in read:
        if opened and token.type == _CLOSERS[opened[-1].type]:
            opened.pop()
        elif token.type in _CLOSERS:
            opened.append(token)
    return opened[-1] if opened else None
