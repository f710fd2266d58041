"""The command against a real S3 server, directly and through a proxy that adds faults or TLS."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import s3_server
from conftest import BIN
from faulty_proxy import FaultyProxy, make_certificate
from pictures import picture

pytestmark = pytest.mark.skipif(not s3_server.is_available(), reason="micromamba is absent")

CROP = ["--pipeline", "random_fixed_size_crop(32, 32)"]
PACK = "s3://data/pets.hrp"
NAMES = ["a b", "a+b", "a=b&c", "100%", "%41", "why?", "#1", "it's (1),;@$!*", "кошка", "猫", "~:"]


@pytest.fixture(scope="module")
def local(tmp_path_factory, pets):
    """The same kinds of data that the bucket "data" holds."""
    folder = tmp_path_factory.mktemp("local")
    shutil.copytree(pets, folder / "pets")
    subprocess.run([BIN / "headrace", "pack", pets, folder / "pets.hrp"], check=True)
    shutil.make_archive(folder / "pets", "zip", pets)
    for shard in range(3):
        with tarfile.open(folder / f"shard-{shard}.tar", "w") as archive:
            for number, image in enumerate(sorted(pets.iterdir())[shard::3]):
                archive.add(image, f"{shard}-{number}.jpg")
    rows = [f"{row * 0.37},{'abc'[row % 3]},{row % 2}\n" for row in range(2000)]
    (folder / "rows.csv").write_text("size,color,label\n" + "".join(rows))
    for number, name in enumerate(NAMES):
        animal = folder / "odd + näme=" / NAMES[number % 3]
        animal.mkdir(parents=True, exist_ok=True)
        picture(40 + number, 40).save(animal / f"{name}.jpg")
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory, local):
    with s3_server.S3Server(tmp_path_factory.mktemp("s3"), region="eu-north-1") as running:
        running.make_bucket("data")
        running.upload(local, "s3://data")
        running.put("s3://data/odd + näme=/", b"")
        yield running


@pytest.fixture(autouse=True)
def settings(server, monkeypatch):
    """Sets environment variables, after those that lead to the server."""

    def apply(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    apply(**server.environment(), AWS_PROFILE="", AWS_CA_BUNDLE="", SSL_CERT_FILE="")
    return apply


@pytest.fixture
def expect_as_local(export, local):
    def check(url, name="pets.hrp"):
        flags = [] if name.endswith(".csv") else CROP
        found, expected = export(url, *flags), export(local / name, *flags)
        assert found.keys() == expected.keys()
        assert len(expected["keys"]) >= len(NAMES)
        for source in expected:
            np.testing.assert_array_equal(found[source], expected[source])

    return check


@pytest.mark.parametrize(
    "name", ["pets.hrp", "shard-{0..2}.tar", "pets.zip", "rows.csv", "pets", "odd + näme=/"]
)
def test_data_on_s3_gives_the_same_bytes_as_local_data(name, expect_as_local):
    expect_as_local(f"s3://data/{name}", name)


def test_a_listing_of_several_pages_is_whole(server, settings, export):
    for number in range(12):
        server.put(f"s3://data/many/cat/{number} +.pgm", b"P5 1 1 255\n" + bytes([number]))

    def shorten_first_page(_, request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        if "list-type" not in query or "continuation-token" in query:
            return None
        return 200, {}, server.request("GET", "/data", query | {"max-keys": "5"})

    with FaultyProxy(server.host, shorten_first_page) as proxy:
        settings(**server.environment(proxy.endpoint))
        assert sorted(export("s3://data/many")["features"][:, 0, 0, 0]) == list(range(12))
        assert any("continuation-token" in path for path in proxy.requests)


def test_the_bucket_is_found_in_another_region(settings, expect_as_local):
    settings(AWS_REGION="us-west-2")
    expect_as_local(PACK)
    expect_as_local("s3://data/pets/", "pets")


def test_a_credential_process_may_give_a_roles_token(server, settings, expect_as_local, tmp_path):
    question = b"Action=AssumeRole&Version=2011-06-15&DurationSeconds=900"
    answer = server.request("POST", "/", body=question, service="sts").decode()
    fields = dict(re.findall(r"<(\w+)>([^<]+)</", answer))
    (tmp_path / "keys.json").write_text(json.dumps(fields | {"Version": 1}))
    (tmp_path / "config").write_text(f"[profile p]\ncredential_process = cat {tmp_path}/keys.json")
    settings(AWS_ACCESS_KEY_ID="", AWS_CONFIG_FILE=tmp_path / "config", AWS_PROFILE="p")
    assert fields["SessionToken"]
    expect_as_local(PACK)


def test_a_bucket_that_allows_anyone_only_to_get_needs_no_credentials(
    server, settings, local, expect_as_local, refusal
):
    server.make_bucket("public")
    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    rules = [rule | {"Resource": "arn:aws:s3:::public/*"}]
    policy = json.dumps({"Version": "2012-10-17", "Statement": rules}).encode()
    server.request("PUT", "/public", {"policy": ""}, policy)
    settings(AWS_ACCESS_KEY_ID="")
    for name in ["pets.hrp", "pets.zip", "rows.csv"]:
        expect_as_local(server.upload(local / name, f"s3://public/{name}"), name)
    assert "the request had no credentials" in refusal(PACK)


@pytest.mark.parametrize(
    ("url", "variables", "cause"),
    [
        ("s3://data/absent.hrp", {}, "no such"),
        ("s3://absent/pets.hrp", {}, "no such bucket"),
        (PACK, {"AWS_SECRET_ACCESS_KEY": "hush"}, "credentials are wrong"),
        (PACK, {"AWS_ACCESS_KEY_ID": "hush"}, "credentials are wrong"),
        (PACK, {"AWS_SESSION_TOKEN": "hush"}, "credentials are wrong"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(url, variables, cause, server, settings, refusal):
    settings(**variables)
    message = refusal(url)
    assert url in message
    assert cause in message.lower()
    assert not re.search(f"hush|{server.access_key}|{server.secret_key}", message)


def test_a_presigned_url_works_and_is_never_shown(server, expect_as_local, headrace, refusal):
    url = server.presign(PACK)
    expect_as_local(url)
    expect_as_local(server.presign("s3://data/pets.zip"), "pets.zip")
    shown = [headrace(*line, url, "--json") for line in [["inspect"], ["profile", *CROP]]]
    wrong = refusal(url + "0")
    assert "HTTP 403" in wrong
    for text in [wrong, *(result.stdout + result.stderr for result in shown)]:
        assert "X-Amz" not in text
        assert server.access_key not in text


@pytest.mark.parametrize("name", ["pets.hrp", "shard-{0..2}.tar", "pets"])
def test_latency_throttling_and_cut_replies_change_no_byte(name, server, settings, expect_as_local):
    faults = [(503, {}, b"<Error><Code>SlowDown</Code></Error>"), "cut", None, "cut", None]

    def fault(number, _):
        return faults[number % 5] if number < 20 else None

    with FaultyProxy(server.host, fault, latency=0.005) as proxy:
        settings(**server.environment(proxy.endpoint))
        expect_as_local(f"s3://data/{name}", name)


def test_pythons_own_server_which_ignores_ranges_will_do(local, expect_as_local, refusal):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=local)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as plain:
        threading.Thread(target=plain.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{plain.server_port}"
        try:
            for name in ["pets.zip", "shard-{0..2}.tar"]:
                expect_as_local(f"{url}/{name}", name)
            assert "HTTP has no listing" in refusal(f"{url}/pets")
        finally:
            plain.shutdown()


def test_an_object_that_is_replaced_ends_the_run(server, settings, local, refusal):
    url = server.upload(local / "pets.hrp", "s3://data/replaced.hrp")

    def replace(_, request):
        if "If-Match" in request.headers:
            server.put(url, bytes((local / "pets.hrp").stat().st_size))

    with FaultyProxy(server.host, replace) as proxy:
        settings(**server.environment(proxy.endpoint))
        assert "has been written to since" in refusal(url, *CROP, "--on-error", "skip")


def test_a_missing_image_may_be_skipped_but_expired_credentials_may_not(
    server, settings, export, refusal
):
    def failing_with(status, code):
        reply = status, {}, f"<Error><Code>{code}</Code></Error>".encode()
        return lambda _, request: reply if request.path.endswith("dog.29.jpg") else None

    flags = [*CROP, "--on-error", "skip"]
    with FaultyProxy(server.host, failing_with(404, "NoSuchKey")) as proxy:
        settings(**server.environment(proxy.endpoint))
        assert len(export("s3://data/pets", *flags)["keys"]) == 29
        proxy.fault = failing_with(400, "ExpiredToken")
        assert "have expired" in refusal("s3://data/pets", *flags)


def test_certificates_are_checked(server, settings, expect_as_local, refusal, tmp_path):
    certificate = make_certificate(tmp_path)
    with FaultyProxy(server.host, certificate=certificate) as proxy:
        settings(**server.environment(proxy.endpoint))
        assert "set AWS_CA_BUNDLE" in refusal(PACK)
        assert not proxy.requests
        settings(AWS_CA_BUNDLE=certificate[0])
        expect_as_local(PACK)
        assert len(proxy.clients) < len(proxy.requests)
        expect_as_local(server.presign(PACK, proxy.host).replace("http:", "https:"))
        proxy.fault = lambda *_: (302, {"Location": server.presign(PACK)}, b"")
        assert "from https to http" in refusal(f"{proxy.endpoint}/pets.hrp")

    anothers = make_certificate(tmp_path, "127.0.0.2")
    with FaultyProxy(server.host, certificate=anothers) as proxy:
        settings(**server.environment(proxy.endpoint), AWS_CA_BUNDLE=anothers[0])
        assert "subject name" in refusal(PACK)
        assert not proxy.requests


def test_an_interrupt_ends_the_wait_for_a_stalled_server(server, settings, command, tmp_path):
    asked = threading.Event()
    with FaultyProxy(server.host, lambda *_: asked.set() or "stall") as proxy:
        settings(**server.environment(proxy.endpoint))
        with subprocess.Popen(command("export", PACK, "--out", tmp_path, *CROP)) as process:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) in (-signal.SIGINT, 128 + signal.SIGINT)
        assert len(proxy.requests) == 1


def test_only_a_job_with_a_url_loads_libcurl(local, headrace):
    def libraries(data):
        log = headrace("inspect", data, env=os.environ | {"LD_DEBUG": "files"}).stderr
        return set(re.findall(r"calling init: .*/(libcurl|libnettle|libexpat)", log))

    assert libraries(local / "pets.hrp") == set()
    assert "libcurl" in libraries(PACK)
