"""`prior` declarations: the shares that a node's arcs are to have before any evidence."""

from typing import NamedTuple

from sylkdsl.compiler.network.refinements import locate_node
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.report import Report
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.network import Network
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree

# NumPy takes as long to import as the rest of a check, so only specs with priors pay for it.
lazy from sylkdsl.evidence.fitting import fit_priors

# These keep sums and ratios of amounts far inside a float's range. Judgements, not measured.
_MAX_RATIO = 1e12
_MAX_AMOUNT = 1e100


class DeclaredPrior(NamedTuple):
    """What one `prior` declaration asks of one site."""

    site: str
    shares: dict[int, float]
    """The share that each set is to have of the sets' union. The shares sum to 1."""
    span: Span


def check_priors(scope: Scope, splitter: Splitter) -> list[DeclaredPrior]:
    """Return the targets of every valid declaration, whatever the order of the spec's lines."""
    targets = []
    for prior in sorted(scope.declarations.of(tree.Prior), key=lambda prior: prior.name.text):
        arcs_by_site = []
        for site, node in locate_node(prior.node, scope):
            if refinement := splitter.find_or_divide(site, node, prior.split):
                arcs_by_site.append((site, refinement.arcs))
        names = list(dict.fromkeys(name for _, arcs in arcs_by_site for name in arcs))
        if not names:
            continue
        amounts = _check_amounts(prior, names, scope.report)
        if not amounts:
            continue
        for site, arcs in arcs_by_site:
            total = sum(amounts[name] for name in arcs)
            shares = {members: amounts[name] / total for name, members in arcs.items()}
            targets.append(DeclaredPrior(site.name, shares, prior.name.span))
    return targets


def _check_amounts(prior: tree.Prior, arcs: list[str], report: Report) -> dict[str, float] | None:
    """The amount of each arc, or None unless every arc has exactly one that is usable."""
    errors_before = report.errors
    largest = max((amount.value for _, amount in prior.shares), default=0)
    spans: dict[str, Span] = {}
    for arc, amount in prior.shares:
        if arc.text not in arcs and arc.span.source not in report.inherited:
            report.unknown("arc", arc.text, arc.span, arcs)
        elif arc.text in spans:
            report.duplicate(f"the prior of `{arc.text}`", arc.span, spans[arc.text])
        else:
            spans[arc.text] = arc.span
            _verify_usable(arc, amount, largest, report)
    if report.errors > errors_before:
        return None
    if unlisted := [arc for arc in arcs if arc not in spans]:
        names = in_prose(quoted(unlisted))
        message = f"this gives {names} no share, which would be a prior of zero"
        report.error("zero-prior", prior.split.span, message, "List every arc.")
        return None
    return {arc.text: amount.value for arc, amount in prior.shares}


def _verify_usable(arc: tree.Word, amount: tree.Number, largest: float, report: Report) -> None:
    if largest < _MAX_AMOUNT and amount.value > 0 and amount.value * _MAX_RATIO >= largest:
        return
    message = f"the prior of `{arc.text}` must be above zero, and 1e-12 of the largest or more"
    hint = "No evidence could bring it back. To rule it out, take it out of the constituent."
    report.error("zero-prior", amount.span, message, hint)


def with_priors(network: Network, targets: list[DeclaredPrior], report: Report) -> Network:
    """Return the network with weights that meet the targets, and report if they conflict."""
    if not targets:
        return network
    fitted, missed = fit_priors(network, [(target.site, target.shares) for target in targets])
    if missed is not None:
        message = "with the bans and the other priors, this leaves some combination all but no mass"
        hint = "Check that the shares of arcs that overlap, or that require each other, agree."
        report.error("conflicting-priors", targets[missed].span, message, hint)
    return fitted
