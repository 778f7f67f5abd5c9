"""Evaluating declarations in whatever order their names need.

A task waits until each name that it uses stands for something, and is woken only by the event
that it waits for. So a chain of any length takes linear time and no recursion.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

from attrs import define

from sylkdsl.compiler.names import Missing
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.syntax import tree

# How much of a cycle a message shows. Both are judgements, not measured.
_MAX_NAMES_SHOWN = 8
_MAX_PLACES_SHOWN = 3


@define(eq=False)
class Task:
    """One declaration that is to be evaluated once the names in it have their meanings."""

    name: tree.Word
    provides: list[str]
    """The names that it gives a meaning to."""
    needs: list[tuple[tree.Reference, SiteBuilder | None]]
    """The paths that it still waits for, each with the site from which it is looked up."""
    perform: Callable[[], Iterable[Hashable] | None]
    """Does the work and returns the events that others may wait for, or None if it failed."""
    loose: bool = False
    """Whether an arc's name alone will do. That is allowed only once nothing else can move, since
    a refinement still to come could give the name a nearer meaning."""
    missing: Missing | None = None
    """What it last had to wait for."""


def settle(tasks: list[Task], scope: Scope) -> None:
    """Perform each task once, after those that it needs. Cycles and unknown names are reported."""
    worklist = _Worklist(tasks, scope)
    worklist.run(tasks)
    for task in list(worklist.unfinished):
        task.loose = True
        worklist.run([task])

    stuck = list(worklist.unfinished)
    for task in [*worklist.failed, *stuck]:
        scope.report.failed_names.update(task.provides)
    for cycle in _cycles(stuck):
        _report_cycle(cycle, scope)
    for task in stuck:
        task.perform()  # It fails, and reports the names that nothing provides.
    _verify_meanings_unchanged(scope)


class _Worklist:
    def __init__(self, tasks: list[Task], scope: Scope) -> None:
        self.unfinished = dict.fromkeys(tasks)
        self.failed: list[Task] = []
        self._scope = scope
        self._waiting: dict[Hashable, list[Task]] = defaultdict(list)

    def run(self, tasks: list[Task]) -> None:
        """Perform those of the tasks that are ready, and all that become ready as a result."""
        queue = deque(tasks)
        while queue:
            task = queue.popleft()
            if task not in self.unfinished:
                continue
            if missing := self._unmet_need(task):
                task.missing = missing
                self._waiting[missing.awaits].append(task)
                continue
            del self.unfinished[task]
            events = task.perform()
            if events is None:
                self.failed.append(task)
                continue
            for event in events:
                queue.extend(self._waiting.pop(event, ()))

    def _unmet_need(self, task: Task) -> Missing | None:
        """Needs that are met are dropped from the task, so that none is looked up again."""
        while task.needs:
            reference, near = task.needs[-1]
            if missing := self._scope.missing(reference, near, task.loose):
                return missing
            task.needs.pop()
        return None


def _cycles(stuck: list[Task]) -> Iterable[list[Task]]:
    """Each ring of tasks in which every one waits for a name that the next provides."""
    providers = {word: task for task in stuck for word in task.provides}
    seen: set[Task] = set()
    for start in stuck:
        path: list[Task] = []
        task: Task | None = start
        while task and task not in seen:
            seen.add(task)
            path.append(task)
            task = providers.get(task.missing.word) if task.missing else None
        if task and task in path:
            yield path[path.index(task) :]


def _report_cycle(cycle: list[Task], scope: Scope) -> None:
    first, *others = [task.name for task in cycle]
    shown = [task.name.text for task in cycle[:_MAX_NAMES_SHOWN]]
    if len(cycle) > _MAX_NAMES_SHOWN:
        shown.append("…")
    shown.append(first.text)
    message = f"`{first.text}` is defined by itself: {' → '.join(shown)}"
    related = [(name.span, "through this") for name in others[:_MAX_PLACES_SHOWN]]
    scope.report.error("cycle", first.span, message, "", *related)


def _verify_meanings_unchanged(scope: Scope) -> None:
    """A later refinement may have given a second meaning to a name that was already used."""
    for (_, near), (reference, before) in list(scope.located.items()):
        after = scope.locate(reference, near)
        if after and after != before:
            scope.report_ambiguous(reference, after + before)
    scope.located.clear()
