"""`prior` declarations: shares that a node's arcs are to have before any evidence."""

from sylkdsl.compiler.network.refinements import sites_of
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.report import Report
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.network import Network
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree

Target = tuple[str, dict[int, float]]
"""A site, and the share of each of some sets within their union."""

WIDEST_RATIO = 1e12


def check_priors(scope: Scope, splitter: Splitter) -> list[tuple[Target, Span]]:
    targets = []
    for prior in sorted(scope.declarations.of(tree.Prior), key=lambda each: each.name.text):
        located = (scope.locate(prior.node) if sites_of(prior.node, scope) else None) or []
        divided = [(site, splitter.existing(site, node, prior.split)) for site, node in located]
        arcs = [(site, refinement.arcs) for site, refinement in divided if refinement]
        names = list(dict.fromkeys(name for _, each in arcs for name in each))
        if names and (amounts := _check_amounts(prior, names, scope.report)):
            for site, each in arcs:
                total = sum(amounts[name] for name in each)
                shares = {members: amounts[name] / total for name, members in each.items()}
                targets.append(((site.name, shares), prior.name.span))
    return targets


def _check_amounts(prior: tree.Prior, arcs: list[str], report: Report) -> dict[str, float] | None:
    firsts: dict[str, tree.Word] = {}
    errors = report.errors
    largest = max((amount.value for _, amount in prior.shares), default=0)
    for arc, amount in prior.shares:
        if arc.text not in arcs and arc.span.source not in report.inherited:
            report.unknown("arc", arc.text, arc.span, arcs)
        elif firsts.setdefault(arc.text, arc) is not arc:
            report.duplicate(f"the prior of `{arc.text}`", arc.span, firsts[arc.text].span)
        elif not (largest < 1e100 and amount.value > 0 and amount.value * WIDEST_RATIO >= largest):
            message = (
                f"the prior of `{arc.text}` must be above zero, and 1e-12 of the largest or more"
            )
            hint = (
                "No evidence could bring it back. To rule it out, take it out of the constituent."
            )
            report.error("zero-prior", amount.span, message, hint)
    left = [arc for arc in arcs if arc not in firsts]
    if left and report.errors == errors:
        message = f"this gives {in_prose(quoted(left))} no share, which would be a prior of zero"
        report.error("zero-prior", prior.split.span, message, "List every arc.")
    return None if left or report.errors > errors else {a.text: n.value for a, n in prior.shares}


def with_priors(network: Network, targets: list[tuple[Target, Span]], report: Report) -> Network:
    if not targets:
        return network
    # NumPy takes as long to import as the rest of a check, so only specs with priors pay for it.
    from sylkdsl.evidence.fitting import fit_priors

    fitted, missed = fit_priors(network, [target for target, _ in targets])
    if missed is not None:
        message = "with the bans and the other priors, this leaves some combination all but no mass"
        hint = "Check that the shares of arcs that overlap, or that require each other, agree."
        report.error("conflicting-priors", targets[missed][1], message, hint)
    return fitted
