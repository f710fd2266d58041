"""The flags that choose a device or cut a model into stages."""

import json
import os

import numpy as np
import pytest
from test_runs import as_json, read_safetensors

RUN = ("--model", "mlp(8, 8)", "--optimizer", "sgd(lr=0.1, momentum=0.9)", "--batch-size", 16)


def test_auto_says_what_it_chose_and_a_named_device_is_used(headrace, digits, tmp_path):
    for line in (
        ("train", digits, "--epochs", 1, "--model", "linear", "--out", tmp_path, "--overwrite"),
        ("evaluate", tmp_path, digits),
        ("predict", tmp_path, digits, "--out", tmp_path / "out.csv"),
    ):
        assert ", chosen by auto" in headrace(*line).stderr
        assert "auto" not in headrace(*line, "--device", "cpu").stderr
        assert "'tpu'" in headrace(*line, "--device", "tpu", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--schedule cosine", "--lr-schedule"),
        ("--schedule gpipe", "--stages"),
        ("--stages cpu:0,cpu:1 --device cpu", "excludes"),
        ("--stages cpu:0,", "is empty"),
        ("--stages cpu:0,cpu:1 --microbatches 0", "--microbatches"),
        ("--stages cpu:0,cpu:1 --place 0", "LAYER=DEVICE"),
        ("--stages cpu:0,cpu:1 --place 0=cpu:0,0=cpu:1", "twice"),
        ("--stages cpu:0,cpu:1 --first-core 4294967296", "no core"),
    ],
)
def test_a_slip_in_the_stage_flags_is_bad_usage(headrace, digits, flags, message):
    assert message in headrace("train", digits, *flags.split(), status=2).stderr


def test_stages_report_and_trace_each_device_and_place_layers_by_hand(headrace, digits, tmp_path):
    flags = ("train", digits, *RUN, "--epochs", 1, "--stages", "cpu:0,cpu:1")
    trace = tmp_path / "trace.json"
    for placement, second in [("2=cpu:1", "cpu:1"), ("2=cpu:0, 4=cpu:1", "cpu:0")]:
        report = as_json(headrace(*flags, "--place", placement, "--trace", trace, "--json"))
        devices = {each["name"]: each["device"] for each in report["parameters"]}
        assert (devices["2.weight"], devices["4.weight"]) == (second, "cpu:1")
    assert {(each["name"], each["device"]) for each in report["epochs"][0]["phases"]} == {
        (name, device)
        for name in ("forward", "backward", "optimizer")
        for device in ("cpu:0", "cpu:1")
    }
    events = json.loads(trace.read_text())["traceEvents"]
    tracks = " ".join(each["args"]["name"] for each in events if each["name"] == "thread_name")
    assert "cpu:0" in tracks
    assert "cpu:1" in tracks
    assert "of training, on cpu:1" in headrace(*flags).stdout
    assert "100000" in headrace(*flags, "--first-core", 100000, status=2).stderr


def test_a_run_resumes_with_other_stages_or_none(headrace, digits, tmp_path):
    headrace("train", digits, *RUN, "--epochs", 4, "--device", "cpu", "--out", tmp_path / "whole")
    core = min(os.sched_getaffinity(0))
    for epochs, flags in enumerate(
        [
            "--stages cpu:0,cpu:1,cpu:2 --schedule zero-bubble",
            "--device cpu",
            "--stages cpu:0,cpu:1 --schedule gpipe --microbatches 3",
            f"--stages cpu:0 --first-core {core}",
        ],
        start=1,
    ):
        resume = ("--epochs", epochs, "--out", tmp_path / "parts", "--resume")
        summary = headrace("train", digits, *RUN, *resume, *flags.split()).stdout
    assert "on cpu:2\n" in summary
    assert "on cpu\n" in summary
    resumed = read_safetensors(tmp_path / "parts/model.safetensors")
    for name, weights in read_safetensors(tmp_path / "whole/model.safetensors").items():
        np.testing.assert_allclose(resumed[name], weights, atol=1e-5)
