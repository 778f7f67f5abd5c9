"""Mutation testing of the numerical modules: `python benchmarks/mutants.py [FILE...]`.

Each operator, number and truth value in `evidence` and `trees` is changed in turn, in a forked
process that runs the tests which reach that line. Survivors are listed, unless equivalents.txt
says why they give the same results. It needs Linux or macOS.
"""

import ast
import gc
import os
import signal
import sys
import threading
from collections import Counter, defaultdict
from multiprocessing import Pipe
from multiprocessing.connection import wait
from pathlib import Path
from time import perf_counter
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol
from hypothesis import Phase, settings
from timing import ROOT, table

SLOWEST_TEST = 3
"""Seconds. A slower one is not used."""
EQUIVALENTS = set(Path(__file__).with_name("equivalents.txt").read_text("utf-8").splitlines())
FILE_HANDLING = {
    *("json_lines", "network_json"),
    *("accumulate", "chains", "export", "planning", "questions", "settings", "storage"),
}
"""These modules are left out: they read and write files, and are tested through the commands."""
OPPOSITES = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.BitXor: ast.BitOr},
    **{ast.LShift: ast.RShift, ast.RShift: ast.LShift, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is},
    **{ast.In: ast.NotIn, ast.NotIn: ast.In},
}
NAMES = {"min": "max", "minimum": "maximum", "argmin": "argmax", "any": "all"}
NAMES |= {new: old for old, new in NAMES.items()}


def changes(node):
    """Each is a field of the node, and a wrong value for it."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in OPPOSITES:
            yield "op", OPPOSITES[type(node.op)]()
        case ast.UnaryOp():
            yield "operand", ast.UnaryOp(node.op, node.operand)
        case ast.Compare():
            for at, each in enumerate(node.ops):
                yield "ops", [*node.ops[:at], OPPOSITES[type(each)](), *node.ops[at + 1 :]]
        case ast.Constant(value=bool()):
            yield "value", not node.value
        case ast.Constant(value=int() | float()) if node.value + 1 != node.value:
            yield "value", node.value + 1
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in NAMES:
            yield node._fields[isinstance(node, ast.Attribute)], NAMES[name]


def mutants(path: Path):
    """Each change, with the module's tree, its function, its statement's line and its context."""
    tree = ast.parse(path.read_text("utf-8"))
    tops = [
        each for top in tree.body for each in (top.body if isinstance(top, ast.ClassDef) else [top])
    ]

    def within(node, line, above):
        line, above = (node.lineno, []) if isinstance(node, ast.stmt) else (line, above)
        above = [*above, node] if isinstance(node, ast.expr | ast.Assign | ast.AugAssign) else above
        yield from ((node, *change, line, above[-3:][0]) for change in changes(node))
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                    yield from within(child, line, above)

    for function in (each for each in tops if isinstance(each, ast.FunctionDef)):
        for statement in function.body:
            yield from ((tree, function.name, *each) for each in within(statement, 0, []))


def codes(code: CodeType):
    yield code
    for each in code.co_consts:
        yield from codes(each) if isinstance(each, CodeType) else ()


def forked(work, *arguments):
    ours, theirs = Pipe()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            theirs.send(work(*arguments))
        finally:
            os._exit(0)
    return ours, child


def result_of(connection, child, otherwise):
    try:
        return connection.recv()
    except EOFError:
        return otherwise
    finally:
        os.waitpid(child, 0)


def passes(item, seconds: float) -> bool:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Mutator:
    def __init__(self, paths: list[Path]) -> None:
        self.paths = {str(path): path for path in paths}
        self.rows = []

    def pytest_collection_modifyitems(self, items) -> None:
        for test in (item.obj for item in items if hasattr(getattr(item, "obj", 0), "hypothesis")):
            unshrunk = settings(test._hypothesis_internal_use_settings, phases=[Phase.generate])
            test._hypothesis_internal_use_settings = unshrunk

    def _reached(self, item):
        lines = set()

        def trace(frame, _event, _argument):
            if frame.f_code.co_filename in self.paths:
                lines.add((frame.f_code.co_filename, frame.f_lineno))
                return trace

        start = perf_counter()
        sys.settrace(trace)
        threading.settrace(trace)
        return (lines, perf_counter() - start) if passes(item, SLOWEST_TEST) else (set(), 0)

    def _killer(self, path, mutant, tests):
        tree, _, node, field, value, *_ = mutant
        setattr(node, field, value)
        module = compile(ast.fix_missing_locations(tree), path, "exec")
        new = {(each.co_qualname, each.co_firstlineno): each for each in codes(module)}
        for function in self.functions[path]:
            function.__code__ = new[function.__code__.co_qualname, function.__code__.co_firstlineno]
        return next((n for n in tests if not passes(self.items[n], 2 * SLOWEST_TEST)), None)

    def pytest_runtestloop(self, session) -> bool:
        self.items, self.functions = session.items, defaultdict(list)
        for each in gc.get_objects():
            if type(each) is FunctionType:
                self.functions[each.__code__.co_filename].append(each)
        gc.freeze()
        reaching, seconds, kills = defaultdict(set), {}, Counter()
        for number, item in enumerate(self.items):
            lines, seconds[number] = result_of(*forked(self._reached, item), (set(), 0))
            for line in lines:
                reaching[line].add(number)
        for name, path in self.paths.items():
            waiting, running, alive = [*mutants(path)], {}, []
            total = len(waiting)
            while waiting or running:
                while waiting and len(running) < os.cpu_count():
                    _, function, node, _, _, line, _ = mutant = waiting.pop(0)
                    tests = reaching[name, node.lineno] | reaching[name, line]
                    tests = sorted(tests, key=lambda n: (-kills[function, n], seconds[n]))
                    connection, child = forked(self._killer, name, mutant, tests)
                    running[connection] = child, mutant
                for connection in wait(running):
                    child, (_, function, node, field, value, _, context) = running.pop(connection)
                    kills[function, killer := result_of(connection, child, -1)] += 1
                    if killer is None:
                        old = getattr(node, field)
                        setattr(node, field, value)
                        alive.append(f"{path.stem}.{function}: {ast.unparse(context)}")
                        setattr(node, field, old)
                        if alive[-1] not in EQUIVALENTS:
                            print(node.lineno, node.col_offset, alive[-1], flush=True)
            counts = total, total - len(alive), sum(each in EQUIVALENTS for each in alive)
            self.rows.append([f"{path.parent.name}/{path.name}", *map(str, counts)])
        return True


def main() -> None:
    given = [Path(each).resolve() for each in sys.argv[1:]]
    every = [*ROOT.glob("sylkdsl/evidence/[a-z]*.py"), *ROOT.glob("sylkdsl/trees/[a-z]*.py")]
    every = [path for path in every if path.stem not in FILE_HANDLING]
    # As plain Python, the kernels can be changed like any other function.
    os.environ |= {"NUMBA_DISABLE_JIT": "1", "SYLK_EXAMPLES": "12", "OPENBLAS_NUM_THREADS": "1"}
    os.chdir(ROOT)
    import sylkdsl

    for name in sylkdsl.__all__:
        getattr(sylkdsl, name)
    for path in every:
        __import__(f"sylkdsl.{path.parent.name}.{path.stem}")
    tests = ["tests/evidence", "tests/trees/test_growth.py", "tests/trees/test_structure.py"]
    tests.append("tests/trees/test_alternatives.py")
    mutator = Mutator(given or sorted(every))
    pytest.main(["-qq", "-s", "-p", "no:cacheprovider", *tests], [mutator])
    table("Mutants", ["file", "mutants", "killed", "equivalent"], mutator.rows)


if __name__ == "__main__":
    main()
