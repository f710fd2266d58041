"""A real S3 server on loopback: MinIO, installed from conda-forge on first use.

    with S3Server(folder) as server:
        server.make_bucket("data")
        url = server.upload(pack, "s3://data/pets.hrpack")
        subprocess.run(["headrace", "inspect", url], env=os.environ | server.environment())

It needs only the standard library. MinIO refuses keys with empty or dot segments.
"""

import fcntl
import hashlib
import hmac
import http.client
import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

ROOT = Path(os.environ.get("HEADRACE_TEST_SERVERS", Path.home() / ".cache/headrace-servers"))
PROGRAM = ROOT / "minio/bin/minio"
UNSIGNED = "UNSIGNED-PAYLOAD"


def is_available() -> bool:
    """Whether the server is installed, or can be."""
    return PROGRAM.exists() or shutil.which("micromamba") is not None


def install() -> Path:
    """Returns the server's program. Several processes may call it at once."""
    ROOT.mkdir(parents=True, exist_ok=True)
    with (ROOT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        finished = ROOT / "minio/installed"
        if not finished.exists():
            shutil.rmtree(finished.parent, ignore_errors=True)
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(finished.parent)]
            subprocess.run([*create, "--channel", "conda-forge", "minio-server"], check=True)
            finished.touch()
    return PROGRAM


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def canonical_query(query: dict[str, str]) -> str:
    return "&".join(f"{name}={quote(query[name], safe='')}" for name in sorted(query))


def path_of(url: str) -> str:
    """The path in a request for `s3://BUCKET/KEY`."""
    return "/" + quote(url.removeprefix("s3://"), errors="surrogateescape")


class S3Server:
    """Keeps its objects and its log in `folder`, and runs for the length of a `with`."""

    def __init__(self, folder: Path, region: str = "us-east-1") -> None:
        self.folder = Path(folder)
        self.region = region
        self.access_key = "KEY" + secrets.token_hex(8).upper()
        self.secret_key = secrets.token_hex(20)
        self.port = free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.endpoint = f"http://{self.host}"
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "S3Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        settings = {
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_SITE_REGION": self.region,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_SCANNER_SPEED": "slowest",
            # Reads then come from the page cache, so that the disk's speed is no part of a test.
            "MINIO_API_ODIRECT": "off",
        }
        objects = self.folder / "objects"
        line = [str(install()), "server", "--quiet", "--address", self.host, str(objects)]
        log = self.folder / "log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(line, env=settings, stdout=output, stderr=output)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.request("GET", "/")
            except OSError:
                time.sleep(0.05)
            else:
                return
        self.stop()
        raise RuntimeError(f"MinIO did not start: {log.read_text()}")

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def environment(self, endpoint: str | None = None) -> dict[str, str]:
        """What a client needs, and none of the user's own settings. `endpoint` is a proxy's."""
        return {
            "AWS_ENDPOINT_URL": endpoint or self.endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint or self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_SESSION_TOKEN": "",
            "AWS_REGION": self.region,
            "AWS_DEFAULT_REGION": self.region,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "*",
        }

    def make_bucket(self, name: str) -> None:
        self.request("PUT", f"/{name}")

    def put(self, url: str, content: bytes) -> str:
        """Writes the object `s3://BUCKET/KEY`, and returns `url`."""
        self.request("PUT", path_of(url), body=content)
        return url

    def delete(self, url: str) -> None:
        self.request("DELETE", path_of(url))

    def upload(self, source: Path, url: str) -> str:
        """Copies a file to `url`, or a folder's files to keys under it, and returns `url`."""
        source = Path(source)
        if source.is_dir():
            for child in sorted(source.iterdir()):
                self.upload(child, f"{url.removesuffix('/')}/{child.name}")
        else:
            with source.open("rb") as content:
                self.request("PUT", path_of(url), body=content)
        return url

    def presign(self, url: str, host: str | None = None) -> str:
        """An http:// address at which anyone may GET the object. `host` is a proxy's."""
        host = host or self.host
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        query = {
            "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
            "X-Amz-Credential": f"{self.access_key}/{now[:8]}/{self.region}/s3/aws4_request",
            "X-Amz-Date": now,
            "X-Amz-Expires": "3600",
            "X-Amz-SignedHeaders": "host",
        }
        text = canonical_query(query)
        signature = self.sign(f"GET\n{path_of(url)}\n{text}\nhost:{host}\n\nhost\n{UNSIGNED}", now)
        return f"http://{host}{path_of(url)}?{text}&X-Amz-Signature={signature}"

    def sign(self, request: str, now: str, service: str = "s3") -> str:
        scope = [now[:8], self.region, service, "aws4_request"]
        digest = hashlib.sha256(request.encode()).hexdigest()
        key = f"AWS4{self.secret_key}".encode()
        for part in [*scope, f"AWS4-HMAC-SHA256\n{now}\n{'/'.join(scope)}\n{digest}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex()

    def request(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        body: bytes | BinaryIO = b"",
        service: str = "s3",
    ) -> bytes:
        """Makes a signed request as the server's owner. A refusal is an `OSError`."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        payload = hashlib.sha256(body).hexdigest() if isinstance(body, bytes) else UNSIGNED
        headers = {"host": self.host, "x-amz-content-sha256": payload, "x-amz-date": now}
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        text = canonical_query(query or {})
        signature = self.sign(
            f"{method}\n{path}\n{text}\n{lines}\n{names}\n{payload}", now, service
        )
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={self.access_key}/{now[:8]}/{self.region}/{service}"
            f"/aws4_request, SignedHeaders={names}, Signature={signature}"
        )
        if not isinstance(body, bytes):
            headers["content-length"] = str(os.fstat(body.fileno()).st_size)
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        connection = http.client.HTTPConnection(self.host, timeout=300, blocksize=1 << 20)
        try:
            connection.request(method, f"{path}?{text}" if text else path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
        finally:
            connection.close()
        if reply.status >= 300:
            raise OSError(f"{method} {path}: {reply.status} {content!r}")
        return content
