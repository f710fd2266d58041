import contextlib
import gc
import io
import itertools
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import headrace as hr
import numpy as np
import pytest
import torch
from headrace.torch import DataLoader, distributed_shard
from PIL import Image


def numbers(count):
    return hr.ArrayDataset({"features": np.arange(count)})


def epoch(loader):
    return [x.tolist() for (x,) in loader]


def test_a_model_learns_from_a_folder_of_pictures(tmp_path):
    for number in range(24):
        Image.new("RGB", (20 + number, 30), (200, number, 0)).save(tmp_path / f"red.{number}.jpg")
        Image.new("RGB", (20 + number, 30), (0, number, 200)).save(tmp_path / f"blue.{number}.jpg")
    transform = hr.RandomResizedCrop(8, 8) | hr.ScaleAndShift(1 / 255, 0)
    loader = DataLoader(hr.open(tmp_path), batch_size=10, shuffle=True, transform=transform)
    assert (len(loader), len(loader.dataset), loader.batch_size) == (5, 48, 10)

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 8 * 8, 2))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    losses = []
    for _ in range(3):
        for x, y in loader:
            losses.append(torch.nn.functional.cross_entropy(model(x), y))
            optimizer.zero_grad()
            losses[-1].backward()
            optimizer.step()
    assert losses[0] > 0.3 > 0.05 > losses[-1]
    assert [each.examples for each in loader.profile().epochs] == [48] * 3


def test_a_bad_file_is_named_or_left_out(tmp_path):
    for name in ["cat.0.jpg", "dog.0.jpg"]:
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    (tmp_path / "dog.1.jpg").write_text("no picture")
    with pytest.raises(hr.DataError, match=r"dog\.1\.jpg"):
        list(DataLoader(hr.open(tmp_path), 3))
    ((_, y),) = DataLoader(hr.open(tmp_path), 3, on_error="skip")
    assert sorted(y.tolist()) == [0, 1]


@pytest.mark.parametrize("kind", [tuple, list])
@pytest.mark.parametrize("members", [1, 2, 4])
def test_it_batches_as_pytorchs_loader_does(kind, members):
    data = [kind([torch.rand(2), row, torch.rand(1, 3), -row][:members]) for row in range(7)]
    for options in [{}, {"batch_size": 3}, {"batch_size": 3, "drop_last": True}]:
        ours, theirs = DataLoader(data, **options), torch.utils.data.DataLoader(data, **options)
        assert len(ours) == len(theirs)
        for our_batch, their_batch in zip(ours, theirs, strict=True):
            torch.testing.assert_close(list(our_batch), their_batch, rtol=0, atol=0)


def test_tensors_share_the_loaders_buffers_and_outlive_it(monkeypatch):
    arrays = []
    get = hr.Batch.__getitem__
    monkeypatch.setattr(
        hr.Batch, "__getitem__", lambda *key: arrays.append(get(*key)) or arrays[-1]
    )
    tensors = [x for (x,) in DataLoader(numbers(400), batch_size=2)]
    assert [x.data_ptr() for x in tensors] == [array.ctypes.data for array in arrays]
    arrays.clear()
    assert torch.cat(tensors).tolist() == list(range(400))


def test_targets_come_last_unless_sources_says_otherwise():
    words = hr.RaggedArray.from_rows([[1, 2], [3]])
    data = hr.ArrayDataset({"targets": [7, 8], "words": words})
    ((rows, y),) = DataLoader(data, 2)
    assert ([row.tolist() for row in rows], y.tolist()) == ([[1, 2], [3]], [7, 8])
    assert epoch(DataLoader(data, 2, sources=["targets"])) == [[7, 8]]


@pytest.mark.skipif(hasattr(torch, "uint16"), reason="this PyTorch has all of Headrace's types")
def test_a_source_of_a_type_that_pytorch_lacks_is_named():
    data = hr.ArrayDataset({"depth": np.uint16([1, 2])})
    with pytest.raises(hr.UsageError, match="'depth' is uint16"):
        DataLoader(data)
    assert epoch(DataLoader(data, 2, transform=hr.Cast(np.int32))) == [[1, 2]]


def test_with_a_gpu_the_workers_write_into_pytorchs_pinned_blocks(monkeypatch):
    """Ordinary memory stands in for pinned memory."""
    blocks, empty = [], torch.empty

    def pinned(*shape, pin_memory=False, **options):
        tensor = empty(*shape, **options)
        blocks.extend([tensor] if pin_memory else [])
        return tensor

    monkeypatch.setattr(torch, "empty", pinned)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: -tensor)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    data = hr.ArrayDataset({"x": [1, 2, 3], "words": hr.RaggedArray.from_rows([[4], [5, 6], [7]])})
    for has_gpu, pins in [(False, True), (True, False)]:
        monkeypatch.setattr(torch.cuda, "is_available", lambda has_gpu=has_gpu: has_gpu)
        assert len(list(DataLoader(data, 3, pin_memory=pins))) == 1
        assert not blocks

    ((x, words),) = DataLoader(data, 3, pin_memory=True)
    assert (x.tolist(), [row.tolist() for row in words]) == ([1, 2, 3], [[-4], [-5, -6], [-7]])
    assert x.storage()._cdata in [block.storage()._cdata for block in blocks]


def test_batches_go_to_the_device_one_ahead_and_the_state_stays_behind():
    assert [x.device.type for (x,) in DataLoader(numbers(4), 2, device="meta")] == ["meta"] * 2
    loader, resumed = DataLoader(numbers(6), 2, device="cpu"), DataLoader(numbers(6), 2)
    next(iter(loader))
    resumed.load_state_dict(loader.state_dict())
    assert epoch(resumed) == [[2, 3], [4, 5]]

    loop = iter(DataLoader([1, 2, None], device="cpu"))
    assert [next(loop).item(), next(loop).item()] == [1, 2]
    with pytest.raises(TypeError, match="NoneType"):
        next(loop)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_batches_are_pinned_or_on_the_gpu():
    assert all(x.is_pinned() for (x,) in DataLoader(numbers(50), 5, pin_memory=True))
    moved = list(DataLoader(numbers(50), 5, pin_memory=True, device="cuda"))
    assert all(x.is_cuda for (x,) in moved)
    assert epoch(moved) == epoch(DataLoader(numbers(50), 5))


def test_a_batch_that_is_late_times_out():
    is_over = threading.Event()
    stuck = hr.Mapping(lambda values: is_over.wait() and values)
    for sampler in [None, [0]]:
        with pytest.raises(RuntimeError, match=r"timed out after 0\.05 seconds"):
            list(DataLoader(numbers(1), sampler=sampler, transform=stuck, timeout=0.05))
    is_over.set()


def test_set_epoch_chooses_the_shuffle():
    loader = DataLoader(numbers(20), 20, shuffle=True)
    first, second = epoch(loader), epoch(loader)
    assert first != second != epoch(DataLoader(numbers(20), 20, shuffle=True, seed=2))
    loader.set_epoch(0)
    assert epoch(loader) == first


def test_an_epoch_that_is_set_during_a_loop_holds_for_the_next():
    loader = DataLoader(numbers(20), 5, shuffle=True)
    first = []
    for (x,) in loader:
        if not first:
            loader.set_epoch(0)
        first.append(x.tolist())
    assert epoch(loader) == first


def test_a_loop_within_a_loop_cuts_neither_short():
    loader = DataLoader(numbers(6), 2)
    assert [(x.tolist(), len(epoch(loader))) for (x,) in loader] == [
        ([0, 1], 3),
        ([2, 3], 3),
        ([4, 5], 3),
    ]


@pytest.mark.parametrize("shard", [hr.Shard(), hr.Shard(2, 3)])
def test_a_saved_state_resumes_from_any_batch(shard):
    def new_loader():
        return DataLoader(numbers(19), 3, shuffle=True, shard=shard)

    unbroken = new_loader()
    expected = epoch(unbroken) + epoch(unbroken)
    for done in range(len(unbroken) + 1):
        first, second = new_loader(), new_loader()
        batches = epoch(itertools.islice(first, done))
        torch.save(first.state_dict(), file := io.BytesIO())
        second.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
        for number in range(done // len(unbroken), 2):
            second.set_epoch(number)
            batches += epoch(second)
        assert batches == expected


def test_the_state_of_another_run_is_refused():
    state = DataLoader(numbers(9), 3, shuffle=True).state_dict()
    with pytest.raises(hr.UsageError, match="seed"):
        DataLoader(numbers(9), 3, shuffle=True, seed=2).load_state_dict(state)


@pytest.mark.parametrize("count", range(6, 14))
def test_ranks_take_equal_steps_on_batches_that_are_never_empty(count):
    loaders = [DataLoader(numbers(count), 2, True, shard=hr.Shard(rank, 3)) for rank in range(3)]
    for loader in loaders:
        next(iter(loader))
    epochs = [epoch(loader) for loader in loaders]
    assert {len(batches) for batches in epochs} == {len(loaders[0])}
    assert all(batch for batches in epochs for batch in batches)
    assert sorted(x for batches in epochs for batch in batches for x in batch) == list(range(count))


def test_batches_of_one_that_the_ranks_cannot_share_are_refused():
    with pytest.raises(hr.UsageError, match="remainder to pad"):
        DataLoader(numbers(7), shard=hr.Shard(1, 2))
    assert len(epoch(DataLoader(numbers(7), shard=hr.Shard(1, 2, remainder="pad")))) == 4


def test_a_state_of_version_1_gives_the_example_that_a_rank_was_keeping_back():
    loader = DataLoader(numbers(9), 2, shard=hr.Shard(1, 2))
    assert epoch(itertools.islice(loader, 2)) == [[2, 3], [6]]
    state = loader.state_dict() | {"version": 1}
    del state["kept_back"], state["sources"]
    loader.load_state_dict(state)
    assert epoch(loader) == [[7]]
    with pytest.raises(hr.UsageError, match="the same 2 ranks"):
        DataLoader(numbers(9), 4).load_state_dict(state)


def test_the_dataset_of_a_streams_loader_has_the_length_of_its_data():
    loader = DataLoader(hr.DataStream(numbers(7), hr.ShuffledScheme(2)))
    assert len(loader.dataset) == len(pickle.loads(pickle.dumps(loader.dataset))) == 7


def test_a_stream_or_a_scheme_may_stand_for_the_arguments():
    stream = hr.DataStream(numbers(3), hr.SequentialScheme(2))
    assert epoch(DataLoader(stream, transform="scale_and_shift(2, 0)")) == [[0, 2], [4]]
    assert epoch(DataLoader(stream, batch_size=None)) == [[0, 1], [2]]
    weighted = hr.WeightedScheme(3, weights=[0, 1, 0])
    assert epoch(DataLoader(numbers(3), sampler=weighted)) == [[1, 1, 1]]

    sequential = DataLoader(stream | hr.Filter(lambda example: example["features"] != 1))
    assert epoch(sequential) == [[0, 2]]
    with pytest.raises(TypeError, match="no length"):
        len(sequential)
    with pytest.raises(hr.UsageError, match="decides `shuffle`"):
        DataLoader(stream, shuffle=True)
    with pytest.raises(hr.UsageError, match="decides `batch_size`"):
        DataLoader(numbers(3), 2, sampler=weighted)
    with pytest.raises(TypeError, match=r"headrace\.open"):
        DataLoader("photographs")


def test_headraces_data_takes_all_of_pytorchs_arguments():
    harmless = {"persistent_workers": True, "prefetch_factor": 4, "in_order": False}
    assert epoch(DataLoader(numbers(2), 2, **harmless)) == [[0, 1]]
    assert epoch(DataLoader(numbers(2), 2, num_workers=1, prefetch_factor=None)) == [[0, 1]]
    assert len(list(DataLoader(ROWS, 6, seed=1, **harmless))) == 2
    shares = [DataLoader(numbers(17), 8, collate_fn=len, shard=hr.Shard(n, 2)) for n in range(2)]
    assert [(len(each), list(each)) for each in shares] == [(2, [8, 1]), (2, [7, 1])]
    assert epoch(DataLoader(numbers(5), 2, sampler=[4, 0, 4])) == [[4, 0], [4]]
    assert epoch(DataLoader(numbers(5), batch_sampler=[[1], [3, 2]])) == [[1], [3, 2]]
    assert epoch(DataLoader(numbers(2), batch_size=None)) == [0, 1]
    for workers in [0, 1]:
        assert list(DataLoader(numbers(3), 2, num_workers=workers, collate_fn=len)) == [2, 1]
    shuffled = epoch(DataLoader(numbers(9), 9, True, generator=torch.Generator().manual_seed(7)))
    assert shuffled == epoch(DataLoader(numbers(9), 9, True, seed=7))
    assert [list(DataLoader(numbers(9), 9, True, seed=7).sampler)] == shuffled
    with pytest.raises(hr.UsageError, match="budget"):
        list(DataLoader(numbers(2), 2, memory_budget=1))
    with pytest.raises(hr.UsageError, match="decides `shard`"):
        DataLoader(numbers(2), sampler=[0], shard=hr.Shard(0, 2))
    with pytest.raises(hr.UsageError, match="regroups"):
        list(DataLoader(numbers(2), sampler=[0], transform=hr.Filter(bool)))


def join_group(monkeypatch, rank, count):
    for name, value in {"is_initialized": True, "get_rank": rank, "get_world_size": count}.items():
        monkeypatch.setattr(torch.distributed, name, lambda value=value: value)


def test_headraces_data_is_sharded_whenever_the_group_starts(monkeypatch):
    whole = hr.DataStream(numbers(4), hr.SequentialScheme(2))
    loaders = [DataLoader(numbers(4), 2), DataLoader(whole)]
    assert [epoch(loader) for loader in loaders] == [[[0, 1], [2, 3]]] * 2
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert [epoch(loader) for loader in loaders] == [[[0, 1]]] * 2
    join_group(monkeypatch, 1, 2)
    assert [(len(loader), epoch(loader)) for loader in loaders] == [(1, [[2, 3]])] * 2

    assert epoch(DataLoader(whole, shard=hr.Shard())) == [[0, 1], [2, 3]]
    share = hr.DataStream(numbers(4), hr.SequentialScheme(2), shard=distributed_shard())
    assert epoch(DataLoader(share)) == [[2, 3]]
    anothers = hr.DataStream(numbers(4), hr.SequentialScheme(2), shard=hr.Shard(0, 2))
    with pytest.raises(hr.UsageError, match=r"has Shard\(rank=0.*not Shard\(rank=1"):
        DataLoader(anothers)
    with pytest.raises(hr.UsageError, match="count=2"):
        DataLoader(whole | hr.Unpack(), shard=distributed_shard())


ROWS = [(np.float32([0]), number) for number in range(12)]


def labels(loader):
    return [number for _, y in loader for number in y.tolist()]


def test_pytorchs_data_is_sharded_and_seeded_only_as_in_pytorch(monkeypatch):
    join_group(monkeypatch, 0, 4)
    orders = []
    for kind, seed in [(torch.utils.data.DataLoader, 1), (DataLoader, 1), (DataLoader, 2)]:
        torch.manual_seed(seed)
        orders.append(labels(kind(ROWS, 5, shuffle=True)))
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[2]) == list(range(12))
    assert labels(DataLoader(ROWS, shard=distributed_shard())) == [0, 4, 8]


def test_a_state_in_a_schemes_order_resumes_on_pytorchs_data():
    first, second = DataLoader(ROWS, 5, shuffle=True, seed=1), DataLoader(ROWS, 5, shuffle=True)
    loop = iter(first)
    next(loop)
    second.load_state_dict(first.state_dict())
    assert labels(second) + labels(second) == labels(loop) + labels(first)


def test_a_released_state_of_headraces_data_inside_a_subset_resumes():
    def make(start=3):
        data = hr.ArrayDataset({"features": np.arange(30.0), "targets": np.arange(30)})
        return DataLoader(torch.utils.data.Subset(data, range(start, start + 17)), 4, shuffle=True)

    sample = Path(__file__).parents[1] / "samples/subset-state-version-1.json"
    unbroken, resumed, later = make(), make(), make()
    unbroken.set_epoch(1)
    resumed.load_state_dict(json.loads(sample.read_text()))
    later.load_state_dict(resumed.state_dict())
    assert labels(resumed) == labels(later) == labels(unbroken)[4:]
    with pytest.raises(hr.UsageError, match="other data"):
        make(start=4).load_state_dict(json.loads(sample.read_text()))


class Seeking:
    """It is right only if one thread at a time calls it, and keeps the result."""

    def __init__(self):
        self.buffer = np.zeros(1, np.float32)

    def __len__(self):
        return 64

    def __getitem__(self, index):
        self.buffer[0] = index
        time.sleep(0.0002)
        return self.buffer, index


def test_pytorchs_data_is_called_on_one_thread_at_a_time():
    loader = DataLoader(Seeking(), 8, num_workers=4, transform=hr.ScaleAndShift(2, 0))
    assert [x for batch, _ in loader for x in batch[:, 0].tolist()] == list(range(0, 128, 2))
    assert "one thread at a time" in loader.explain()


def test_what_pytorch_runs_is_profiled_and_may_hold_anything():
    rows = [{"name": f"row {number}", "is_odd": number % 2 == 1} for number in range(4)]
    loader = DataLoader(rows, 4, num_workers=1)
    (batch,) = loader
    assert (batch["name"][3], batch["is_odd"].dtype) == ("row 3", torch.bool)
    assert [each.examples for each in loader.profile().epochs] == [4]
    assert "PyTorch: everything, in 1 worker process" in loader.explain()


def test_importing_headrace_leaves_pytorch_alone():
    script = "import sys, headrace, headrace.fuel.datasets; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_two_processes_under_torchrun_train_on_each_example_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    subprocess.run(
        [
            *(sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2"),
            *("--master_addr=127.0.0.1", f"--master_port={port}", "--monitor_interval=0.1"),
            # On Python 3.11, PyTorch 1.13 cannot parse its own defaults for these two.
            *("--redirects=1", "--tee=1", f"--log_dir={tmp_path / 'logs'}"),
            *(Path(__file__).with_name("torch_ranks.py"), tmp_path),
        ],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        check=True,
        timeout=200,
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    for ours, theirs in zip(first["epochs"], second["epochs"], strict=True):
        assert sorted(ours["numbers"] + theirs["numbers"]) == list(range(41))
        assert len(ours["losses"]) == len(theirs["losses"]) == first["length"] == 6
    assert first["epochs"][0]["numbers"] != first["epochs"][1]["numbers"]
    assert (first["weights"], first["state"]) == (second["weights"], second["state"])
    for report in [first, second]:
        assert sum(report["epochs"][-1]["losses"]) < sum(report["epochs"][0]["losses"])


def test_a_data_set_that_is_forced_in_is_used_and_a_dropped_loader_lets_go_of_it():
    loader, data = DataLoader(numbers(64), 64, sampler=[5]), Seeking()
    object.__setattr__(loader, "dataset", data)
    gc.disable()
    try:
        assert labels(loader) == [5]
        alive = weakref.ref(data)
        del loader, data
        assert alive() is None
    finally:
        gc.enable()
