import json
import os
import shutil
import sys

import numpy as np
import pytest
from environments import CHECKOUT, run, use_every_library
from PIL import Image

sys.path.append(str(CHECKOUT / "tests/cli"))
from faulty_proxy import FaultyProxy, make_certificate
from s3_server import S3Server


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Files whose reading needs all of the libraries, those that are loaded on first use too."""
    folder = tmp_path_factory.mktemp("data")
    for name in ["pets", "formats"]:
        (folder / name).mkdir()
    random = np.random.default_rng(0)
    formats = [("png", {}), ("gif", {}), ("webp", {}), ("jpg", {"progressive": True})]
    formats += [("tif", {"compression": name}) for name in ["tiff_lzw", "jpeg", "lzma", "zstd"]]
    for number, (suffix, options) in enumerate(formats):
        name = f"{'dog' if number % 2 else 'cat'}.{number}"
        image = Image.fromarray(random.integers(0, 256, (130 + number, 160, 3), np.uint8))
        image.save(folder / f"pets/{name}.jpg")
        image.save(folder / f"formats/{name}.{suffix}", **options)
    shutil.make_archive(folder / "pets", "zip", folder / "pets")
    run(
        sys.executable,
        "-B",
        CHECKOUT / "bench/make_fuel_hdf5.py",
        folder / "pets",
        folder / "pets.hdf5",
    )
    (folder / "latin.csv").write_text("größe,städte\n" + "1,Köln\n2,München\n" * 20, "latin-1")
    return folder


@pytest.fixture(scope="session")
def expected(data):
    """What the build that CI tests reads of `data`."""
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT / "build/python")}
    python = [CHECKOUT / "build/python-env/bin/python"]
    return use_every_library(python, data, env=environment)["local"]


@pytest.fixture(scope="session")
def expect_the_same_bytes(data, expected, tmp_path_factory):
    """Has a Python read `data`, also from S3 over TLS, and returns the libraries that it loaded."""
    folder = tmp_path_factory.mktemp("s3")
    certificate = make_certificate(folder)
    with S3Server(folder) as server, FaultyProxy(server.host, certificate=certificate) as proxy:
        server.make_bucket("data")
        url = server.upload(data / "pets", "s3://data/pets")
        settings = server.environment(proxy.endpoint) | {"AWS_CA_BUNDLE": str(certificate[0])}

        def expect(*python):
            seen = use_every_library(python, data, url, env=os.environ | settings)
            assert seen["local"] == expected
            assert seen["remote"] == json.loads(expected)[:1]
            return seen["libraries"]

        yield expect
