"""`process` declarations."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple, cast, get_args

from attrs import evolve

from sylkdsl.compiler.scope import Scope
from sylkdsl.model.processes import Edge, Measurement, Window
from sylkdsl.syntax import tree

Value = tree.Call | tree.Number | tree.Word
Range = tuple[float, float]


class _Form(NamedTuple):
    example: str
    counts: range
    """How many arguments it takes without a name."""
    within: Range | None = None
    """Their range, if they are numbers."""
    options: Mapping[str, Range] | None = None


_NONE, _ONE = range(1), range(1, 2)
_PITCH_RANGE = {"floor": (30.0, 500.0), "ceiling": (100.0, 2000.0)}
_TRACKS = {
    "mfcc": _Form("mfcc(13, over: onset, parts: 3)", _ONE, (1, 32)),
    "bands": _Form("bands(0, 500, 2000, 8000, over: coda)", range(2, 66), (0, 8000)),
    "moments": _Form("moments(over: onset)", _NONE),
    "formants": _Form("formants(3, over: peak, curve: 3)", _ONE, (1, 4), {"ceiling": (3000, 8000)}),
    "pitch": _Form("pitch(over: peak, parts: 2)", _NONE, None, _PITCH_RANGE),
    "voicing": _Form("voicing(over: before(peak, 50))", _NONE, None, _PITCH_RANGE),
    "posteriors": _Form("posteriors(over: coda, parts: 3)", _NONE),
    "encoder": _Form('encoder("a/name", layer: 7, over: peak)', _ONE, None, {"layer": (0, 99)}),
}
_FORMS = _TRACKS | {
    "duration": _Form("duration(peak)", _ONE),
    "spacing": _Form("spacing", _NONE),
    "column": _Form('column("f1", "f2")', range(1, 10_000)),
    "plugin": _Form('plugin("jitter", over: peak)', _ONE),
}
_WRAPPERS = ("log", "centred", "normalised")
_POSITIVE = ("formants", "pitch", "column", "plugin")
_POOLING = {"parts": (1.0, 50.0), "curve": (1.0, 8.0)}
_LONGEST_WINDOW_MS = 1000


def check_processes(scope: Scope) -> dict[str, tuple[Measurement, ...]]:
    processes = sorted(scope.declarations.of(tree.Process), key=lambda each: each.name.text)
    return {
        process.name.text: tuple(m for call in process.calls for m in _measurements(call, scope))
        for process in processes
    }


def _measurements(call: tree.Call, scope: Scope) -> Iterator[Measurement]:
    name, report = call.name.text, scope.report
    if name in _FORMS:
        yield from filter(None, [_measurement(call, scope)])
        return
    if name not in _WRAPPERS:
        report.unknown("measurement", name, call.span, [*_FORMS, *_WRAPPERS])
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
    name, form = call.name.text, _FORMS[call.name.text]
    values = [each.value for each in call.arguments if each.key is None]
    named = {each.key.text: each.value for each in call.arguments if each.key}
    repeated = len(values) + len(named) < len(call.arguments)
    windowed = name in _TRACKS or name == "plugin"
    over = values.pop() if name == "duration" and len(values) == 1 else None
    over = named.pop("over", None) if windowed else over
    arguments = [_plain(value) for value in values]
    options = {key: _plain(value) for key, value in named.items()}
    ranges = {**_POOLING, **(form.options or {})} if name in _TRACKS else {}
    fits = (
        not repeated
        and (over is not None) == (windowed or name == "duration")
        and len(call.arguments) - len(named) - windowed in form.counts
        and all(_is_within(each, form.within) for each in arguments)
        and (name != "bands" or all(float(a) < float(b) for a, b in pairwise(map(str, arguments))))
        and all(
            name == "plugin" or (k in ranges and _is_within(v, ranges[k]))
            for k, v in options.items()
        )
        and not _POOLING.keys() <= options.keys()
        and None not in options.values()
        and (name != "encoder" or "layer" in options)
    )
    if not fits:
        limits = {"its numbers": form.within} if form.within else {}
        stated = [
            f"{key} from {low:g} to {high:g}" for key, (low, high) in (limits | ranges).items()
        ]
        hint = f"It is written like {form.example}" + "".join(f"; {each}" for each in stated)
        scope.report.error("bad-process", call.span, f"`{name}` cannot take these arguments", hint)
        return None
    window = _window(over, scope) if over else None
    pooling = [int(str(options.pop(key, 0)).partition(".")[0]) if ranges else 0 for key in _POOLING]
    kept = tuple((key, value) for key, value in sorted(options.items()) if value is not None)
    listed = tuple(each for each in arguments if each is not None)
    return Measurement(name, listed, kept, window, pooling[0] or 1, pooling[1])


def _plain(value: Value) -> float | str | None:
    if isinstance(value, tree.Call):
        return None if value.arguments else value.name.text
    return value.value if isinstance(value, tree.Number) else value.text


def _is_within(value: float | str | None, limits: Range | None) -> bool:
    if limits is None:
        return isinstance(value, str)
    return isinstance(value, float) and value.is_integer() and limits[0] <= value <= limits[1]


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
        ) if edge in get_args(Edge)[1:] and 0 < milliseconds <= _LONGEST_WINDOW_MS:
            pass
        case _:
            hint = (
                "Write a part, or `before(onset, 50)`, `after(coda, 50)` or `around(peak, 50)`, "
                f"with at most {_LONGEST_WINDOW_MS} milliseconds."
            )
            scope.report.error("bad-process", value.span, "this is no window", hint)
            return None
    spoken = [site.name for site in scope.shape.sites if site.declaration and not site.is_prosody]
    if part.text not in spoken:
        scope.report.unknown("part of the syllable called", part.text, part.span, spoken)
    return Window(cast(Edge, edge), part.text, milliseconds / 1000)
