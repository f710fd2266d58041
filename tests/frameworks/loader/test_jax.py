import math
from pathlib import Path

import headrace as hr


def test_the_manuals_jax_sample_learns(folder):
    page = (Path(__file__).parents[3] / "docs/python.md").read_text()
    data = hr.open(folder)
    two_classes = data[hr.labels(data) < 2]
    names = {"hr": hr, "train": hr.concatenate([two_classes] * 40)}
    exec(page.partition("```py\n")[2].partition("```")[0], names)
    assert names["loss"] < 0.95 * math.log(2)
