"""`feature`, `phone`, `silence`, `noise`, `derive` and `alias` declarations to an inventory."""

from collections.abc import Callable, Iterable

from attrs import evolve

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.gathering import Declarations, verify_name
from sylkdsl.compiler.phonology.sounds import check_phone, check_values
from sylkdsl.compiler.report import Report, strings_listed
from sylkdsl.spec.inventory import Inventory, Phone
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

# Limits that docs/language.md states. They are judgements, not measured.
MAX_PHONES = 20_000
MAX_DERIVATIONS = 100

type PatternEvaluator = Callable[[tree.Pattern, Inventory], Strings | None]
"""Gives the strings of a pattern over an unfinished inventory, or None after a mistake."""


def check_inventory(
    declarations: Declarations, evaluate: PatternEvaluator, report: Report
) -> tuple[Inventory, dict[str, Span]]:
    """Return the inventory, with its phones sorted, and where each phone or pause is declared.

    Derivations apply in the order in which they are written, each to the phones made so far.
    """
    inventory, spans = _check_sounds(declarations, report)
    for number, derivation in enumerate(declarations.of(tree.Derivation)):
        if number == MAX_DERIVATIONS or len(inventory.phones) > MAX_PHONES:
            message = f"the limits are {MAX_DERIVATIONS} derivations and {MAX_PHONES:,} phones"
            report.error("limit", derivation.name.span, message)
            break
        derived = _derive(derivation, inventory, evaluate, spans, report)
        inventory = evolve(inventory, phones={**inventory.phones, **derived})
    sorted_phones = dict(sorted(inventory.phones.items()))
    without_aliases = evolve(inventory, phones=sorted_phones, aliases={})
    aliases = _check_aliases(declarations, without_aliases, report)
    return evolve(without_aliases, aliases=aliases), spans


def _check_features(declarations: Declarations, report: Report) -> dict[str, tuple[str, ...]]:
    """The values of each feature. One that lists none is binary."""
    features: dict[str, tuple[str, ...]] = {}
    for feature in declarations.of(tree.Feature):
        name = feature.name.text
        if feature.values is None:
            features[name] = (f"+{name}", f"-{name}")
        else:
            features[name] = check_distinct(feature.values, report)
    return features


def _check_sounds(declarations: Declarations, report: Report) -> tuple[Inventory, dict[str, Span]]:
    """The inventory before any derivation. Aliases may name derived phones, so are unchecked."""
    features = _check_features(declarations, report)
    features_only = Inventory(features, phones={}, silences=(), noises=(), aliases={})
    phones = {}
    pauses: dict[str, list[str]] = {"silence": [], "noise": []}
    spans = {}
    for sound in declarations.of(tree.PhoneDeclaration):
        if not verify_label(sound.name, report):
            continue
        name = sound.name.text
        spans[name] = sound.name.span
        if sound.keyword == "phone":
            phones[name] = Phone(name, _check_bundle(sound.features, [name], features_only, report))
            continue
        pauses[sound.keyword].append(name)
        if sound.features:
            message = f"a {sound.keyword} has no features"
            report.error("bad-declaration", sound.features.span, message)
    inventory = Inventory(
        features,
        phones,
        silences=tuple(sorted(pauses["silence"])),
        noises=tuple(sorted(pauses["noise"])),
        aliases={alias.name.text: alias.phone.text for alias in declarations.of(tree.Alias)},
    )
    return inventory, spans


def _check_aliases(
    declarations: Declarations, inventory: Inventory, report: Report
) -> dict[str, str]:
    aliases = {}
    for alias in declarations.of(tree.Alias):
        if alias.phone.text in declarations.removed_phones:
            continue
        if verify_label(alias.name, report) and check_phone(alias.phone, inventory, report):
            aliases[alias.name.text] = alias.phone.text
    return aliases


def check_distinct(values: Iterable[tree.Word], report: Report) -> tuple[str, ...]:
    """Return the words in order. Any that repeats or cannot be a name is reported and left out."""
    spans: dict[str, Span] = {}
    for value in values:
        if not verify_name(value, report):
            continue
        if value.text in spans:
            report.duplicate(f"`{value.text}`", value.span, spans[value.text])
        else:
            spans[value.text] = value.span
    return tuple(spans)


def verify_label(word: tree.Word, report: Report) -> bool:
    """Whether a word could be a label in a transcription. If not, it is reported."""
    if word.text.split() == [word.text] and word.text.isprintable():
        return True
    hint = "" if word.text else "An empty label is always read as a pause."
    message = "a label cannot be empty, or hold a space or an invisible character"
    report.error("bad-name", word.span, message, hint)
    report.failed_names.add(word.text)
    return False


def _check_bundle(
    bundle: tree.Bundle | None, phones: Iterable[str], inventory: Inventory, report: Report
) -> dict[str, str]:
    """The value that a bundle gives each feature. A mistake makes `phones` doubtful."""
    if bundle is None:
        return {}
    values = check_values(bundle, inventory, report)
    if values is None:
        report.failed_phones.update(phones)
        return {}
    for word, (feature, value, negated) in zip(bundle.values, values, strict=True):
        if negated:
            report.failed_phones.update(phones)
            message = f"a phone cannot be declared as not `{value}`"
            report.error("bad-declaration", word.span, message, f"Say which `{feature}` it has.")
    return {feature: value for feature, value, _ in values}


def _derive(
    derivation: tree.Derivation,
    inventory: Inventory,
    evaluate: PatternEvaluator,
    spans: dict[str, Span],
    report: Report,
) -> dict[str, Phone]:
    """The new phones that one derivation makes, which are also entered in `spans`."""
    bases = evaluate(derivation.bases, inventory)
    if bases is None or not verify_label(derivation.diacritic, report):
        # Any unknown phone might have been made here, just as if a whole file were missing.
        report.incomplete = True
        report.lost_file = True
        return {}
    if unfit := [base for base in bases if len(base) != 1 or base[0] in inventory.pauses]:
        message = f"a diacritic goes on single phones, and not on {strings_listed(unfit)}"
        report.error("bad-declaration", derivation.bases.span, message)
        return {}

    span = derivation.diacritic.span
    diacritic = affix_pattern(derivation.diacritic.text)
    base_of = {normalise(diacritic.replace("...", base, 1)): base for (base,) in sorted(bases)}
    changes = _check_bundle(derivation.features, base_of, inventory, report)
    derived = {}
    for name, base in base_of.items():
        first = spans.setdefault(name, span)
        if first is span:
            features = {**inventory.phones[base].features, **changes}
            derived[name] = Phone(name, features, origin=(base, diacritic))
        else:
            hint = f"Leave its base out with `- /{base}/`."
            report.duplicate(f"phone `{name}`", span, first, hint)
    return derived


def affix_pattern(text: str) -> str:
    """Write an affix with three dots for its base. A bare mark follows its base.

    >>> affix_pattern("ʲ"), affix_pattern("ⁿ◌")
    ('...ʲ', 'ⁿ...')
    """
    text = text.replace("…", "...").replace("◌", "...")
    return text if "..." in text else f"...{text}"
