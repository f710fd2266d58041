import math
from pathlib import Path

import headrace as hr


def test_the_manuals_jax_sample_learns(folder):
    page = (Path(__file__).parents[3] / "docs/python.md").read_text()
    data = hr.open(folder)
    two_classes = data[hr.labels(data) < 2]
    scheme = hr.RepeatedScheme(16, examples_per_epoch=160)
    stream = (
        hr.DataStream(two_classes, scheme) | "resize(32, 32) | scale_and_shift(1/255, 0) | flatten"
    )
    names = {"hr": hr, "stream": stream}
    exec(page.partition("### JAX\n\n```py\n")[2].partition("```")[0], names)
    assert names["loss"] < 0.95 * math.log(2)
