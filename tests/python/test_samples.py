"""Runs the manual's Python samples: each page's in order, after what the page takes for granted."""

import os
import sys

import pytest
from support import CHECKOUT, run

sys.path.append(str(CHECKOUT / "tests/docs"))
from pages import samples

COMMON = """
import subprocess, sys
import numpy as np

def use(*arrays):
    assert all(len(array) > 0 for array in arrays)

def command(line):
    subprocess.run([sys.executable, "-m", "headrace", *line.split()], check=True)

step = use
"""
GRANTED = {
    "checkpoints.md": """
import safetensors.torch
from torch import nn
np.savez("digits.npz", x=np.ones((10, 784), np.float32), y=np.arange(10))
command("train digits.npz --model mlp(256) --epochs 1 --out run")
""",
    "command-line.md": 'command("export dogs-vs-cats/train --out out")',
    "pytorch.md": """
import headrace, torch
data, model, path = headrace.open("dogs-vs-cats/train"), torch.nn.Linear(1, 1), "saved.pt"
""",
}
PHOTOGRAPHS = {"fuel.md": 20_000}


@pytest.mark.parametrize(
    "page", sorted({sample.page for sample in samples("python")}), ids=lambda page: page.name
)
def test_a_pages_samples_run(page, pets, tmp_path):
    folder = tmp_path / "dogs-vs-cats/train"
    folder.mkdir(parents=True)
    # Of one size, so that they make a batch without a pipeline, unless the sample is about sizes.
    files = sorted(pets.iterdir()) if page.name == "command-line.md" else [pets / "cat.0.jpg"]
    for number in range(PHOTOGRAPHS.get(page.name, 12)):
        os.link(files[number % len(files)], folder / f"{['cat', 'dog'][number % 2]}.{number}.jpg")
    parts = [COMMON, GRANTED.get(page.name, ""), *(each.code for each in samples("python", [page]))]
    (tmp_path / "sample.py").write_text("\n".join(parts))
    alone = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0", "RANK": "0", "WORLD_SIZE": "1"}
    environment = os.environ | alone | {"GLOO_SOCKET_IFNAME": "lo", "FUEL_DATA_PATH": str(tmp_path)}
    run(sys.executable, "sample.py", cwd=tmp_path, env=environment)
