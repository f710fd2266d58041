"""A real S3 server on loopback, behind a proxy that gives each request a distant one's latency."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import page_cache
from harness.programs import ROOT, BenchmarkError, built

sys.path.append(str(ROOT / "tests/cli"))
from s3_server import S3Server, is_available

BUCKET = "data"


@dataclass(frozen=True)
class Usage:
    """Since the start, or for each second of a stretch."""

    requests: float
    bytes: float
    server_cpu_seconds: float
    proxy_cpu_seconds: float


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class DistantStore:
    def __init__(self, server: S3Server, proxy: subprocess.Popen[str]) -> None:
        self._server = server
        self._proxy = proxy
        self.host = f"127.0.0.1:{int(self._proxy_line())}"

    def environment(self) -> dict[str, str]:
        """Sends clients through the proxy, and keeps them from asking any other address."""
        peers = {"LITDATA_DISABLE_VERSION_CHECK": "1"}
        return self._server.environment(f"http://{self.host}") | peers

    def address_of(self, data: Path) -> str:
        """Uploads a file or a folder's files, but for those that an earlier run has uploaded."""
        for file in sorted(data.iterdir()) if data.is_dir() else [data]:
            key = file.relative_to(data.parent)
            record = self._server.folder / "uploaded" / key
            if not record.exists() or record.stat().st_mtime < file.stat().st_mtime:
                self._server.upload(file, f"s3://{BUCKET}/{key}")
                record.parent.mkdir(parents=True, exist_ok=True)
                record.touch()
        return f"s3://{BUCKET}/{data.name}"

    def signed_addresses(self, files: list[Path]) -> list[str]:
        """Plain http:// addresses, for the files of one folder."""
        folder = self.address_of(files[0].parent)
        return [self._server.presign(f"{folder}/{file.name}", self.host) for file in files]

    def keep_warm(self, data: Path) -> None:
        """The server's own disk must add nothing to the latency."""
        self.address_of(data)
        page_cache.keep_warm(self._server.folder / "objects" / BUCKET / data.name)

    def usage(self) -> tuple[float, Usage]:
        """With the time of the reading."""
        assert self._server.process
        print(file=self._proxy.stdin, flush=True)
        return time.perf_counter(), Usage(
            **json.loads(self._proxy_line()),
            server_cpu_seconds=cpu_seconds(self._server.process.pid),
            proxy_cpu_seconds=cpu_seconds(self._proxy.pid),
        )

    def usage_since(self, reading: tuple[float, Usage]) -> Usage:
        """For each second."""
        (start, before), (end, after) = reading, self.usage()
        changes = (vars(after)[name] - value for name, value in vars(before).items())
        return Usage(*(change / (end - start) for change in changes))

    def _proxy_line(self) -> str:
        if self._proxy.stdout and (line := self._proxy.stdout.readline()):
            return line
        raise BenchmarkError("slow_proxy has ended")


@contextmanager
def distant_store(folder: Path, latency_ms: float) -> Iterator[DistantStore]:
    """Keeps its objects in `folder`, for later runs too."""
    if not is_available():
        raise BenchmarkError("the S3 server, MinIO, is installed with micromamba, which is missing")
    with S3Server(folder) as server:
        if not (folder / "objects" / BUCKET).exists():
            server.make_bucket(BUCKET)
        command = [str(built("slow_proxy")), f"port={server.port}", f"latency_ms={latency_ms}"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as proxy:
            yield DistantStore(server, proxy)
