"""Storage that is written in Python, and the disk cache."""

import gc
import io
import shutil
import tarfile
import threading
import weakref
from pathlib import Path

import headrace as hr
import numpy as np
import pytest
from fuel_files import write_dogs_vs_cats
from memory_storage import MemoryStorage, crops, delivered
from support import PATIENCE, run_scenario, wait_until


@pytest.fixture(scope="module")
def folder(pets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.copytree(pets, folder / "pets")
    hr.pack(hr.open(pets), folder / "pets.hrp")
    rows = [f"pets/{path.name},{path.name[:3]}" for path in sorted(pets.iterdir())]
    (folder / "list.csv").write_text("\n".join(["path,label", *rows]))
    with tarfile.open(folder / "shard.tar", "w") as shard:
        for number, path in enumerate(sorted(pets.iterdir())):
            shard.add(path, f"{number}.jpg")
            label = tarfile.TarInfo(f"{number}.cls")
            label.size = 1
            shard.addfile(label, io.BytesIO(b"%d" % (number % 2)))
    (folder / "table.csv").write_text("x,y,label\n" + "1.5,2.5,yes\n0.5,3.5,no\n" * 4)
    (folder / "rows.svm").write_text("1 1:0.5 3:1\n0 2:0.25\n" * 4)
    np.save(folder / "x.npy", np.arange(12, dtype=np.float32).reshape(4, 3))
    return folder


@pytest.fixture
def storage(folder):
    return MemoryStorage(folder)


@pytest.mark.parametrize(
    ("opener", "name"),
    [
        (hr.open, "pets"),
        (hr.open, "pets.hrp"),
        (hr.open, "shard.tar"),
        (hr.ImageFolder, "pets"),
        (hr.DogsVsCats, "pets"),
        (hr.ImageList, "list.csv"),
        (lambda root, **options: hr.ImageFiles(["cat.0.jpg"], root=root, **options), "pets"),
        (hr.WebDataset, "shard.tar"),
        (hr.TableDataset, "table.csv"),
        (hr.LibsvmDataset, "rows.svm"),
        (hr.NpyDataset, "x.npy"),
    ],
)
def test_each_format_reads_through_your_storage_and_the_disk_cache(
    folder, storage, tmp_path, opener, name
):
    cache = hr.DiskCacheOptions(8 * hr.MiB, tmp_path)
    expected = list(opener(folder / name))
    for _ in range(2):
        storage.calls.clear()
        got = list(opener(f"mine://data/{name}", storage=storage, disk_cache=cache))
        np.testing.assert_equal(got, expected)
    assert storage.calls["read"] == 0


@pytest.mark.parametrize("name", ["pets", "pets.hrp", "shard.tar"])
def test_later_epochs_make_no_call_with_the_disk_cache(
    folder, storage, tmp_path, monkeypatch, name
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    data = hr.open(f"mine://data/{name}", storage=storage, disk_cache=8 * hr.MiB)
    local = hr.Loader(crops(hr.open(folder / name)))
    with hr.Loader(crops(data)) as loader:
        assert delivered(loader) == delivered(local)
    storage.calls.clear()
    with hr.Loader(crops(data)) as loader:
        loader.set_epoch(1)
        assert delivered(loader) == delivered(local)
    assert not storage.calls
    assert any((tmp_path / "headrace").iterdir())


def test_shards_are_indexed_through_your_storage(folder, storage, tmp_path):
    progress = []
    options = {"storage": storage, "on_progress": lambda *counts: progress.append(counts)}
    [index] = hr.index_shards("mine://data/shard.tar", folder=tmp_path, **options)
    assert (index, progress) == (tmp_path / "shard.tar.hrindex", [(1, 1)])
    storage.files["mine://data/shard.tar.hrindex"] = index.read_bytes()
    read = []
    storage.before_read = read.append
    data = hr.open("mine://data/shard.tar", storage=storage)
    assert "mine://data/shard.tar.hrindex" in read
    assert delivered(data) == delivered(hr.open(folder / "shard.tar"))


def test_parts_of_a_data_set_keep_its_storage(folder):
    def parts(data):
        return hr.concatenate(hr.split(hr.accept_damage(data)[2:], valid_fraction=0.5))

    data = parts(hr.open("mine://data/pets", storage=MemoryStorage(folder)))
    gc.collect()
    assert delivered(data) == delivered(parts(hr.open(folder / "pets")))


@pytest.mark.parametrize("error", [FileNotFoundError, PermissionError])
def test_a_missing_or_forbidden_file_is_a_bad_example(storage, error):
    def refuse(path):
        if path.endswith("cat.1.jpg"):
            raise error

    data = hr.open("mine://data/pets", storage=storage)
    storage.before_read = refuse
    with pytest.raises(hr.IoError, match=r"cat\.1\.jpg: cannot read: (No such|Permission).* skip"):
        delivered(data)
    keys = [key for batch, _ in delivered(hr.Loader(crops(data, on_error="skip"))) for key in batch]
    assert len(keys) == 11
    assert "cat.1.jpg" not in keys


def test_anything_else_that_it_raises_reaches_you_and_is_never_skipped(storage):
    def fail(_):
        raise ConnectionResetError("the server has gone")

    data = hr.open("mine://data/pets", storage=storage)
    storage.before_read = fail
    with pytest.raises(ConnectionResetError, match="has gone") as caught:
        delivered(hr.Loader(crops(data, on_error="skip")))
    assert ".jpg: cannot read" in caught.value.__notes__[0]
    with pytest.raises(ConnectionResetError, match="has gone"):
        hr.open("mine://data/pets.hrp", storage=storage)


def test_an_interrupt_is_not_lost_where_opening_passes_over_failures(storage):
    def interrupted(folder):
        raise KeyboardInterrupt

    storage.list = interrupted
    with pytest.raises(KeyboardInterrupt):
        hr.ImageList("mine://data/list.csv", storage=storage)


def test_a_stuck_read_learns_that_it_is_no_longer_wanted(storage):
    entered, gave_up = threading.Event(), threading.Event()
    data = hr.open("mine://data/pets", storage=storage)
    storage.before_read = lambda _: (entered.set(), wait_until(hr.stop_requested), gave_up.set())
    loader = hr.Loader(crops(data))
    assert entered.wait(PATIENCE)
    assert not gave_up.is_set()
    del loader
    assert gave_up.wait(PATIENCE)


def test_a_replaced_file_is_noticed(storage):
    data = hr.open("mine://data/pets.hrp", storage=storage)
    storage.files["mine://data/pets.hrp"] += b"more"
    with pytest.raises(hr.IoError, match=r"pets\.hrp: .*has been written to"):
        delivered(hr.Loader(crops(data, on_error="skip")))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda data: data[:-1], hr.IoError, r"asked for \d+ bytes, the storage gave"),
        (lambda data: data + b"x", hr.IoError, r"asked for \d+ bytes, the storage gave"),
        (lambda data: None, TypeError, "bytes-like"),
    ],
)
def test_a_wrong_result_is_an_error(storage, change, error, message):
    read = storage.read
    storage.read = lambda *place: change(read(*place))
    with pytest.raises(error, match=message):
        hr.open("mine://data/pets.hrp", storage=storage)


def test_your_own_open_files_may_give_any_buffer_and_are_let_go(folder):
    class File(hr.ByteSource):
        def __init__(self, content):
            self.size = len(content)
            self.doubled = np.frombuffer(content, np.uint8).repeat(2)

        def read(self, offset, size):
            return self.doubled[2 * offset : 2 * (offset + size) : 2]

    class Opening(MemoryStorage):
        def open(self, path):
            file = File(self.files[path])
            opened.add(file)
            return file

    opened = weakref.WeakSet()
    data = hr.open("mine://data/pets", storage=Opening(folder))
    assert delivered(data) == delivered(hr.open(folder / "pets"))
    wait_until(lambda: data.key(0) and not opened)


def test_a_loader_is_collected_though_its_storage_refers_to_it(folder):
    storage = MemoryStorage(folder)
    storage.loader = hr.Loader(crops(hr.open("mine://data/pets.hrp", storage=storage)))
    alive = weakref.ref(storage)
    del storage
    wait_until(lambda: gc.collect() >= 0 and alive() is None)


def test_a_loader_can_be_dropped_while_its_reads_are_stuck(storage):
    entered, released = threading.Event(), threading.Event()
    data = hr.open("mine://data/pets", storage=storage)
    storage.before_read = lambda _: (entered.set(), released.wait())
    loader = hr.Loader(crops(data))
    assert entered.wait(PATIENCE)
    del loader
    released.set()
    assert len(delivered(data)) == 3


@pytest.mark.parametrize("scenario", ["exit_while_storage_is_read", "interrupt_stuck_storage"])
def test_an_exit_or_ctrl_c_does_not_wait_for_your_storage(folder, scenario):
    assert run_scenario(scenario, folder) == ""


def test_a_forked_child_reads_through_the_cache_of_a_busy_parent(folder, tmp_path):
    assert run_scenario("read_storage_in_children", folder, tmp_path) == ""


def test_mistakes_are_named(storage, pets):
    with pytest.raises(hr.UsageError, match="pathlib has made 's3:/' of 's3://'"):
        hr.open(Path("s3://bucket/pets"))
    with pytest.raises(TypeError, match="storage: expected a Storage"):
        hr.open(pets, storage="s3")
    with pytest.raises(TypeError, match="disk_cache: expected its size"):
        hr.open(pets, disk_cache=True)
    with pytest.raises(hr.UsageError, match="disk cache: expected at least 1"):
        hr.open(pets, disk_cache=100)
    with pytest.raises(hr.IoError, match="mine://data/none"):
        hr.open("mine://data/none", storage=storage)


def test_the_examples_of_an_hdf5_file_are_kept_too(tmp_path):
    write_dogs_vs_cats(tmp_path / "pets.hdf5", 10)
    storage = MemoryStorage(tmp_path, root=tmp_path)
    cache = hr.DiskCacheOptions(8 * hr.MiB, tmp_path)
    expected = list(hr.H5PYDataset(tmp_path / "pets.hdf5"))
    for is_first in [True, False]:
        storage.calls.clear()
        got = list(hr.H5PYDataset(tmp_path / "pets.hdf5", storage=storage, disk_cache=cache))
        np.testing.assert_equal(got, expected)
        assert (storage.calls["read"] > 0) == is_first
