"""Runs the manual's commands and Python, the docstrings' examples, and those in examples/."""

import sys

import headrace  # noqa: F401 (the forked cases then need not load it)
import pytest
from support import CHECKOUT, run

sys.path.append(str(CHECKOUT / "tests/docs"))
import stand_ins
from cases import each_case, workplace  # noqa: F401


@each_case(with_frameworks=False)
def test_a_sample_runs_as_printed(case, workplace, tmp_path):  # noqa: F811
    workplace.run(case, tmp_path)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("load_batches.py dogs-vs-cats/train", "valid: float32 (4, 3, 224, 224)"),
        ("own_dataset.py", "(200, 1, 32, 32) float32"),
        ("train_and_predict.py dogs-vs-cats/train dogs-vs-cats/test1", "\n1.jpg: cat"),
    ],
)
def test_an_example_runs(line, printed, tmp_path):
    stand_ins.write_photographs(tmp_path)
    script, *arguments = line.split()
    assert printed in run(sys.executable, CHECKOUT / "examples" / script, *arguments, cwd=tmp_path)


def test_the_notebook_runs_in_a_kernel_and_shows_its_pictures(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    stand_ins.write_photographs(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(CHECKOUT / "examples/first_look.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600, startup_timeout=600)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = {kind for output in outputs for kind in output.get("data", {})}
    assert shown >= {"image/png", "text/html"}
