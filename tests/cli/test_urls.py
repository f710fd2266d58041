"""Each format on a real S3 server, shards' saved indexes, and URLs in the commands."""

import gzip
import json
import tarfile

import numpy as np
import pytest
import s3_server
from archives import array_bytes, assert_same, image_bytes, write_files, write_tar, write_zip

needs_server = pytest.mark.skipif(not s3_server.is_available(), reason="MinIO cannot be installed")

SMALL = ["--pipeline", "resize(8,8)"]
IMAGES = {f"{name}/é +={n}.jpg": image_bytes(n) for n, name in enumerate(["cat", "dog"] * 3)}
PIXELS = np.arange(4 * 9 * 9 * 3, dtype=np.uint8).reshape(4, 9, 9, 3)


def samples(first):
    return {
        f"{number}.{field}": contents
        for number in range(first, first + 4)
        for field, contents in [("jpg", image_bytes(number)), ("cls", b"%d" % (number % 2))]
    }


@pytest.fixture(scope="module")
def local(tmp_path_factory, digits):
    folder = tmp_path_factory.mktemp("formats")
    write_files(folder / "images/train", IMAGES)
    write_zip(folder / "images.zip", IMAGES)
    write_tar(folder / "images.tar", IMAGES)
    (folder / "shards").mkdir()
    for number in range(3):
        write_tar(folder / f"shards/{number}.tar", samples(4 * number))
    arrays = {"x.npy": array_bytes(PIXELS), "y.npy": array_bytes(np.arange(4))}
    write_files(folder / "arrays", arrays)
    write_zip(folder / "arrays.npz", arrays)
    gzipped = {f"{file.name}.gz": gzip.compress(file.read_bytes()) for file in digits.iterdir()}
    write_files(folder / "digits", gzipped)
    write_files(folder / "cifar", {"test_batch.bin": b"\3" * 3073 * 2})
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory, local):
    with s3_server.S3Server(tmp_path_factory.mktemp("s3")) as running:
        running.make_bucket("data")
        running.upload(local, "s3://data")
        with pytest.MonkeyPatch.context() as patch:
            for name, value in running.environment().items():
                patch.setenv(name, value)
            yield running


@needs_server
@pytest.mark.parametrize(
    "name",
    [
        *["images", "images/", "images.zip", "images.tar", "shards", "shards/{0..2}.tar"],
        *["arrays", "arrays/x.npy", "arrays.npz", "digits", "cifar"],
        "digits/train-images-idx3-ubyte.gz",
    ],
)
def test_each_format_gives_on_s3_what_it_gives_locally(server, export, local, name):
    expected = export(local / name, *SMALL)
    assert "targets" in expected
    assert_same(export(f"s3://data/{name}", *SMALL), expected)


@needs_server
def test_a_signed_address_opens_and_its_signature_is_never_shown(
    server, headrace, export, local, tmp_path
):
    headrace("pack", "s3://data/images", tmp_path / "images.hrp")
    server.upload(tmp_path / "images.hrp", "s3://data/images.hrp")
    expected = export(local / "images", *SMALL)
    for name in ["images.hrp", "images.zip", "images.tar"]:
        assert_same(export(server.presign(f"s3://data/{name}"), *SMALL), expected)
    url = server.presign("s3://data/images.hrp")
    run = tmp_path / "run"
    flags = ["--valid", url, "--out", run, "--html", tmp_path / "page.html"]
    results = [headrace("train", url, "--epochs", 1, *flags)]
    # The data is the same wherever it lies, and however it is signed.
    results.append(headrace("train", "s3://data/images.hrp", "--epochs", 2, "--resume", *flags))
    assert len((run / "metrics.csv").read_text().splitlines()) == 3
    results.append(headrace("evaluate", run, url))
    results.append(headrace("evaluate", run, url, "--task", "none", status=1))
    results.append(headrace("profile", url, "--html", tmp_path / "profile.html", *SMALL))
    results.append(headrace("inspect", server.presign("s3://data/absent"), status=1))
    assert f"{server.endpoint}/data/absent" in results[-1].stderr
    texts = [(result.stdout + result.stderr).encode() for result in results]
    texts += [file.read_bytes() for file in [*run.iterdir(), *tmp_path.glob("*.html")]]
    assert not any(b"X-Amz" in text for text in texts)


@needs_server
def test_a_local_list_may_name_urls_and_one_that_is_missing_is_a_bad_example(
    server, export, local, tmp_path
):
    urls = [f"s3://data/images/train/{name}" for name in sorted(IMAGES)]
    rows = [f"{url},{url.split('/')[-2]}\n" for url in [*urls, "s3://data/cat/absent.jpg"]]
    rows[0] = f"{server.presign(urls[0])},cat\n"
    (tmp_path / "list.csv").write_text("file,label\n" + "".join(rows))
    found = export(tmp_path / "list.csv", "--on-error", "skip", *SMALL)
    assert found["keys"] == [rows[0].split("?")[0], *urls[1:]]
    assert_same(found | {"keys": []}, export(local / "images", *SMALL) | {"keys": []})


@needs_server
def test_indexes_of_shards_on_s3_are_written_locally_and_found_once_uploaded(
    server, headrace, export, local, tmp_path
):
    shards = server.upload(local / "shards", "s3://data/indexed")
    assert "with --out" in headrace("index", shards, status=2).stderr
    assert "and 2 more" in headrace("index", shards, "--out", tmp_path).stdout
    server.upload(tmp_path, shards)
    assert_same(export(shards, *SMALL), export(local / "shards", *SMALL))
    assert json.loads(headrace("inspect", shards, "--json").stdout)["account"]["passed_over"] == []
    server.upload(local / "shards/0.tar", f"{shards}/1.tar")
    assert "the index file '1.tar.hrindex'" in headrace("inspect", shards).stderr


def test_an_index_notices_a_hard_link_that_leads_elsewhere(headrace, export, refusal, tmp_path):
    def write(original):
        link = {"8.jpg": image_bytes(8), "8.cls": (tarfile.LNKTYPE, original)}
        return write_tar(tmp_path / "0.tar", samples(0) | link | {"notes.txt": b" " * 20000})

    expected = export(write("0.cls"), *SMALL)
    headrace("index", tmp_path)
    assert_same(export(tmp_path, *SMALL), expected)
    assert "0.tar: it has changed since" in refusal(write("1.cls"), *SMALL)


@pytest.mark.parametrize(
    "arguments",
    [
        ["pack", "DATA", "URL"],
        ["index", "DATA", "--out", "URL"],
        ["export", "DATA", "--out", "URL"],
        ["train", "DATA", "--out", "URL"],
        ["profile", "DATA", "--csv", "URL"],
        ["inspect", "DATA", "--sheet", "URL"],
        ["evaluate", "URL", "DATA"],
    ],
)
def test_only_data_may_be_at_a_url(headrace, digits, tmp_path, arguments):
    given = {"DATA": digits, "URL": "http://me:hush@127.0.0.1/out"}
    result = headrace(*(given.get(word, word) for word in arguments), status=2, cwd=tmp_path)
    assert "http://127.0.0.1/out is a URL" in result.stderr
    assert not list(tmp_path.iterdir())
