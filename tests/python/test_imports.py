"""The package's modules must form layers: none may come back to itself through its imports."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[2] / "python/headrace"


def imports_in(package):
    """The modules that each imports, also within functions and for type checkers alone."""
    files = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts): file
        for file in [*package.rglob("*.py"), *package.rglob("*.pyi")]
    }
    modules = {name.removesuffix(".__init__") for name in files}

    def imported_by(node, importer):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if not isinstance(node, ast.ImportFrom):
            return []
        start = importer.split(".")[: -node.level] if node.level else []
        base = ".".join(filter(None, [*start, node.module]))
        members = (f"{base}.{alias.name}" for alias in node.names)
        return [member if member in modules else base for member in members]

    # A stub only describes an extension, which imports nothing.
    return {
        name.removesuffix(".__init__"): modules
        & {
            used
            for node in ast.walk(ast.parse(file.read_text()))
            for used in imported_by(node, name)
        }
        for name, file in files.items()
        if file.suffix == ".py"
    }


def test_the_package_has_no_import_cycle():
    imports = imports_in(PACKAGE)
    assert "headrace._datasets" in imports["headrace._stream"]
    graphlib.TopologicalSorter(imports).prepare()


@pytest.mark.parametrize(
    "source",
    [
        "import ring.first",
        "from ring import first",
        "from . import first",
        "def late():\n    from ring.first import name",
        "if TYPE_CHECKING:\n    from .first import name",
    ],
)
def test_a_cycle_is_found_however_its_import_is_written(tmp_path, source):
    (tmp_path / "ring").mkdir()
    (tmp_path / "ring/first.py").write_text("from ring.second import name")
    (tmp_path / "ring/second.py").write_text(source)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports_in(tmp_path / "ring")).prepare()
