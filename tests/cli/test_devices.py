"""`headrace devices`, and the choice of a device. The GPUs are hidden, if there are any."""

import json
import os
import re

import pytest

NO_GPU = "no NVIDIA driver|the NVIDIA driver|no CUDA back end"


@pytest.fixture(autouse=True)
def _hide_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_devices_lists_the_instruction_set_and_says_why_there_is_no_gpu(headrace):
    listed = json.loads(headrace("devices", "--json").stdout)
    assert 1 <= listed["cores"] <= len(os.sched_getaffinity(0))
    assert listed["gpus"] == []
    assert "checks" not in listed
    assert re.search(NO_GPU, listed["why_no_gpus"])
    cpu, cuda = headrace("devices").stdout.splitlines()
    assert cpu.split()[:3] == ["cpu", listed["instruction_set"] + ",", str(listed["cores"])]
    assert cuda.endswith("none: " + listed["why_no_gpus"])


@pytest.mark.skipif("thread" in os.environ.get("HEADRACE_SANITIZERS", ""), reason="slow there")
def test_the_check_passes_on_each_instruction_set(headrace):
    report = json.loads(headrace("devices", "--check", "--json").stdout)
    groups = {}
    for check in report["checks"]:
        assert check["failure"] == ""
        assert check["values"] > 0
        groups.setdefault(check["ran_on"], []).append(check["name"])
    assert next(iter(groups)) == report["instruction_set"]
    assert len(groups) > 1 or report["instruction_set"] in ("SCALAR", "EMU128")
    for names in groups.values():
        assert names == groups[report["instruction_set"]]
        assert {"dense layers", "optimizers", "whole steps"} <= set(names)


def test_a_gpu_that_is_not_there_is_an_error_and_auto_says_why_it_took_the_cpu(headrace, digits):
    run = ("train", digits, "--epochs", 1, "--model", "linear")
    for flags in (("--device", "cuda:0"), ("--stages", "cpu:0,cuda:0")):
        refusal = headrace(*run, *flags, status=1).stderr
        assert re.search(f"cannot use cuda:0: .*({NO_GPU})", refusal)
    assert re.search(f"cpu, chosen by auto: .*({NO_GPU})", headrace(*run).stderr)
