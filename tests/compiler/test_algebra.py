"""Patterns mean the same whether they are expanded or matched, and what sets of strings say."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sylkdsl

UNIVERSE = {"".join(s) for n in range(5) for s in product("abc", repeat=n)}
ATOMS = {
    "any": set("abc"),
    "empty": {""},
    "{a b}": set("ab"),
    "/c/": {"c"},
    "/a b/": {"ab"},
    "...": UNIVERSE,
}
OPERATIONS = {
    "|": set.union,
    "&": set.intersection,
    "-": set.difference,
    "": lambda left, right: {a + b for a in left for b in right} & UNIVERSE,
}


def joined(left, operator, right):
    left_text, left_strings = left
    right_text, right_strings = right
    strings = OPERATIONS[operator](left_strings, right_strings)
    return f"({left_text} {operator} {right_text})", strings


def optional(pattern):
    text, strings = pattern
    return f"({text})?", strings | {""}


patterns = st.recursive(
    st.sampled_from(list(ATOMS.items())),
    lambda inner: (
        st.builds(joined, inner, st.sampled_from(list(OPERATIONS)), inner) | inner.map(optional)
    ),
    max_leaves=7,
)


@given(patterns)
def test_a_pattern_is_its_set_of_strings(pattern):
    text, expected = pattern
    spec = sylkdsl.check_text(f"phone a b c\nclass A = any? any? any? any? & {text}").require()
    assert {"".join(string) for string in spec.classes["A"]} == expected
    if "..." not in text:
        expanded = sylkdsl.check_text(f"phone a b c\nclass A = {text}").require().classes["A"]
        assert {"".join(string) for string in expanded} & UNIVERSE == expected


@pytest.mark.parametrize(
    ("pattern", "members"),
    [
        ("[stop -voice]", ["k", "p", "t"]),
        ("[alveolar -liquid]", ["d", "s", "t"]),
        ("[height=high]", ["iː", "ɪ"]),
        ("[-long]", ["ɪ"]),
        ("{p, t} /l/? & ... /l/", ["p l", "t l"]),
        ("/p/ | /t/ - /p/ | /p/", ["p", "t"]),
        ("/p/ | /t/ & /k/", ["p"]),
        ("any & {sil}", []),
        ("onset.none", [""]),
        ("onset.manner.plosive.voiced", ["b", "d", "b l"]),
        ("voiced & cluster", ["b l"]),
        ("peak.+long & peak.high", ["iː"]),
        ("rhyme.free", ["iː", "ɑː"]),
        ("(peak: [-long], coda: /p/?)", ["ɪ p"]),
    ],
)
def test_the_core_notation(pattern, members):
    assert sylkdsl.show("toy", pattern) == members


def test_the_toy_language_has_the_sizes_that_its_declarations_imply():
    sizes = {
        node: len(sylkdsl.show("toy", node)) for node in ("onset", "onset.plosive", "peak", "coda")
    }
    assert sizes == {"onset": 17, "onset.plosive": 13, "peak": 3, "coda": 14}


def test_a_unit_lists_its_permitted_combinations():
    assert len(sylkdsl.show("toy", "syllable")) == 17 * (3 * 14 - 1)


def test_a_huge_pattern_may_still_filter():
    assert sylkdsl.show("toy", "onset & any any any any? any? any? any? any? any? any?") == [
        "s k l",
        "s p l",
    ]


def test_long_chains_and_unions_need_no_recursion():
    chain = [f"class c{n} = c{n + 1}" for n in range(3000)] + ["class c3000 = /a/"]
    union = f"class all = {' | '.join(f'c{n}' for n in range(3000))}"
    assert sylkdsl.check_text("\n".join(["phone a", union, *chain])).require().classes["all"] == {
        ("a",)
    }


@pytest.mark.parametrize(
    "text",
    [
        "class A = " + "(" * 5000 + "any" + ")" * 5000,
        "class c0 = /a/\n" + "".join(f"class c{n + 1} = c{n} c{n}\n" for n in range(60)),
        "constituent u0 = any\n" + "".join(f"unit u{n + 1} = l: u{n} r: u{n}\n" for n in range(40)),
        "constituent u0 = any\n" + "".join(f"unit u{n + 1} = u{n}\n" for n in range(2000)),
        "".join(f"derive {chr(0x2B0 + n)} [] from any\n" for n in range(40)),
        "class A = nothing\n" + "".join(f"class c{n} = what{n}\n" for n in range(5000)),
        "constituent x = any any any any any\nunit u = p: x q: x r: x s: x\n"
        + "".join(
            f"rare ({p}: {'any ' * n}/a/ ..., s: {'any ' * n}/a/ ...)\n"
            for p in "pqr"
            for n in range(5)
        ),
    ],
    ids=["nesting", "doubling", "wide units", "deep units", "diacritics", "errors", "table"],
)
def test_what_would_explode_meets_a_stated_limit(text):
    assert "limit" in {d.code for d in sylkdsl.check_text("phone a b\n" + text).diagnostics}
