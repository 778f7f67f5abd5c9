import json
import pickle
from functools import cached_property

import attrs
import pytest

import sylkdsl
from sylkdsl.spec.immutable import as_plain_data
from sylkdsl.spec.inventory import Phone

SPECS = ["english", "english-hts", "mandarin", "russian", "vowels"]
ATOMS = (str, int, float, type(None))


def public_attributes(value):
    """The names of an attrs object's fields, and of what it works out once and keeps."""
    kind = type(value)
    # In a class with slots, attrs gives each cached property a slot.
    kept = {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if isinstance(member, cached_property) or name in vars(base).get("__slots__", ())
    }
    return sorted(name for name in kept | set(attrs.fields_dict(kind)) if name[0] != "_")


def mutable_parts(value, path, seen):
    """The path to everything inside a value that could be changed."""
    if isinstance(value, ATOMS) or id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, frozendict):
        for key, item in value.items():
            yield from mutable_parts(key, f"a key of {path}", seen)
            yield from mutable_parts(item, f"{path}[{key!r}]", seen)
    elif isinstance(value, tuple | frozenset):
        for item in value:
            yield from mutable_parts(item, f"{path}[...]", seen)
    elif attrs.has(type(value)) and attrs.inspect(type(value)).is_frozen:
        for name in public_attributes(value):
            yield from mutable_parts(getattr(value, name), f"{path}.{name}", seen)
    else:
        yield path


def test_the_walk_finds_what_is_mutable_in_fields_and_in_cached_properties():
    @attrs.frozen
    class Leaky:
        items: tuple

        @cached_property
        def index(self):
            return {}

    found = mutable_parts(Leaky((1, [2])), "leaky", {})
    assert list(found) == ["leaky.index", "leaky.items[...]"]


@pytest.mark.parametrize("name", SPECS)
def test_nothing_in_a_compiled_spec_can_be_changed(name):
    assert list(mutable_parts(sylkdsl.load(name), "spec", {})) == []


def test_nothing_in_the_spec_of_a_stored_model_can_be_changed():
    assert list(mutable_parts(sylkdsl.load_model("english").spec, "spec", {})) == []


def test_a_pickled_spec_is_equal_and_still_immutable():
    spec = sylkdsl.load("english")
    spec.alphabet("arpabet").read(["AH1"])
    copy = pickle.loads(pickle.dumps(spec))
    assert copy == spec
    assert hash(copy) == hash(spec)
    assert copy.texts == spec.texts
    assert list(mutable_parts(copy, "spec", {})) == []


def test_a_dict_that_a_caller_passes_is_copied():
    features = {"voice": "+voice"}
    phone = Phone("b", features)
    features["voice"] = "-voice"
    assert phone.features == {"voice": "+voice"}


def test_an_inventory_becomes_json_with_its_fields_and_nothing_else():
    inventory = sylkdsl.load("english").inventory
    data = json.loads(json.dumps(as_plain_data(inventory)))
    assert list(data) == ["features", "phones", "silences", "noises", "aliases"]
    assert data["phones"]["p"]["features"] == inventory.phones["p"].features
