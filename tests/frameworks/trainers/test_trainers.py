"""Real Lightning and accelerate, on one process and on two, beside PyTorch's loader."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

EVERY = list(range(21))
OWN = ["headraces_own", "headraces_stream"]


@pytest.fixture(scope="module", params=[1, 2])
def ranks(request, tmp_path_factory):
    """For each rank, what it saw in each of scenarios.py's runs with each loader."""
    count, folder = request.param, tmp_path_factory.mktemp("ranks")
    for number in EVERY:
        (folder / f"pictures/n{number:02}").mkdir(parents=True)
        picture = Image.new("RGB", (16, 16), (12 * number, 200 - number, 90))
        picture.save(folder / f"pictures/n{number:02}/picture.jpg")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]

    def variables(rank):
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
        place = {"RANK": rank, "LOCAL_RANK": rank, "GROUP_RANK": 0, "TORCHELASTIC_RUN_ID": "test"}
        sizes = {"WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count}
        added = {"OMP_NUM_THREADS": 1} | (group | place | sizes if count > 1 else {})
        return os.environ | {name: str(value) for name, value in added.items()}

    line = [sys.executable, Path(__file__).with_name("scenarios.py"), folder]
    processes = [subprocess.Popen(line, env=variables(rank), cwd=folder) for rank in range(count)]
    try:
        assert [process.wait(timeout=400) for process in processes] == [0] * count
    finally:
        for process in processes:
            process.kill()
    return [json.loads((folder / f"{rank}-of-{count}.json").read_text()) for rank in range(count)]


def flat(batches):
    return [number for batch in batches for number in batch]


@pytest.mark.parametrize(
    "scenario",
    [
        "fit",
        "reload",
        "reload_with_another_seed",
        "predict",
        "resume_between_epochs",
        "resume_after_a_limited_epoch",
        "accelerate_training",
    ],
)
def test_each_rank_sees_what_pytorchs_loader_gives_it(ranks, scenario):
    for rank in ranks:
        assert rank[scenario]["compiled"] == rank[scenario]["through_pytorch"]


@pytest.mark.parametrize("loader", ["compiled", *OWN])
def test_a_run_that_is_resumed_within_an_epoch_goes_on_as_the_unbroken_one(ranks, loader):
    for rank in ranks:
        unbroken, resumed = rank["resume_within_an_epoch"][loader]
        assert resumed["trained"] == {"1": unbroken["trained"]["1"][1:]}
        assert resumed["weights"] == unbroken["weights"]
        unbroken, resumed = rank["resume_within_the_first_epoch"][loader]
        assert resumed["trained"]["0"] == unbroken["trained"]["0"][1:]


@pytest.mark.parametrize("loader", OWN)
@pytest.mark.parametrize("scenario", ["resume_between_epochs", "resume_after_a_limited_epoch"])
def test_headraces_data_resumes_with_the_next_epoch(ranks, scenario, loader):
    for rank in ranks:
        unbroken, resumed = rank[scenario][loader]
        assert resumed["trained"] == {"1": unbroken["trained"]["1"]}


@pytest.mark.parametrize("loader", OWN)
@pytest.mark.parametrize("scenario", ["fit", "reload"])
def test_under_lightning_headraces_data_comes_once_an_epoch_in_new_orders(ranks, scenario, loader):
    first, second = (
        [flat(rank[scenario][loader]["trained"][epoch]) for rank in ranks] for epoch in "01"
    )
    assert sorted(flat(first)) == sorted(flat(second)) == EVERY
    assert first != second
    assert len({rank[scenario][loader]["weights"] for rank in ranks}) == 1
    assert sorted(flat(flat(rank["predict"][loader] for rank in ranks))) == EVERY


@pytest.mark.parametrize("loader", ["compiled", *OWN])
def test_lightning_overfits_on_the_batches_that_pytorchs_loader_gives(ranks, loader):
    for rank in ranks:
        assert rank["overfit"][loader] == rank["overfit"]["through_pytorch"]
        assert [len(run["1"]) for run in rank["overfit"][loader]] == [2, 2]


def test_lightnings_seed_decides_the_order_of_headraces_data(ranks):
    runs = [ranks[0][name]["headraces_own"] for name in ["reload", "reload_with_another_seed"]]
    assert runs[0]["trained"] != runs[1]["trained"]


@pytest.mark.parametrize("loader", ["compiled", *OWN])
def test_accelerate_shards_accumulates_and_gathers(ranks, loader):
    reports = [rank["accelerate_training"][loader] for rank in ranks]
    first, second = ([flat(each["trained"][epoch]) for each in reports] for epoch in range(2))
    assert set(flat(first)) == set(flat(second)) == set(EVERY)
    assert first != second
    for rank, report in zip(ranks, reports, strict=True):
        theirs = rank["accelerate_training"]["through_pytorch"]
        assert (report["gathered"], report["device"]) == (EVERY, "meta")
        for name in ["steps", "length", "dispatched"]:
            assert report[name] == theirs[name]


@pytest.mark.parametrize("loader", ["compiled", *OWN])
def test_a_loaded_place_holds_in_wrappers_that_count_epochs_from_0(ranks, loader):
    for rank in ranks:
        for unbroken, resumed in rank["resume_in_a_wrapper"][loader]:
            assert resumed == unbroken != []
