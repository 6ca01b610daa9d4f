"""Derive wrong variants of each solution by rule, and see whether its check refuses them.

    python tests/exercises/mutation.py [module or exercise ...] [--all] [--show]

prints the mutants that pass a check. These are the rules, with examples of their ids:

- Drop a stage, call, line, keyword or list item: `drop .cache`, `drop the line adapt`.
- Swap two neighbours: `swap .shuffle .repeat`, `swap train and test`.
- Shrink a buffer or a count, or flip a flag: `32 -> 16`, `len(values) -> min(len(values), 1000)`.
- Keep the value that an argument had in the first call: `constant epochs`.
- Move an end of a range: `range(n) -> range(1, n)`, `x >= 0 -> x > 0`.

A second mutant with the same id gets ` #2`. One that runs much longer than the solution counts as
endless. An entry in `EQUIVALENT` fails the test if its mutant is refused, or no longer exists.
"""

import argparse
import ast
import contextlib
import copy
import dataclasses
import functools
import importlib
import io
import itertools
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import definitions_in, lesson_modules
from datapipe_lib.exercises.kinds import Task
from datapipe_lib.exercises.project import LentSteps

ANSWERS = Path(__file__).parent / "answers"
COUNTING_METHODS = {"take", "skip", "repeat", "batch", "padded_batch", "window", "shard"}
FREE_CHOICES = {"seed", "verbose", "strict"}  # Keywords that no task can depend on.
OTHER_BOUND = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


def tasks_in(module):
    """Return the exercises of a lessons module whose answer is code."""
    return {name: each for name, each in definitions_in(module).items() if isinstance(each, Task)}


def listed(module, table):
    """Return RIGHT, WRONG or EQUIVALENT from the answers file of a lessons module."""
    if not (ANSWERS / f"{module}.py").exists():
        return {}
    return getattr(importlib.import_module(f"answers.{module}"), table, {})


class Solution:
    """The code of a solution, as a learner would paste it, and the mutants of that code."""

    def __init__(self, name, definition):
        self.name = name
        self.tree = ast.parse(definition.solution_code(name))
        # Without known mistakes a refusal is quick, and the solution's results are reused.
        self.check = dataclasses.replace(definition, mistakes=[])
        self.modules = {"dp", "np"} | {
            (alias.asname or alias.name).partition(".")[0]
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        self.data_parameters, self.seconds = self._rehearse()

    def passes(self, code, hurry=False):
        """Tell whether the check accepts this code. In a hurry, slow code counts as endless."""
        first_values = {}
        answer = self._define(code, lambda key, value: first_values.setdefault(key, value))
        full_time = self.check.seconds
        if hurry:
            self.check.seconds = min(full_time, 1 + 3 * self.seconds)
        try:
            return self._judge(answer).status == "solved"
        finally:
            self.check.seconds = full_time

    @functools.cached_property
    def mutants(self):
        """The code of each mutant, by its id."""
        found, times_seen = {}, Counter()
        for label, changes in self._mutations():
            code = _rewritten(self.tree, changes)
            if code != ast.unparse(self.tree) and code not in found.values():
                times_seen[label] += 1
                found[label if times_seen[label] == 1 else f"{label} #{times_seen[label]}"] = code
        return found

    def survivors(self, equivalent):
        """Return the ids of the mutants that pass."""
        mutants = self.mutants.items()
        return [label for label, code in mutants if self.passes(code, label not in equivalent)]

    def _define(self, code, first_value):
        namespace = {"dp": dp, "np": np, "__name__": "__main__", "first_value": first_value}
        exec(code, namespace)
        return namespace[self.name]

    def _judge(self, answer):
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            return self.check.judge(answer)

    def _rehearse(self):
        """Run the solution, to learn which parameters hold data and how long a trial takes."""
        holds_data = {}

        def note(key, value):
            holds_data[key] = not (callable(value) or isinstance(value, LentSteps))
            return value

        changes = {each: _with_constants(each, _parameters(each)) for each in self._entry_points()}
        started = time.process_time()
        verdict = self._judge(self._define(_rewritten(self.tree, changes), note))
        assert verdict.status == "solved", f"the solution of {self.name} fails: {verdict}"
        seconds = (time.process_time() - started) / self.check.trials
        return {key for key, is_data in holds_data.items() if is_data}, seconds

    def _entry_points(self):
        definition = self.tree.body[-1]
        members = definition.body if isinstance(definition, ast.ClassDef) else [definition]
        return [member for member in members if isinstance(member, ast.FunctionDef)]

    def _mutations(self):
        """Give each mutation's label, and the nodes that it replaces with their replacements."""
        for function in self._entry_points():
            for name in _parameters(function):
                if f"{function.name}.{name}" in self.data_parameters:
                    yield f"constant {name}", {function: _with_constants(function, [name])}
        definition = self.tree.body[-1]
        for node in _in_reading_order(definition):
            yield from self._drops(node)
            yield from self._swaps(node, definition)
            for rule in (_smaller_counts, _moved_ends, _other_constants):
                for old, new in rule(node):
                    yield f"{_short(old)} -> {_short(new)}", {old: new}

    def _is_stage(self, node):
        """Tell `value.method(...)` from `dp.module.function(...)`."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
            return False
        owner = node.func.value
        while isinstance(owner, ast.Attribute):
            owner = owner.value
        return not (isinstance(owner, ast.Name) and owner.id in self.modules)

    def _drops(self, node):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield f"drop the line {_callee(node.value)}", {node: ast.Pass()}
        elif self._is_stage(node):
            yield f"drop .{_callee(node)}", {node: node.func.value}
        elif isinstance(node, ast.Call) and node.args and _callee(node).islower():
            yield f"drop {_callee(node)}", {node: node.args[0]}
        if isinstance(node, ast.Call):
            for keyword in node.keywords:
                if keyword.arg and keyword.arg not in FREE_CHOICES:
                    others = [each for each in node.keywords if each is not keyword]
                    yield f"drop {keyword.arg}=", {node: _but(node, keywords=others)}
        for item in _listed_calls(node):
            others = [each for each in node.elts if each is not item]
            yield f"drop the item {_callee(item)}", {node: _but(node, elts=others)}

    def _swaps(self, node, definition):
        if self._is_stage(node):
            before = _value_of(node.func.value, definition)
            if self._is_stage(before):
                changes = {before: _called_like(before, node), node: _called_like(node, before)}
                yield f"swap .{_callee(before)} .{_callee(node)}", changes
        items = _listed_calls(node)
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
            items = node.value.elts
        for left, right in itertools.pairwise(items):
            changes = {left: copy.deepcopy(right), right: copy.deepcopy(left)}
            yield f"swap {_short(left)} and {_short(right)}", changes


def _smaller_counts(node):
    if not isinstance(node, ast.Call):
        return
    if _callee(node) == "shuffle" and node.args:
        size = node.args[0]
        for limit in (10, 1000):
            if not isinstance(size, ast.Constant):
                yield size, _expression(f"min({ast.unparse(size)}, {limit})")
            elif size.value > limit:
                yield size, ast.Constant(limit)
    elif _callee(node) == "repeat" and not node.args:
        yield node, _but(node, args=[ast.Constant(1000)])
    elif _callee(node) in COUNTING_METHODS and node.args:
        yield node.args[0], _plus(node.args[0], -1)


def _moved_ends(node):
    if isinstance(node, ast.Slice) and (node.lower or node.upper):
        yield node, _but(node, lower=_plus(node.lower or ast.Constant(0), 1))
        yield node, _but(node, upper=_plus(node.upper or ast.Constant(0), -1))
    elif isinstance(node, ast.Call) and _callee(node) in ("range", "arange") and node.args:
        start, stop, *step = node.args if node.args[1:] else [ast.Constant(0), *node.args]
        yield node, _but(node, args=[_plus(start, 1), stop, *step])
        yield node, _but(node, args=[start, _plus(stop, -1), *step])
    elif isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            if other := OTHER_BOUND.get(type(operator)):
                yield node, _but(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        if isinstance(node.right, ast.Constant):
            yield node, node.left
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield node, ast.Constant(0)


def _other_constants(node):
    if isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
        for _, new in _other_constants(node.value):
            yield node, _but(node, value=new)
    elif isinstance(node, ast.Constant):
        if isinstance(node.value, bool):
            yield node, ast.Constant(not node.value)
        elif isinstance(node.value, int) and node.value >= 2:
            yield node, ast.Constant(node.value // 2)
        elif isinstance(node.value, float):
            yield node, ast.Constant(node.value / 2)


def _in_reading_order(definition):
    def nodes(node):
        if not (isinstance(node, ast.keyword) and node.arg in FREE_CHOICES):
            yield node
            for child in ast.iter_child_nodes(node):
                yield from nodes(child)

    placed = [node for node in nodes(definition) if hasattr(node, "end_lineno")]
    # A keyword comes before its value, so that a mutant is named `axis=2 -> axis=1`.
    return sorted(placed, key=lambda node: (node.end_lineno, node.end_col_offset))


def _value_of(node, definition):
    """Follow a variable that is assigned once and read once to the expression that it holds."""
    if not isinstance(node, ast.Name):
        return node
    nodes = list(ast.walk(definition))
    if sum(isinstance(each, ast.Name) and each.id == node.id for each in nodes) != 2:
        return node
    assignments = [each for each in nodes if isinstance(each, ast.Assign)]
    return next((a.value for a in assignments if ast.unparse(a.targets[0]) == node.id), node)


def _listed_calls(node):
    is_list = isinstance(node, ast.List) and len(node.elts) > 1
    return node.elts if is_list and all(isinstance(each, ast.Call) for each in node.elts) else []


def _parameters(function):
    names = [each.arg for each in function.args.args + function.args.kwonlyargs]
    return [name for name in names if name != "self"]


def _with_constants(function, names):
    """Make each named parameter keep the value that it had in the first call."""
    lines = [f"{name} = first_value('{function.name}.{name}', {name})" for name in names]
    return _but(function, body=ast.parse("\n".join(lines)).body + function.body)


def _called_like(call, other):
    method = _but(call.func, attr=other.func.attr)
    return _but(call, func=method, args=other.args, keywords=other.keywords)


def _but(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _plus(node, step):
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return _expression(str(node.value + step))
    return _expression(f"({ast.unparse(node)}) {'+' if step > 0 else '-'} {abs(step)}")


def _expression(code):
    return ast.parse(code, mode="eval").body


def _callee(call):
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "call")


def _short(node):
    if isinstance(node, ast.Call):
        node = _but(node, func=ast.Name(_callee(node)))
    text = ast.unparse(node)
    return text if len(text) <= 45 else f"{text[:20]}...{text[-20:]}"


def _rewritten(tree, changes):
    """Return the code of a tree in which some nodes are replaced. The tree is not changed."""

    def rebuilt(node):
        if isinstance(node, list):
            return [rebuilt(each) for each in node]
        if not isinstance(node, ast.AST):
            return node
        node = changes.get(node, node)
        return _but(node, **{field: rebuilt(value) for field, value in ast.iter_fields(node)})

    return ast.unparse(rebuilt(tree))


def main():
    parser = argparse.ArgumentParser(description="Print the mutants that pass a check.")
    parser.add_argument("names", nargs="*", help="lessons modules or exercises; default: all")
    parser.add_argument("--all", action="store_true", help="list the refused mutants too")
    parser.add_argument("--show", action="store_true", help="print each unlisted survivor's code")
    options = parser.parse_args()
    totals = Counter()
    for module in lesson_modules():
        for name, definition in tasks_in(module).items():
            if not options.names or {module, name} & set(options.names):
                totals.update(_report(module, name, definition, options))
    print(", ".join(f"{count} {what}" for what, count in totals.items()) or "Nothing matches.")
    return not totals or totals["unlisted"] or totals["stale"]


def _report(module, name, definition, options):
    started = time.process_time()
    try:
        solution = Solution(name, definition)
    except AssertionError as error:  # as when an extra is not installed
        print(f"{module}.{name}: skipped, because {error}")
        return {"skipped": 1}
    equivalent = listed(module, "EQUIVALENT").get(name, {})
    survivors = solution.survivors(equivalent)
    counts = f"{len(solution.mutants)} mutants, {len(survivors)} survive"
    print(f"{module}.{name}: {counts} ({time.process_time() - started:.1f} s)", flush=True)
    for label in solution.mutants if options.all else survivors:
        state = "equivalent" if label in equivalent else "SURVIVES"
        print(f"  {state if label in survivors else 'refused':10} {label!r}")
        if options.show and label in survivors and label not in equivalent:
            print(solution.mutants[label])
    for label in (stale := equivalent.keys() - set(survivors)):
        print(f"  {'STALE':10} {label!r}")
    return {
        "mutants": len(solution.mutants),
        "survive": len(survivors),
        "unlisted": len(set(survivors) - equivalent.keys()),
        "stale": len(stale),
    }


if __name__ == "__main__":
    sys.exit(bool(main()))
