"""Ranks of MPICH and of Open MPI on two hosts, which are network namespaces joined by a cable."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from test_ranks import ENVIRONMENT, MPIRUN, SANITIZED, SGD, assert_same_weights, outcome, wait_for
from test_runs import as_json

# scripts/test installs the second.
OPEN_MPIRUN = shutil.which("mpirun.openmpi") or shutil.which(
    Path.home() / ".cache/headrace-open-mpi/bin/mpirun"
)
ADDRESSES = ("192.0.2.1", "192.0.2.2")
NAMESPACES = ("--net", "--uts", "--mount")
pytestmark = pytest.mark.skipif(SANITIZED, reason="Open MPI leaks, and so does an aborted job")


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Host:
    """The namespaces last as long as a process that waits for the end of its input."""

    def __init__(self, name, stack):
        # UCX looks for the host's network devices in /sys.
        start = f"hostname {name} && mount -t sysfs sysfs /sys && echo ready && exec cat"
        line = ["unshare", *NAMESPACES, "sh", "-c", start]
        holder = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder = stack.enter_context(holder).pid
        if not holder.stdout.readline():
            pytest.skip("namespaces cannot be made here")
        self.network = Path(f"/proc/{self.holder}/ns/net").readlink()
        self.enter = ["nsenter", "--target", str(self.holder), *NAMESPACES]
        stack.callback(self.switch_off)

    def ip(self, words):
        return subprocess.run([*self.enter, "ip", *words.split()], check=False).returncode == 0

    def has_carrier(self):
        return Path(f"/proc/{self.holder}/root/sys/class/net/cable/operstate").read_text() == "up\n"

    def processes(self):
        """The names of all on this host, by their numbers."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (folder / "ns/net").readlink() == self.network:
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
        return found

    def ranks(self):
        return [number for number, name in self.processes().items() if name == "headrace"]

    def switch_off(self):
        for number in self.processes().keys() - {self.holder}:
            with suppress(ProcessLookupError):
                os.kill(number, signal.SIGKILL)


@pytest.fixture
def hosts():
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
        pytest.skip("util-linux or iproute2 is not installed")
    with ExitStack() as stack:
        near, far = Host("near", stack), Host("far", stack)
        # With one index for both ends, the kernel would take a second to see the carrier.
        ends = f"cable index 10 type veth peer name cable index 11 netns {far.holder}"
        if not near.ip(f"link add {ends}"):
            pytest.skip("namespaces cannot be joined here")
        for host, address in zip((near, far), ADDRESSES, strict=True):
            assert host.ip(f"address add {address}/24 dev cable")
            assert host.ip("link set cable up")
            assert host.ip("link set lo up")
        wait_until(lambda: near.has_carrier() and far.has_carrier())
        yield near, far


@pytest.fixture(params=["MPICH", "Open MPI"])
def mpirun(request, hosts, tmp_path):
    """Starts a job with a rank on each host, from the first."""
    if not (MPIRUN if request.param == "MPICH" else OPEN_MPIRUN):
        pytest.skip(f"{request.param} is not installed")
    near, far = hosts
    shell = tmp_path / "remote-shell"
    shell.write_text(
        f'#!/bin/sh\nwhile [ "$1" != {ADDRESSES[1]} ]; do shift; done\nshift\n'
        f'exec {" ".join(far.enter)} sh -c "$*"\n'
    )
    shell.chmod(0o755)
    names = ",".join(ADDRESSES)
    if request.param == "MPICH":
        launch = [MPIRUN, "-launcher", "ssh", "-launcher-exec", shell, "-hosts", names]
        launch += ["-localhost", ADDRESSES[0]]
    else:
        launch = [OPEN_MPIRUN, "--allow-run-as-root", "--mca", "plm_rsh_agent", shell]
        launch += ["--host", names, "--mca", "pml", "ob1", "--bind-to", "none"]
    settings = {"UCX_TLS": "self,tcp", "UCX_NET_DEVICES": "cable"}

    @contextmanager
    def start(line, **more_settings):
        with subprocess.Popen(
            [*near.enter, *launch, "-n", "2", *line],
            env=ENVIRONMENT | settings | more_settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as launcher:
            try:
                yield launcher
            finally:
                if launcher.poll() is None:
                    launcher.kill()

    return start


def wait_until_no_rank_is_left(hosts):
    wait_until(lambda: not any(host.ranks() for host in hosts))


@pytest.fixture
def flags(digits):
    return ("train", digits, "--model", "mlp(260, 260)", *SGD)


def test_ranks_on_two_hosts_give_the_weights_of_one_process(
    command, mpirun, hosts, flags, tmp_path
):
    flags = (*flags, "--epochs", 2, "--valid-split", "test", "--json")
    line = [*hosts[0].enter, *command(*flags, "--batch-size", 14, "--out", tmp_path / "1")]
    alone = as_json(subprocess.run(line, capture_output=True, text=True, check=True))
    with mpirun(command(*flags, "--batch-size", 7, "--out", tmp_path / "2")) as launcher:
        result = outcome(launcher)
    assert result.returncode == 0, result.stdout + result.stderr
    assert_same_weights(tmp_path / "2", tmp_path / "1")
    # Each has a host to itself, and so all of its cores.
    assert as_json(result)["workers"] == alone["workers"]


def test_a_killed_rank_on_another_host_ends_the_job(command, mpirun, hosts, flags, tmp_path):
    with mpirun(command(*flags, "--epochs", 10**9, "--out", tmp_path / "run")) as launcher:
        wait_for(tmp_path / "run/checkpoint.safetensors", launcher)
        (rank,) = hosts[1].ranks()
        os.kill(rank, signal.SIGKILL)
        assert outcome(launcher).returncode != 0
    wait_until_no_rank_is_left(hosts)


def test_a_host_that_is_cut_off_ends_the_job_after_the_time_limit(
    command, mpirun, hosts, flags, tmp_path
):
    line = command(*flags, "--epochs", 10**9, "--out", tmp_path / "run")
    with mpirun(line, HEADRACE_RANK_TIMEOUT="2") as launcher:
        wait_for(tmp_path / "run/checkpoint.safetensors", launcher)
        # The cable stays up, and what is sent on it is lost without a word.
        assert hosts[1].ip("address flush dev cable")
        wait_until_no_rank_is_left(hosts)
        if MPIRUN in launcher.args:
            launcher.wait(timeout=60)
            hosts[1].switch_off()
        else:
            # Open MPI's launcher waits for its daemon on the other host.
            assert hosts[1].ip(f"address add {ADDRESSES[1]}/24 dev cable")
        result = outcome(launcher)
    assert result.returncode != 0
    assert "rank 0 has waited 2 seconds for the others" in result.stderr
    assert "the last good checkpoint is kept" in result.stderr
