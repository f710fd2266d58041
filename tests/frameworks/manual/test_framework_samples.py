"""Runs the samples and examples that import a framework which Debian lacks."""

import functools
import runpy
import sys
from pathlib import Path

import timm

CHECKOUT = Path(__file__).resolve().parents[3]
sys.path.append(str(CHECKOUT / "tests/docs"))
import stand_ins  # noqa: E402
from cases import each_case, workplace  # noqa: E402, F401


@each_case(with_frameworks=True)
def test_a_sample_runs_as_printed(case, workplace, tmp_path):  # noqa: F811
    workplace.run(case, tmp_path)


# Last, since it starts threads in the process that the cases are forked from.
def test_the_fine_tuning_example_runs(tmp_path, monkeypatch, capsys):
    def without_download(create, _, *, num_classes, pretrained):
        """A tiny ResNet with random weights."""
        return create("test_resnet", num_classes=num_classes)

    monkeypatch.setattr(
        timm, "create_model", functools.partial(without_download, timm.create_model)
    )
    stand_ins.write_photographs(tmp_path)
    stand_ins.add_photographs(tmp_path, 40)
    monkeypatch.setattr(sys, "argv", ["fine_tune.py", str(tmp_path / "dogs-vs-cats/train")])

    runpy.run_path(str(CHECKOUT / "examples/fine_tune.py"))

    printed = capsys.readouterr().out
    assert printed.startswith("Native: reading, random_resized_crop")
    assert "epoch 2: accuracy" in printed
