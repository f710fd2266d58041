"""URLs, through Headrace's own client and through fsspec, against a real S3 server on loopback."""

import os
import shutil
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import fsspec
import headrace as hr
import pytest
from memory_storage import crops, delivered
from support import CHECKOUT

sys.path.append(str(CHECKOUT / "tests/cli"))
import s3_server

NAMES = ["pets", "pets.hrp"]


@pytest.fixture(scope="module")
def folder(pets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for path in pets.iterdir():
        (folder / "pets" / path.name[:3]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / "pets" / path.name[:3] / path.name[4:])
    (folder / "pets/cat/0.jpg").rename(folder / "pets/cat/a b+c=é [1].jpg")
    hr.pack(hr.open(folder / "pets"), folder / "pets.hrp")
    return folder


@pytest.fixture(scope="module")
def running_server(folder, tmp_path_factory):
    if not s3_server.is_available():
        pytest.skip("there is no micromamba to install MinIO with")
    with s3_server.S3Server(tmp_path_factory.mktemp("minio")) as server:
        server.make_bucket("data")
        server.upload(folder, "s3://data")
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    for name, value in running_server.environment().items():
        monkeypatch.setenv(name, value)
    return running_server


@pytest.fixture
def memory(folder):
    filesystem = fsspec.filesystem("memory")
    for path in filter(Path.is_file, folder.rglob("*")):
        filesystem.pipe_file(f"/data/{path.relative_to(folder)}", path.read_bytes())
    yield filesystem
    filesystem.store.clear()


@pytest.mark.parametrize("name", NAMES)
def test_an_s3_address_needs_no_option(server, folder, name):
    assert delivered(hr.open(f"s3://data/{name}")) == delivered(hr.open(folder / name))


def test_image_files_may_start_from_an_s3_address(server, folder):
    remote = hr.ImageFiles(["dog/0.jpg", "s3://data/pets/dog/1.jpg"], root="s3://data/pets")
    local = hr.ImageFiles(["dog/0.jpg", "dog/1.jpg"], root=folder / "pets")
    assert [each["features"].tobytes() for each in remote] == [
        each["features"].tobytes() for each in local
    ]


def test_credentials_come_from_your_function_and_are_renewed(server, folder, monkeypatch):
    def credentials():
        asked.append(1)
        lasts = timedelta(hours=1 if len(asked) > 1 else 0)
        return hr.S3Credentials(
            server.access_key, server.secret_key, None, datetime.now(timezone.utc) + lasts
        )

    asked = []
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    storage = hr.RemoteStorage(endpoint=server.endpoint, credentials=credentials)
    data = hr.open("s3://data/pets", storage=storage)
    del storage
    assert delivered(data) == delivered(hr.open(folder / "pets"))
    assert len(asked) == 2


def test_what_your_credentials_function_raises_reaches_you(server):
    with pytest.raises(ZeroDivisionError):
        hr.open("s3://data/pets", storage=hr.RemoteStorage(credentials=lambda: 1 / 0))


def test_secrets_are_in_no_repr_or_error(server):
    credentials = hr.S3Credentials("hush-id", "hush-key", "hush-token")
    storage = hr.RemoteStorage(credentials=lambda: credentials)
    texts = [repr(credentials), repr(storage)]
    for error, action in [
        (hr.IoError, lambda: hr.open("s3://data/pets.hrp", storage=storage)),
        (TypeError, lambda: hr.S3Credentials("id", b"hush")),
        (TypeError, lambda: hr.RemoteStorage(credentials=credentials)),
        (
            TypeError,
            lambda: hr.open("s3://data", storage=hr.RemoteStorage(credentials=lambda: "hush")),
        ),
    ]:
        with pytest.raises(error) as caught:
            action()
        texts.append(str(caught.value))
    assert "hush" not in "".join(texts)


@pytest.mark.parametrize("name", NAMES)
def test_other_schemes_go_to_fsspec(memory, folder, name):
    expected = delivered(hr.open(folder / name))
    assert delivered(hr.open(f"memory://data/{name}")) == expected
    assert delivered(hr.open(f"file://{folder}/{name}")) == expected


def test_a_local_list_may_name_images_at_a_url(memory, folder, tmp_path):
    images = sorted(folder.glob("pets/*/*"))
    rows = [f"{path.parent.name}/{path.name},{path.parent.name}" for path in images]
    file = tmp_path / "list.csv"
    file.write_text("\n".join(["path,label", *rows]))
    expected = delivered(hr.ImageList(file, root=folder / "pets"))
    assert delivered(hr.ImageList(file, root="memory://data/pets")) == expected


def test_links_to_folders_are_followed(pets, tmp_path):
    (tmp_path / "cats").symlink_to(pets)
    (tmp_path / "dogs").mkdir()
    (tmp_path / "dogs/one.jpg").symlink_to(pets / "dog.0.jpg")
    assert delivered(hr.open(f"file://{tmp_path}")) == delivered(hr.open(tmp_path))


@pytest.mark.parametrize("name", NAMES)
def test_s3fs_gives_the_same_bytes_and_later_runs_come_from_the_disk_cache(
    server, folder, tmp_path, name
):
    filesystem = fsspec.filesystem("s3", endpoint_url=server.endpoint, skip_instance_cache=True)
    # A console's mark for a folder.
    server.put("s3://data/pets/", b"")
    options = {"storage": filesystem, "disk_cache": hr.DiskCacheOptions(8 * hr.MiB, tmp_path)}
    expected = delivered(hr.open(folder / name))
    assert delivered(hr.open(f"s3://data/{name}", **options)) == expected
    filesystem.cat_file = None
    assert delivered(hr.open(f"s3://data/{name}", **options)) == expected


def test_s3fs_notices_a_replaced_object_though_it_has_listed_it(server, folder):
    filesystem = fsspec.filesystem("s3", endpoint_url=server.endpoint, skip_instance_cache=True)
    url = server.upload(folder / "pets.hrp", "s3://data/replaced.hrp")
    data = hr.open(url, storage=filesystem)
    filesystem.ls("s3://data")
    server.put(url, bytes((folder / "pets.hrp").stat().st_size))
    with pytest.raises(hr.IoError, match="has been written to"):
        delivered(data)


def test_a_file_that_is_replaced_or_removed_in_memory_is_noticed(memory):
    pack, photographs = hr.open("memory://data/pets.hrp"), hr.open("memory://data/pets")
    memory.pipe("/data/pets.hrp", bytes(memory.size("/data/pets.hrp")))
    memory.rm("/data/pets/cat/1.jpg")
    with pytest.raises(hr.IoError, match="has been written to"):
        delivered(pack)
    loader = hr.Loader(crops(photographs, on_error="skip"))
    assert sum(len(keys) for keys, _ in delivered(loader)) == 11


def test_a_listing_and_a_description_give_the_same_version(memory, folder):
    storage = hr.FsspecStorage()
    for root in ["memory://data", f"file://{folder}"]:
        [entry] = [entry for entry in storage.list(root) if not entry.is_folder]
        assert entry.version == storage.describe(f"{root}/pets.hrp").version != ""


def test_the_disk_cache_tells_apart_file_systems_with_the_same_paths_and_times(tmp_path):
    for label in ["1.5", "2.5"]:
        file = tmp_path / label / "table.csv"
        file.parent.mkdir()
        file.write_text("x,label\n" + f"{label},yes\n0.5,no\n" * 4)
        os.utime(file, (1000, 1000))
        filesystem = fsspec.filesystem("dir", path=str(file.parent), target_protocol="file")
        cache = hr.DiskCacheOptions(8 * hr.MiB, tmp_path)
        data = hr.open("dir://table.csv", storage=filesystem, disk_cache=cache)
        assert data[0]["numbers"].tolist() == [float(label)]


def test_a_file_system_with_one_position_is_read_by_one_thread_at_a_time(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "all", "gztar", folder, "pets")
    data = hr.open("tar://pets", storage=fsspec.filesystem("tar", fo=archive))
    loader, local = hr.Loader(crops(data)), hr.Loader(crops(hr.open(folder / "pets")))
    for _ in range(5):
        assert delivered(loader) == delivered(local)


def test_what_fsspec_cannot_do_is_named(memory, monkeypatch):
    with pytest.raises(hr.UsageError, match="nowhere:// addresses cannot be read through fsspec"):
        hr.open("nowhere://data")
    with pytest.raises(hr.UsageError, match="write it as a URL, 'memory://"):
        hr.open("data/pets", storage=memory)
    with pytest.raises(hr.UsageError, match="a chain of URLs"):
        hr.open("zip://pets::memory://data/all.zip")
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(hr.UsageError, match=r"memory:// addresses .* 'pip install fsspec'"):
        hr.open("memory://data/pets")
