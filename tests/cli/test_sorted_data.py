"""Block shuffling of data that is sorted by class."""

import json

import numpy as np


def test_it_is_refused_and_a_shuffled_pack_learns_as_a_full_shuffle_does(headrace, tmp_path):
    random = np.random.default_rng(0)
    centres = random.normal(size=(10, 16))
    for name, each in [("train.npz", 600), ("test.npz", 300)]:
        labels = np.repeat(np.arange(10), each)
        features = centres[labels] + 2 * random.normal(size=(len(labels), 16))
        np.savez(tmp_path / name, x=features.astype(np.float32), y=labels)
    in_order, shuffled = tmp_path / "sorted.hrp", tmp_path / "shuffled.hrp"
    headrace("pack", tmp_path / "train.npz", in_order)
    assert "pack --shuffle" in headrace("train", in_order, "--block-shuffle", status=2).stderr
    headrace("pack", in_order, shuffled, "--shuffle")

    def accuracy(*arguments):
        flags = ["--valid", tmp_path / "test.npz", "--epochs", 3, "--model", "mlp(32)", "--json"]
        report = json.loads(headrace("train", *arguments, *flags).stdout)
        return report["epochs"][-1]["valid_accuracy"]

    blocks = ["--block-shuffle", "--blocks-mixed", 4]
    least = accuracy(in_order) - 0.015
    assert accuracy(shuffled, *blocks) > least > accuracy(in_order, *blocks, "--allow-sorted")
