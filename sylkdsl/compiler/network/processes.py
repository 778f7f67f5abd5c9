"""`process` declarations."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import cast, get_args

from attrs import evolve

from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.processes import (
    FORMS,
    LONGEST_WINDOW_MS,
    POOLING,
    TRACKS,
    Edge,
    Measurement,
    Window,
    is_within,
)
from sylkdsl.syntax import tree

Value = tree.Call | tree.Number | tree.Word
_WRAPPERS = ("log", "centred", "normalised")
_POSITIVE = ("formants", "pitch", "column", "plugin")


def check_processes(scope: Scope) -> dict[str, tuple[Measurement, ...]]:
    processes = sorted(scope.declarations.of(tree.Process), key=lambda each: each.name.text)
    return {
        process.name.text: tuple(m for call in process.calls for m in _measurements(call, scope))
        for process in processes
    }


def _measurements(call: tree.Call, scope: Scope) -> Iterator[Measurement]:
    name, report = call.name.text, scope.report
    if name in FORMS:
        yield from filter(None, [_measurement(call, scope)])
        return
    if name not in _WRAPPERS:
        report.unknown("measurement", name, call.span, [*FORMS, *_WRAPPERS])
        return
    calls = [a.value for a in call.arguments if a.key is None and isinstance(a.value, tree.Call)]
    inner = [each for argument in calls for each in _measurements(argument, scope)]
    if not calls or len(calls) < len(call.arguments) or any(each.by_speaker for each in inner):
        message = f"`{name}` takes measurements that are not yet set against their speaker"
        report.error("bad-process", call.span, message, 'For example: centred(log(column("f0")))')
    if name == "log" and (signed := [m for m in inner if m.log or m.function not in _POSITIVE]):
        message = (
            f"`{signed[0].function}` has values here that are not above 0, and so no logarithm"
        )
        report.error("bad-process", call.span, message)
    for each in inner:
        if name == "log":
            yield evolve(each, log=True)
        else:
            yield evolve(each, by_speaker="centred" if name == "centred" else "normalised")


def _measurement(call: tree.Call, scope: Scope) -> Measurement | None:
    name, form = call.name.text, FORMS[call.name.text]
    values = [each.value for each in call.arguments if each.key is None]
    named = {each.key.text: each.value for each in call.arguments if each.key}
    has_repeats = len(values) + len(named) < len(call.arguments)
    over = values.pop() if name == "duration" and values else None
    if name in TRACKS or name == "plugin":
        over = named.pop("over", None)
    pooling = {key: _plain(named.pop(key)) for key in POOLING if key in named and name in TRACKS}
    arguments = tuple(plain for value in values if (plain := _plain(value)) is not None)
    options = {key: plain for key, value in named.items() if (plain := _plain(value)) is not None}
    is_plain = (
        not has_repeats
        and len(arguments) + len(options) == len(values) + len(named)
        and len(pooling) < len(POOLING)
        and all(is_within(value, POOLING[key]) for key, value in pooling.items())
    )
    # The window is checked last, so that one mistake gives one message.
    stand_in = Window("over", "") if over else None
    measurement = Measurement(name, arguments, tuple(sorted(options.items())), stand_in)
    if not is_plain or not measurement.is_well_formed:
        limits = {"its numbers": form.within} if form.within else {}
        limits |= {**POOLING, **(form.options or {})} if name in TRACKS else {}
        stated = [f"{key} from {low:g} to {high:g}" for key, (low, high) in limits.items()]
        hint = "; ".join([f"It is written like {form.example}", *stated])
        scope.report.error("bad-process", call.span, f"`{name}` cannot take these arguments", hint)
        return None
    return evolve(
        measurement,
        window=_window(over, scope) if over else None,
        parts=int(pooling.get("parts") or 1),
        curve=int(pooling.get("curve") or 0),
    )


def verify_measurable(processes: Mapping[str, tuple[Measurement, ...]], scope: Scope) -> None:
    """Report what is well formed, but could never give a value."""
    for process in scope.declarations.of(tree.Process):
        for measurement in processes[process.name.text]:
            options = dict(measurement.options) if measurement.function != "plugin" else {}
            floor, ceiling = float(options.get("floor", 0)), float(options.get("ceiling", inf))
            if floor >= ceiling:
                message = f"the floor of `{measurement.function}` is not below its ceiling"
                hint = f"No pitch is both above {floor:g} Hz and below {ceiling:g} Hz."
                scope.report.error("bad-process", process.name.span, message, hint)
    for test in scope.declarations.of(tree.Test):
        used = (processes.get(".".join(name.path), ()) for name in test.processes)
        if len({measurement.is_column for process in used for measurement in process}) > 1:
            message = "a test learns from a table's columns or from sound, and this one uses both"
            hint = "Give the columns a process and a test of their own."
            span = test.processes[0].span.to(test.processes[-1].span)
            scope.report.error("bad-process", span, message, hint)


def _plain(value: Value) -> float | str | None:
    if isinstance(value, tree.Call):
        return None if value.arguments else value.name.text
    return value.value if isinstance(value, tree.Number) else value.text


def _window(value: Value, scope: Scope) -> Window | None:
    match value:
        case tree.Call(part, ()):
            edge, milliseconds = "over", 0.0
        case tree.Call(
            tree.Word(edge),
            (
                tree.Argument(None, tree.Call(part, ())),
                tree.Argument(None, tree.Number(milliseconds)),
            ),
        ) if edge in get_args(Edge)[1:] and 0 < milliseconds <= LONGEST_WINDOW_MS:
            pass
        case _:
            hint = (
                "Write a part, or `before(onset, 50)`, `after(coda, 50)` or `around(peak, 50)`, "
                f"with at most {LONGEST_WINDOW_MS} milliseconds."
            )
            scope.report.error("bad-process", value.span, "this is no window", hint)
            return None
    spoken = [site.name for site in scope.shape.sites if site.declaration and not site.is_prosody]
    if part.text not in spoken:
        scope.report.unknown("part of the syllable called", part.text, part.span, spoken)
    return Window(cast(Edge, edge), part.text, milliseconds / 1000)
