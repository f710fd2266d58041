"""Tables, LIBSVM's text and image lists on a real S3 server."""

import gzip

import numpy as np
import pytest
import s3_server

pytestmark = pytest.mark.skipif(not s3_server.is_available(), reason="MinIO cannot be installed")

SMALL = ["--pipeline", "resize(8,8)"]

# Several requests long even when gzipped, though it has few rows.
NOTES = [np.random.default_rng(row).bytes(4000).hex() for row in range(300)]
TEXTS = {
    "people.csv": "age,note,sick\n"
    + "".join(f"{row},{note},{row % 2}\n" for row, note in enumerate(NOTES)),
    "pairs.svm": "".join(f"{row % 2} {row + 1}:0.5 # {note}\n" for row, note in enumerate(NOTES)),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with s3_server.S3Server(tmp_path_factory.mktemp("s3")) as running:
        running.make_bucket("data")
        with pytest.MonkeyPatch.context() as patch:
            for name, value in running.environment().items():
                patch.setenv(name, value)
            yield running


@pytest.mark.parametrize("name", TEXTS)
def test_a_remote_table_gives_the_local_ones_examples(server, export, tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name])
    expected = export(tmp_path / name)
    assert len(expected["keys"]) == len(NOTES)
    plain = server.upload(tmp_path / name, f"s3://data/{name}")
    gzipped = server.put(f"s3://data/{name}.gz", gzip.compress(TEXTS[name].encode(), 1))
    np.testing.assert_equal(export(plain), expected)
    np.testing.assert_equal(export(server.presign(gzipped), "--memory-budget", "1M"), expected)


def test_a_fault_is_named_by_its_line_and_by_the_address_without_its_signature(server, refusal):
    url = server.put("s3://data/ragged.csv", b"x,y\n1,2\n3\n")
    message = refusal(server.presign(url))
    assert f"{server.endpoint}/data/ragged.csv: line 3: expected 2 cells" in message
    assert "Signature" not in message


def test_a_remote_list_finds_the_images_beside_it(server, export, pets):
    server.upload(pets, "s3://data/pets/images")
    lines = "".join(f"images/{key},{key[:3]}\n" for key in export(pets, *SMALL)["keys"])
    url = server.put("s3://data/pets/list.csv.gz", gzip.compress(f"path,label\n{lines}".encode()))
    listed, expected = export(url, *SMALL), export(pets, *SMALL)
    np.testing.assert_equal(listed["features"], expected["features"])
    np.testing.assert_equal(listed["targets"], expected["targets"])
