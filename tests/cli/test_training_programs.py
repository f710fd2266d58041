"""The trainer's example."""

import re

import pytest


def test_a_line_is_learnt_through_the_shuffling_queue_by_sgd_and_by_ftrl(headrace):
    output = headrace(program="queue_regression").stdout
    fits = re.findall(r"^(\w+)\(.*: 300000 points, weight (.*), bias (.*)$", output, re.MULTILINE)
    assert [optimizer for optimizer, _, _ in fits] == ["sgd", "ftrl"]
    for _, weight, bias in fits:
        assert [float(weight), float(bias)] == pytest.approx([1, 1], abs=0.02)
