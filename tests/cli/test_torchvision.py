"""Masks, boxes and points come out as from torchvision's v2 transforms."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PEERS = Path(os.environ.get("HEADRACE_PEERS", Path.home() / ".cache/headrace-peers"))
PYTHON = PEERS / "torch/bin/python"
COUNT, HEIGHT, WIDTH = 6, 48, 64


def annotated_images():
    random = np.random.default_rng(0)
    corners = random.uniform(0, 1, (COUNT, 5, 2, 2)) * [WIDTH, HEIGHT]
    boxes = np.sort(corners, axis=2).reshape(COUNT, 5, 4)
    boxes[:, 0] = [0, 0, 3, 3]  # Any crop or rotation removes it.
    blocks = random.integers(0, 21, (COUNT, 1, HEIGHT // 4, WIDTH // 4), np.uint8)
    return {
        "image": random.integers(0, 256, (COUNT, 3, HEIGHT, WIDTH), np.uint8),
        "mask": blocks.repeat(4, axis=2).repeat(4, axis=3),
        "boxes": boxes.astype(np.float32),
        "box_labels": np.arange(COUNT * 5).reshape(COUNT, 5),
        "keypoints": (random.uniform(0.4, 0.6, (COUNT, 3, 2)) * [WIDTH, HEIGHT]).astype(np.float32),
    }


@pytest.mark.skipif(not PYTHON.exists(), reason="run bench/peers/install torch")
def test_masks_boxes_and_points_agree_with_torchvision(export, tmp_path):
    data = annotated_images()
    np.savez(tmp_path / "data.npz", **data)
    script = Path(__file__).with_name("torchvision_v2.py")
    subprocess.run([PYTHON, script, tmp_path / "data.npz", tmp_path / "theirs.npz"], check=True)
    theirs = np.load(tmp_path / "theirs.npz")
    pipelines = [name.removesuffix(":mask") for name in theirs if name.endswith(":mask")]
    assert len(pipelines) > 10

    for pipeline in pipelines:
        ours = export(tmp_path / "data.npz", "--pipeline", pipeline)
        # Where a pixel's centre falls on an edge, the two round differently.
        allowed = 0.002 if "rotation" in pipeline else 0
        assert np.mean(ours["mask"] != theirs[f"{pipeline}:mask"]) <= allowed, pipeline

        boxes = theirs[f"{pipeline}:boxes"]
        has_area = (boxes[..., 2:] > boxes[..., :2]).all(axis=-1)
        np.testing.assert_allclose(
            ours["boxes"].reshape(-1, 4), boxes[has_area], atol=1e-4, err_msg=pipeline
        )
        assert ours["box_labels"].ravel().tolist() == data["box_labels"][has_area].tolist()

        # torchvision flips points as numbers of pixels, about a centre half a pixel further in.
        difference = ours["keypoints"] - theirs[f"{pipeline}:keypoints"]
        flipped = [pipeline.count("random_flip(1)"), pipeline.count("vertical")]
        np.testing.assert_allclose(
            difference, np.broadcast_to(flipped, difference.shape), atol=1e-4, err_msg=pipeline
        )
