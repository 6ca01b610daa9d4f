"""Read source code: a solution's, to show it, and an answer's, to recognize a stub."""

import ast
import inspect
import symtable
import sys
import textwrap
from typing import Any

_EVERY_LESSON_HAS = {"dp", "np"}
_Definition = ast.FunctionDef | ast.ClassDef


def is_blank(answer: Any) -> bool:
    """Tell whether a value is `...` or `None`, or a dict, list or tuple with `...` in it.

    >>> is_blank(...), is_blank({"colour": ...}), is_blank(0)
    (True, True, False)
    """
    if isinstance(answer, dict):
        answer = list(answer.values())
    if isinstance(answer, list | tuple):
        return any(item is ... for item in answer)
    return answer is None or answer is ...


def has_placeholder(answer: Any) -> bool:
    """Tell whether a function or class still has a `...` that is not part of an index."""
    if inspect.isclass(answer):
        return any(map(has_placeholder, filter(inspect.isfunction, vars(answer).values())))
    if not inspect.isfunction(answer) or answer.__name__ == "<lambda>":
        return False
    try:
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(answer)))))
    except (OSError, SyntaxError):  # Typed at a prompt, or indented in an unusual way.
        return False
    indices = {part for node in nodes if isinstance(node, ast.Subscript) for part in ast.walk(node)}
    return any(
        isinstance(node, ast.Constant) and node.value is ... and node not in indices
        for node in nodes
    )


def as_definition(solution: Any) -> str:
    """Return a solution as a learner would write it, after the imports and helpers that it uses."""
    module = _Module(solution)
    node = module.statements[solution.__name__]
    return module.with_dependencies(node, module.code(node))


def as_assignment(solution: Any, name: str) -> str:
    """Return the body of a solution, with its final `return X` turned into `name = X`."""
    module = _Module(solution)
    node = module.statements[solution.__name__]
    assert isinstance(node, ast.FunctionDef)
    first, last = node.body[bool(ast.get_docstring(node))], node.body[-1]
    body = module.lines[first.lineno - 1 : node.end_lineno]
    row = last.lineno - first.lineno
    body[row] = body[row].replace("return ", f"{name} = ", 1)
    return module.with_dependencies(node, textwrap.dedent("\n".join(body)))


class _Module:
    """The top-level statements of a solution's module, by the names that they define."""

    def __init__(self, solution: Any) -> None:
        self.namespace = vars(sys.modules[solution.__module__])
        text = inspect.getsource(sys.modules[solution.__module__])
        self.lines = text.splitlines()
        self.statements = {name: node for node in ast.parse(text).body for name in _defines(node)}

    def is_solution(self, node: ast.stmt) -> bool:
        return isinstance(node, _Definition) and hasattr(self.namespace[node.name], "solution")

    def code(self, node: ast.stmt) -> str:
        """Return a statement's text. A solution loses its decorator and its explanation."""
        rows = list(range(node.lineno - 1, node.end_lineno or 0))
        if isinstance(node, _Definition):
            if not self.is_solution(node):
                rows[:0] = range(min(n.lineno for n in [node, *node.decorator_list]) - 1, rows[0])
            elif ast.get_docstring(node):
                docstring = range(node.body[0].lineno - 1, node.body[0].end_lineno or 0)
                blank = [docstring.stop] * (not self.lines[docstring.stop].strip())
                rows = [row for row in rows if row not in [*docstring, *blank]]
        return "\n".join(self.lines[row] for row in rows)

    def with_dependencies(self, solution: ast.stmt, code: str) -> str:
        """Put before `code` the imports, constants and helpers that the solution refers to."""
        needed, pending = {solution}, [solution]
        while pending:
            for name in _uses(self.code(pending.pop())) - _EVERY_LESSON_HAS:
                if (node := self.statements.get(name)) and node not in needed:
                    needed.add(node)
                    pending.append(node)
        nodes = sorted(needed - {solution}, key=lambda node: node.lineno)
        simple = "\n".join(self.code(node) for node in nodes if not isinstance(node, _Definition))
        helpers = [self.code(node) for node in nodes if isinstance(node, _Definition)]
        return "\n\n\n".join(filter(None, [simple, *helpers, code]))


def _defines(node: ast.stmt) -> list[str]:
    if isinstance(node, _Definition):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
    names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _uses(code: str) -> set[str]:
    """Return the global names that code reads."""
    names, scopes = set(), [symtable.symtable(code, "solution", "exec")]
    while scopes:
        scope = scopes.pop()
        names |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
        scopes += scope.get_children()
    return names
