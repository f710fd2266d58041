import functools
import http.server
import os
import re
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import fsspec
import headrace as hr
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_support import assert_alike, encoded, passed_over, picture, planes, whole

from datasets import ClassLabel, Dataset, Features, Image

CHECKOUT = Path(__file__).resolve().parents[3]
COMMAND = Path(os.environ["HEADRACE_BUILD"], "bin/headrace")


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


@pytest.fixture(scope="module")
def pets():
    rows = {"image": [{"bytes": encoded(row, "JPEG"), "path": None} for row in range(12)]}
    features = Features({"image": Image(), "label": ClassLabel(names=["dog", "cat"])})
    return Dataset.from_dict(rows | {"label": [0, 1, 1] * 4}, features)


@pytest.fixture(scope="module")
def repository(pets, tmp_path_factory):
    """As Hugging Face's hub has it, with pictures for its page."""
    folder = tmp_path_factory.mktemp("hub") / "pets"
    (folder / "data").mkdir(parents=True)
    for shard in range(3):
        pets.shard(3, shard).to_parquet(folder / f"data/train-{shard:05}-of-00003.parquet")
    pets.select([1, 2]).to_parquet(folder / "data/validation-00000-of-00001-8a3f.parquet")
    for name in ("logo.png", "plot.png"):
        picture(0).save(folder / name)
    return folder


def test_a_repository_opens_as_its_data_set(repository, pets):
    data = hr.open(repository)

    assert_alike(data, hr.open(pets))
    found = hr.account(data)
    assert (found.format, found.split, found.splits) == (
        "parquet",
        "train",
        ["train", "validation"],
    )
    assert passed_over(data) == ["2 files named *.png, such as logo.png"]
    assert_alike(hr.open(repository / "data", split="val"), hr.open(pets)[1:3])
    assert_alike(hr.open(repository / "data/train-00001-of-00003.parquet"), hr.open(pets)[4:8])
    with pytest.raises(hr.UsageError, match="no split 'test', only train and validation"):
        hr.open(repository, split="test")


@pytest.mark.parametrize("names", [("train.parquet", "test.pq"), ("train/0.parquet", "test/0.pq")])
@pytest.mark.parametrize("inputs", [[1.5, 2.5, 3.5], [encoded(0)] * 3], ids=["table", "images"])
def test_a_split_has_the_training_splits_classes(names, inputs, tmp_path):
    write(tmp_path / names[0], x=inputs, kind=["a", "b", "c"])
    write(tmp_path / names[1], x=inputs[:1], kind=["c"])
    assert hr.labels(hr.open(tmp_path, split="test")).tolist() == [2]

    write(tmp_path / names[1], x=inputs[:1], other=[1])
    assert "targets" not in hr.open(tmp_path, split="test").schema


def test_parts_are_joined_in_order_whatever_types_their_writer_chose(tmp_path):
    write(tmp_path / "part-1.parquet", x=pa.array([], pa.int64()), y=pa.array([], pa.string()))
    write(tmp_path / "part-2.parquet", x=[1], y=["a"])
    pl.DataFrame({"y": ["b"], "x": [2.5]}).write_parquet(tmp_path / "part-9.parquet")
    write(tmp_path / "part-10.parquet", x=[None], y=["a"])
    write(tmp_path / "_delta_log/0.checkpoint.parquet", other=[1])

    batch = whole(hr.open(tmp_path))

    np.testing.assert_equal(batch, {"numbers": [[1], [2.5], [np.nan]], "targets": [0, 1, 0]})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": {"x": [1]}, "b": {"z": [1]}}, "b.parquet: it lacks the column 'x'"),
        ({"a": {"x": [1]}, "b": {"x": ["one"]}}, "b.parquet: .*'x' differs.*text, not int64"),
        ({"train-00000-of-00002": {"x": [1]}}, "one of 2 files, and its split has 1"),
        ({"en/train": {"x": [1]}, "fr/train": {"x": [1]}}, "en and fr may hold different"),
        ({"train": {"x": [1]}, "extra": {"x": [1]}}, "extra.parquet is in none"),
        ({"label=0/a": {"x": [1]}}, "partitions by 'label'"),
    ],
)
def test_a_folder_with_two_readings_or_a_fault_is_refused(files, cause, tmp_path):
    for name, columns in files.items():
        write(tmp_path / f"{name}.parquet", **columns)
    with pytest.raises(hr.DataError, match=cause):
        hr.open(tmp_path)


def test_damage_is_named_and_a_bad_row_can_be_skipped(tmp_path):
    images = [encoded(0), None, b"no image", encoded(3)]
    path = write(tmp_path / "a.parquet", image=images, label=[0, 1, 0, None])
    stream = hr.DataStream(hr.open(path), hr.SequentialScheme(4), on_error="skip")
    with hr.Loader(stream) as loader:
        (batch,) = loader
        assert batch.example_keys() == ["0"]
    np.testing.assert_equal(batch["features"][0], planes(picture(0)))

    contents = path.read_bytes()
    path.write_bytes(contents[:-20])
    with pytest.raises(hr.DataError, match=r"a\.parquet: it cannot be read as Parquet"):
        hr.open(path)
    path.write_bytes(contents[:4] + bytes(40) + contents[44:])
    with pytest.raises(hr.DataError, match=r"a\.parquet: cannot read its rows: [^\n]*$"):
        hr.open(path)


def test_a_table_whose_first_column_is_called_as_parquets_mark_is_a_table(tmp_path):
    (tmp_path / "a.csv").write_text("PAR1,y\n1,a\n2,b\n")
    assert hr.account(hr.open(tmp_path / "a.csv")).format == "table"


def test_arrays_keep_their_shapes(tmp_path):
    boxes = pa.array([[[1, 2, 3, 4]], [], [[5, 6, 7, 8]] * 2], pa.list_(pa.list_(pa.float32())))
    table = pa.table({"boxes": boxes, "flags": [[True], [False], [True]], "a.b": [1, 2, 3]})
    pq.write_table(table, tmp_path / "a.parquet")
    data = hr.open(tmp_path / "a.parquet")
    assert data.schema == hr.open(table).schema
    assert [example["boxes"].shape for example in data] == [(1, 4), (0, 4), (2, 4)]
    np.testing.assert_equal(list(data), list(hr.open(table)))


class Counting(hr.Storage):
    def __init__(self, fails_after=float("inf")):
        self.bytes = 0
        self.fails_after = fails_after

    def describe(self, path):
        return hr.FileInfo(size=os.path.getsize(path))

    def list(self, folder):
        return []

    def read(self, path, offset, size):
        self.bytes += size
        if self.bytes > self.fails_after:
            raise PermissionError("the token has expired")
        with open(path, "rb") as file:
            return os.pread(file.fileno(), size, offset)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """One row group of 400 MB when it is decoded. Each row holds its own number."""
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    rows, length = 4000, 100_000
    values = np.zeros((rows, length), np.uint8)
    values.view(np.int32)[:, 0] = np.arange(rows)
    blobs = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(length), rows, [None, pa.py_buffer(values)]
    )
    table = pa.table({"blob": blobs, "label": np.arange(rows) % 2})
    pq.write_table(table, path, use_dictionary=False, write_batch_size=16)
    return path


SHUFFLED_EPOCH = """
import re, sys
import headrace as hr, pyarrow.parquet

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10

before = peak()
stream = hr.DataStream(hr.open(sys.argv[1]), hr.ShuffledScheme(16))
seen = set()
for batch in hr.Loader(stream, memory_budget=32 * hr.MiB):
    for row, key in enumerate(batch.example_keys()):
        assert batch["blob"][row][:4].view("int32")[0] == int(key)
        seen.add(key)
print(len(seen), peak() - before)
"""


def test_memory_does_not_grow_with_the_file(large):
    command = [sys.executable, "-c", SHUFFLED_EPOCH, large]
    rows, mebibytes = map(int, subprocess.check_output(command).split())
    assert rows == 4000
    assert mebibytes < 200


def test_a_shuffled_epoch_reads_the_storage_no_more(repository):
    path = repository / "data/train-00000-of-00003.parquet"
    storage = Counting()
    data = hr.open(path, storage=storage)
    opening = storage.bytes

    with hr.Loader(hr.DataStream(data, hr.ShuffledScheme(2))) as loader:
        assert sum(batch.size for batch in loader) == 4
    assert storage.bytes == opening
    for fails_after in (path.stat().st_size, opening - 1):
        with pytest.raises(hr.IoError, match="the token has expired"):
            hr.open(path, storage=Counting(fails_after))


class Ranges(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        contents = Path(self.translate_path(self.path)).read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = contents[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(contents)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *values):
        pass


def test_remote_files_and_folders_open(repository, pets, monkeypatch):
    fsspec.filesystem("memory").put(str(repository), "/hub/pets", recursive=True)
    assert_alike(hr.open("memory://hub/pets"), hr.open(pets))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Ranges, directory=repository)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            name = "data/train-00000-of-00003.parquet"
            data = hr.open(f"http://127.0.0.1:{server.server_port}/{name}")
        finally:
            server.shutdown()
    assert_alike(data, hr.open(pets)[:4])


def test_without_pyarrow_it_says_what_to_install(repository, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(hr.UsageError, match="pip install pyarrow"):
        hr.open(repository)


@pytest.mark.parametrize("kind", ["images", "table"])
def test_the_commands_recipe_makes_a_pack_that_it_reads(kind, repository, tmp_path):
    path, split = repository, "val"
    if kind == "table":
        path, split = write(tmp_path / 'Ann\'s "rows".parquet', x=[1, 2], y=["a", "b"]), ""
    flags = ["--split", split] if split else []
    refusal = subprocess.run([COMMAND, "inspect", path, *flags], capture_output=True, text=True)
    assert refusal.returncode != 0
    recipe = re.search(r"python3( -c .*')", refusal.stderr)[1]

    subprocess.run(sys.executable + recipe, shell=True, cwd=tmp_path, check=True)

    (pack,) = tmp_path.glob("*.hrp")
    subprocess.run([COMMAND, "inspect", pack], check=True, capture_output=True)
    assert_alike(hr.open(pack), hr.open(path, split=split))


def test_the_manuals_samples_run(repository, pets, tmp_path, monkeypatch):
    samples = runpy.run_path(CHECKOUT / "tests/docs/pages.py")["samples"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets").symlink_to(repository)
    pets.train_test_split(0.25).save_to_disk("saved-pets")
    names = {}
    for sample in samples("py", [CHECKOUT / "docs/arrow.md", CHECKOUT / "docs/tables.md"]):
        exec(sample.code, names)
    assert len(hr.open("pets.hrp")) == 12
    assert hr.account(names["homes"]).target == "price"


def test_a_list_of_images_in_each_splits_folder_is_read_on_request(tmp_path):
    for seed, split in enumerate(["train", "test"]):
        write(tmp_path / split / "metadata.parquet", file_name=["", "a.png"], label=["x", "y"])
        picture(seed).save(tmp_path / split / "a.png")
    data = hr.open(tmp_path, format="parquet", split="test")
    np.testing.assert_equal(data[1], {"features": planes(picture(1)), "targets": 1})
