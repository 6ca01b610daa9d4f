"""The library is built in floors: imports go down, or sideways without a cycle."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import datapipe_lib

ROOT = Path(datapipe_lib.__file__).parent
FLOORS = [
    "arguments elements errors optional progress random shipped wording",
    "dataset encoders formats image io strings",
    "layers queues sources",
    "catalog insight training transform",
    "exercises lesson widgets",
    "cli compat",
]
FLOOR_OF = {name: floor for floor, names in enumerate(FLOORS) for name in names.split()}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_between_packages():
    graph = {}
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0].removesuffix(".py")
        names = [name.split(".") for name in imported_modules(path)]
        used = {name[1] for name in names if name[0] == ROOT.name and len(name) > 1}
        if not package.startswith("__"):
            graph.setdefault(package, set()).update(used & FLOOR_OF.keys() - {package})
    return graph


def test_no_import_goes_up():
    graph = imports_between_packages()
    assert graph.keys() == FLOOR_OF.keys()
    assert [(a, b) for a, used in graph.items() for b in used if FLOOR_OF[b] > FLOOR_OF[a]] == []


def test_no_packages_import_each_other():
    assert len(list(graphlib.TopologicalSorter(imports_between_packages()).static_order())) > 1


def test_a_first_batch_loads_numpy_and_little_else():
    program = (
        "import sys; before = set(sys.modules); from datapipe_lib.compat import tf\n"
        "next(iter(tf.data.Dataset.range(9).shuffle(3).batch(2)))\n"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    others = {name for name in loaded if name not in sys.stdlib_module_names and name[0] != "_"}
    assert others == {"datapipe_lib", "lazy_loader", "numpy"}
