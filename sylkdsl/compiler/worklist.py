"""Evaluating declarations in whatever order their names need.

A task waits until each name that it uses stands for something, and is woken only by the event
that it waits for. So a chain of any length takes linear time and no recursion.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

from attrs import define

from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Missing, Scope
from sylkdsl.syntax import tree


@define(eq=False)
class Task:
    name: tree.Word
    provides: list[str]
    needs: list[tuple[tree.Reference, SiteBuilder | None]]
    perform: Callable[[], Iterable[Hashable] | None]
    """Does the work and gives the events that others may wait for, or None if it failed."""
    loose: bool = False
    """Whether an arc's name alone will do. That is allowed only once nothing else can move, since
    a refinement still to come could give the name a nearer meaning."""
    missing: Missing | None = None


def settle(tasks: list[Task], scope: Scope) -> None:
    waiting: dict[Hashable, list[Task]] = defaultdict(list)
    unfinished = dict.fromkeys(tasks)
    failed: list[Task] = []

    def advance(ready: deque[Task]) -> None:
        while ready:
            task = ready.popleft()
            if task not in unfinished:
                continue
            while task.needs and not (missing := scope.missing(*task.needs[-1], task.loose)):
                task.needs.pop()
            if task.needs and missing:
                task.missing = missing
                waiting[missing.awaits].append(task)
                continue
            del unfinished[task]
            events = task.perform()
            if events is None:
                failed.append(task)
            for event in events or ():
                ready.extend(waiting.pop(event, ()))

    advance(deque(tasks))
    for task in list(unfinished):
        task.loose = True
        advance(deque([task]))
    scope.report.unsettled.update(word for task in [*failed, *unfinished] for word in task.provides)
    _report_cycles(list(unfinished), scope)
    for task in unfinished:
        task.perform()  # fails, and reports the names that nothing provides
    _verify_meanings_held(scope)


def _report_cycles(stuck: list[Task], scope: Scope) -> None:
    providers = {word: task for task in stuck for word in task.provides}
    seen: set[Task] = set()
    for start in stuck:
        path: list[Task] = []
        task: Task | None = start
        while task and task not in seen:
            seen.add(task)
            path.append(task)
            task = providers.get(task.missing.word) if task.missing else None
        if task in path and task:
            circle = [each.name for each in path[path.index(task) :]]
            names = [name.text for name in circle]
            shown = " → ".join([*(names if len(names) < 9 else [*names[:8], "…"]), names[0]])
            related = [(name.span, "through this") for name in circle[1:4]]
            message = f"`{names[0]}` is defined by itself: {shown}"
            scope.report.error("cycle", circle[0].span, message, "", *related)


def _verify_meanings_held(scope: Scope) -> None:
    """A later refinement may have given a second meaning to a name that was already used."""
    for (_, near), (reference, before) in list(scope.located.items()):
        now = scope.locate(reference, near)
        if now and now != before:
            scope.report_ambiguous(reference, now + before)
    scope.located.clear()
