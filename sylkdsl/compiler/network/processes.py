"""`process` declarations to measurements.

The grammar takes any call in a process, and this module checks it against `SIGNATURES` in
`spec/processes.py`. So a new kind of measurement is added there, where the steps are listed, and
needs no code here. A call is one of these:

- a measurement, such as `mfcc(13, over: onset, parts: 3)`: see `_check_measurement`;
- a transform of measurements, such as `centred(log(pitch(over: peak)))`: see `_check_transform`.
  A new transform needs a name in `_TRANSFORMS`, a case in `_transformed`, and a field of
  `Measurement` for the code that computes the values to read.
"""

from collections.abc import Mapping
from math import inf

from attrs import evolve

from sylkdsl.compiler.report import Report
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.processes import (
    MAX_WINDOW_MS,
    POOLING,
    SIGNATURES,
    TRACKS,
    Edge,
    Measurement,
    Range,
    Window,
    is_within,
)
from sylkdsl.syntax import tree

type _Written = tree.Call | tree.Number | tree.Word
"""An argument as the parser gives it."""

_TRANSFORMS = ("log", "centred", "normalised")
_TIMED_EDGES = frozendict[str, Edge](before="before", after="after", around="around")


def check_processes(scope: Scope) -> dict[str, tuple[Measurement, ...]]:
    """Return the measurements of each process, with the processes sorted by name.

    A call that makes no measurement is reported and left out.
    """
    declared = sorted(scope.declarations.of(tree.Process), key=lambda process: process.name.text)
    processes = {}
    for process in declared:
        measurements = []
        for call in process.calls:
            measurements += _check_call(call, scope)
        processes[process.name.text] = tuple(measurements)
    return processes


def _check_call(call: tree.Call, scope: Scope) -> list[Measurement]:
    name = call.name.text
    if name in SIGNATURES:
        measurement = _check_measurement(call, scope)
        return [measurement] if measurement else []
    if name in _TRANSFORMS:
        return _check_transform(call, scope)
    scope.report.unknown("measurement", name, call.span, [*SIGNATURES, *_TRANSFORMS])
    return []


# Transforms


def _check_transform(call: tree.Call, scope: Scope) -> list[Measurement]:
    name = call.name.text
    inner_calls = [
        argument.value
        for argument in call.arguments
        if argument.key is None and isinstance(argument.value, tree.Call)
    ]
    measurements = []
    for inner_call in inner_calls:
        measurements += _check_call(inner_call, scope)

    has_only_calls = 0 < len(inner_calls) == len(call.arguments)
    if not has_only_calls or any(measurement.by_speaker for measurement in measurements):
        message = f"`{name}` takes measurements that are not yet set against their speaker"
        hint = 'For example: centred(log(column("f0")))'
        scope.report.error("bad-process", call.span, message, hint)
    if name == "log":
        _verify_positive(measurements, call, scope.report)
    return [_transformed(measurement, name) for measurement in measurements]


def _verify_positive(measurements: list[Measurement], call: tree.Call, report: Report) -> None:
    for measurement in measurements:
        function = measurement.function
        if measurement.log or not SIGNATURES[function].allows_log:
            message = f"`{function}` has values here that are not above 0, and so no logarithm"
            report.error("bad-process", call.span, message)
            return


def _transformed(measurement: Measurement, transform: str) -> Measurement:
    match transform:
        case "log":
            return evolve(measurement, log=True)
        case "centred":
            return evolve(measurement, by_speaker="centred")
        case _:
            return evolve(measurement, by_speaker="normalised")


# Measurements


def _check_measurement(call: tree.Call, scope: Scope) -> Measurement | None:
    function = call.name.text
    unnamed = [argument.value for argument in call.arguments if argument.key is None]
    named = {argument.key.text: argument.value for argument in call.arguments if argument.key}
    repeats_a_name = len(unnamed) + len(named) < len(call.arguments)

    window = None
    if SIGNATURES[function].window == "over":
        window = named.pop("over", None)
    elif SIGNATURES[function].window == "unnamed" and unnamed:
        window = unnamed.pop()

    measurement = _with_arguments(function, unnamed, named)
    if measurement and window:
        # Any window will do until the rest is known to be right, so one mistake gives one message.
        measurement = evolve(measurement, window=Window("over", ""))
    if repeats_a_name or measurement is None or not measurement.is_well_formed:
        message = f"`{function}` cannot take these arguments"
        scope.report.error("bad-process", call.span, message, _usage(function))
        return None
    if window is None:
        return measurement
    return evolve(measurement, window=_check_window(window, scope))


def _with_arguments(
    function: str, unnamed: list[_Written], named: Mapping[str, _Written]
) -> Measurement | None:
    """A measurement without a window, or None if an argument is a call or the pooling is wrong."""
    arguments = []
    for written in unnamed:
        value = _constant(written)
        if value is None:
            return None
        arguments.append(value)

    options = {}
    pooling: dict[str, int] = {}
    for key, written in named.items():
        value = _constant(written)
        if value is None:
            return None
        if function not in TRACKS or key not in POOLING:
            options[key] = value
        elif pooling or not is_within(value, POOLING[key]):
            return None
        else:
            pooling[key] = int(value)
    return Measurement(
        function,
        arguments=tuple(arguments),
        options=tuple(sorted(options.items())),
        parts=pooling.get("parts", 1),
        curve=pooling.get("curve", 0),
    )


def _constant(written: _Written) -> float | str | None:
    """A number, quoted text or bare name as its value. A call with arguments gives None."""
    if isinstance(written, tree.Number):
        return written.value
    if isinstance(written, tree.Word):
        return written.text
    return None if written.arguments else written.name.text


def _usage(function: str) -> str:
    """The hint for a wrong call: an example, and the range of every number."""
    signature = SIGNATURES[function]
    ranges: dict[str, Range] = {}
    if signature.argument_range:
        ranges["its numbers"] = signature.argument_range
    if function in TRACKS:
        ranges.update(POOLING)
    if signature.options:
        ranges.update(signature.options)
    limits = [f"{key} from {low:g} to {high:g}" for key, (low, high) in ranges.items()]
    return "; ".join([f"It is written like {signature.example}", *limits])


def _check_window(written: _Written, scope: Scope) -> Window | None:
    match written:
        case tree.Call(part, ()):
            window = Window("over", part.text)
        case tree.Call(
            tree.Word(edge),
            (
                tree.Argument(None, tree.Call(part, ())),
                tree.Argument(None, tree.Number(milliseconds)),
            ),
        ) if edge in _TIMED_EDGES and 0 < milliseconds <= MAX_WINDOW_MS:
            window = Window(_TIMED_EDGES[edge], part.text, milliseconds / 1000)
        case _:
            hint = (
                "Write a part, or `before(onset, 50)`, `after(coda, 50)` or `around(peak, 50)`, "
                f"with at most {MAX_WINDOW_MS} milliseconds."
            )
            scope.report.error("bad-process", written.span, "this is no window", hint)
            return None
    parts = [site.name for site in scope.shape.sites if site.declaration and not site.is_prosody]
    if part.text not in parts:
        scope.report.unknown("part of the syllable called", part.text, part.span, parts)
    return window


# Whole processes and tests


def verify_measurable(processes: Mapping[str, tuple[Measurement, ...]], scope: Scope) -> None:
    """Report the processes and tests that are well formed, but could never give a value."""
    for process in scope.declarations.of(tree.Process):
        for measurement in processes[process.name.text]:
            _verify_floor_below_ceiling(measurement, process, scope.report)
    for test in scope.declarations.of(tree.TestDeclaration):
        _verify_one_kind_of_input(test, processes, scope.report)


def _verify_floor_below_ceiling(
    measurement: Measurement, process: tree.Process, report: Report
) -> None:
    if measurement.function == "plugin":
        return  # only the plugin knows what its options mean
    options = dict(measurement.options)
    floor = float(options.get("floor", 0))
    ceiling = float(options.get("ceiling", inf))
    if floor >= ceiling:
        message = f"the floor of `{measurement.function}` is not below its ceiling"
        hint = f"No pitch is both above {floor:g} Hz and below {ceiling:g} Hz."
        report.error("bad-process", process.name.span, message, hint)


def _verify_one_kind_of_input(
    test: tree.TestDeclaration, processes: Mapping[str, tuple[Measurement, ...]], report: Report
) -> None:
    measurements: list[Measurement] = []
    for reference in test.processes:
        measurements += processes.get(".".join(reference.path), ())
    column_count = sum(measurement.is_column for measurement in measurements)
    if 0 < column_count < len(measurements):
        message = "a test learns from a table's columns or from sound, and this one uses both"
        hint = "Give the columns a process and a test of their own."
        span = test.processes[0].span.to(test.processes[-1].span)
        report.error("bad-process", span, message, hint)
