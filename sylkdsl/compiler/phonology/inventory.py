"""Features, phones, silences and aliases to an inventory."""

from collections.abc import Callable, Iterable

from attrs import evolve

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.gathering import Declarations, verify_plain
from sylkdsl.compiler.phonology.sounds import check_phone, check_values
from sylkdsl.compiler.report import Report, strings_listed
from sylkdsl.spec.inventory import Inventory, Phone
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

MAX_PHONES = 20_000
MAX_DERIVATIONS = 100

Evaluate = Callable[[tree.Pattern, Inventory], Strings | None]


def check_inventory(
    declarations: Declarations, evaluate: Evaluate, report: Report
) -> tuple[Inventory, dict[str, Span]]:
    """The inventory, and where each phone was declared."""
    features = {
        feature.name.text: (f"+{feature.name.text}", f"-{feature.name.text}")
        if feature.values is None
        else check_distinct(feature.values, report)
        for feature in declarations.of(tree.Feature)
    }
    bare = Inventory(features, {}, (), (), {})
    phones: dict[str, Phone] = {}
    pauses: dict[str, list[str]] = {"silence": [], "noise": []}
    places = {}
    for sound in declarations.of(tree.Sound):
        name = sound.name.text
        if not verify_label(sound.name, report):
            continue
        places[name] = sound.name.span
        if sound.keyword == "phone":
            phones[name] = Phone(name, _features(sound.features, [name], bare, report))
            continue
        pauses[sound.keyword].append(name)
        if sound.features:
            report.error(
                "bad-declaration", sound.features.span, f"a {sound.keyword} has no features"
            )
    aliases = {alias.name.text: alias.phone.text for alias in declarations.of(tree.Alias)}
    silences, noises = (tuple(sorted(names)) for names in pauses.values())
    inventory = Inventory(features, phones, silences, noises, aliases)
    for number, derivation in enumerate(declarations.of(tree.Derivation)):
        if number == MAX_DERIVATIONS or len(inventory.phones) > MAX_PHONES:
            message = f"the limits are {MAX_DERIVATIONS} derivations and {MAX_PHONES:,} phones"
            report.error("limit", derivation.name.span, message)
            break
        derived = _derive(derivation, inventory, evaluate, places, report)
        inventory = evolve(inventory, phones={**inventory.phones, **derived})
    unaliased = evolve(inventory, phones=dict(sorted(inventory.phones.items())), aliases={})
    aliases = {
        alias.name.text: alias.phone.text
        for alias in declarations.of(tree.Alias)
        if alias.phone.text not in declarations.removed_phones
        and verify_label(alias.name, report)
        and check_phone(alias.phone, unaliased, report)
    }
    return evolve(unaliased, aliases=aliases), places


def check_distinct(values: Iterable[tree.Word], report: Report) -> tuple[str, ...]:
    firsts: dict[str, tree.Word] = {}
    for value in values:
        if verify_plain(value, report) and firsts.setdefault(value.text, value) is not value:
            report.duplicate(f"`{value.text}`", value.span, firsts[value.text].span)
    return tuple(firsts)


def verify_label(word: tree.Word, report: Report) -> bool:
    if word.text.split() == [word.text] and word.text.isprintable():
        return True
    hint = "An empty label is always read as a pause." if not word.text else ""
    message = "a label cannot be empty, or hold a space or an invisible character"
    report.error("bad-name", word.span, message, hint)
    report.unsettled.add(word.text)
    return False


def _features(
    bundle: tree.Bundle | None, phones: Iterable[str], inventory: Inventory, report: Report
) -> dict[str, str]:
    if bundle is None:
        return {}
    values = check_values(bundle, inventory, report)
    if values is None:
        report.doubtful.update(phones)
        return {}
    for word, (feature, value, negated) in zip(bundle.values, values, strict=True):
        if negated:
            report.doubtful.update(phones)
            message = f"a phone cannot be declared as not `{value}`"
            report.error("bad-declaration", word.span, message, f"Say which `{feature}` it has.")
    return {feature: value for feature, value, _ in values}


def _derive(
    derivation: tree.Derivation,
    inventory: Inventory,
    evaluate: Evaluate,
    places: dict[str, Span],
    report: Report,
) -> dict[str, Phone]:
    span = derivation.diacritic.span
    diacritic = affix_pattern(derivation.diacritic.text)
    bases = evaluate(derivation.bases, inventory)
    if bases is None or not verify_label(derivation.diacritic, report):
        report.incomplete = report.lost_file = True
        return {}
    if strays := [base for base in bases if len(base) != 1 or base[0] in inventory.pauses]:
        message = f"a diacritic goes on single phones, and not on {strings_listed(strays)}"
        report.error("bad-declaration", derivation.bases.span, message)
        return {}
    names = {normalise(diacritic.replace("...", base, 1)): base for (base,) in sorted(bases)}
    changes = _features(derivation.features, names, inventory, report)
    for name in names:
        if places.setdefault(name, span) is not span:
            hint = f"Leave its base out with `- /{names[name]}/`."
            report.duplicate(f"phone `{name}`", span, places[name], hint)
    return {
        name: Phone(name, {**inventory.phones[base].features, **changes}, (base, diacritic))
        for name, base in names.items()
        if places[name] is span
    }


def affix_pattern(text: str) -> str:
    """`...ʲ` or `ⁿ...`: the dots stand for the base. A bare mark follows its base."""
    text = text.replace("…", "...").replace("◌", "...")
    return text if "..." in text else f"...{text}"
