"""Training under mpirun, with real ranks that talk through shared memory or the loopback."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN
from test_runs import PETS, as_json, read_safetensors

MPIRUN = shutil.which("mpirun.mpich")
pytestmark = pytest.mark.skipif(
    not (MPIRUN and (BIN / "rank_tests").exists()), reason="this build has no tests with MPICH"
)
SANITIZED = bool(os.environ.get("HEADRACE_SANITIZERS"))
SGD = ("--optimizer", "sgd(lr=0.05, momentum=0.9)", "--device", "cpu")
# UCX stays on this machine, and does not patch mmap, which AddressSanitizer has taken over.
ENVIRONMENT = os.environ | {"UCX_TLS": "self", "UCX_NET_DEVICES": "lo", "UCX_MEM_EVENTS": "no"}
# One of hwloc's plug-ins leaks, and the ranks need none.
ENVIRONMENT["HWLOC_PLUGINS_PATH"] = os.devnull


@contextmanager
def job(ranks, line, transport="sm"):
    launch = [MPIRUN, "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
    settings = {"UCX_TLS": f"self,{transport}"}
    if transport == "tcp":
        settings["MPIR_CVAR_NOLOCAL"] = "1"  # As if each rank had a machine of its own.
    with subprocess.Popen(
        [*launch, "-n", str(ranks), *line],
        env=ENVIRONMENT | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as launcher:
        try:
            yield launcher
        finally:
            launcher.terminate()


def outcome(launcher):
    out, errors = launcher.communicate(timeout=120)
    assert "Sanitizer" not in errors
    assert "runtime error" not in errors
    return subprocess.CompletedProcess(launcher.args, launcher.returncode, out, errors)


@pytest.fixture
def train_on(command):
    def run(ranks, *flags, status=0, transport="sm"):
        with job(ranks, command("train", *flags), transport) as launcher:
            result = outcome(launcher)
        assert result.returncode == status, result.stderr
        return result

    return run


def process_of_rank(launcher, rank):
    """The launcher starts a proxy, and that the ranks."""

    def children(process):
        return Path(f"/proc/{process}/task/{process}/children").read_text().split()

    (proxy,) = children(launcher.pid)
    (process,) = [
        int(child)
        for child in children(proxy)
        if f"PMI_RANK={rank}".encode() in Path(f"/proc/{child}/environ").read_bytes().split(b"\0")
    ]
    return process


def wait_for(path, launcher):
    while not path.exists():
        assert launcher.poll() is None, launcher.communicate()
        time.sleep(0.002)


def assert_same_weights(folder, expected):
    weights = read_safetensors(folder / "model.safetensors")
    for name, values in read_safetensors(expected / "model.safetensors").items():
        np.testing.assert_allclose(weights[name], values, atol=2e-5, err_msg=name)


@pytest.fixture
def mlp(digits):
    """Its gradients fill two buckets, and its last batch of 12 has one example."""
    flags = (digits, "--subset", "0:49", "--valid-split", "test", "--clip-norm", 1)
    return (*flags, "--model", "mlp(260, 260, dropout=0.2)", *SGD)


@pytest.fixture
def wide_deep(tmp_path):
    rng = np.random.default_rng(1)
    lines = ["age,job,town,buys"]
    for _ in range(203):
        age, trade, town = rng.uniform(18, 80), rng.integers(5), rng.integers(9)
        buys = age / 40 + trade % 2 + rng.normal(0, 0.4) > 1.7
        lines.append(f"{age:.1f},job{trade},town{town},{'yes' if buys else 'no'}")
    (tmp_path / "people.csv").write_text("\n".join(lines))
    return (tmp_path / "people.csv", "--valid-fraction", 0.2, "--model", "wide_deep(8)", *SGD)


@pytest.mark.parametrize("model", ["mlp", "wide_deep"])
def test_ranks_give_the_weights_and_figures_of_one_process(
    headrace, train_on, tmp_path, request, model
):
    flags = (*request.getfixturevalue(model), "--epochs", 2, "--json")
    alone = as_json(headrace("train", *flags, "--batch-size", 12, "--out", tmp_path / "1"))
    assert ("valid_auc" in alone["epochs"][0]) == (model == "wide_deep")
    for ranks, transport in [(2, "tcp"), (3, "sm")]:
        own = ("--batch-size", 12 // ranks, "--out", tmp_path / str(ranks))
        result = train_on(ranks, *flags, *own, transport=transport)
        assert_same_weights(tmp_path / str(ranks), tmp_path / "1")
        assert result.stderr.count("epoch 2/2") == 1
        assert f"of a batch of 12, on {', '.join(['cpu'] * ranks)}\n" in result.stderr
        report = as_json(result)
        assert report["workers"] == max(alone["workers"] // ranks, 1)
        for epoch, expected in zip(report["epochs"], alone["epochs"], strict=True):
            assert epoch["phases"][-1]["name"] == "exchange"
            for name in ("train_loss", "valid_loss", "valid_accuracy", "valid_auc"):
                assert epoch.get(name) == pytest.approx(expected.get(name), abs=1e-5)


def test_a_bad_file_on_one_rank_ends_the_job_or_is_listed_once(train_on, pets, tmp_path):
    data = shutil.copytree(pets, tmp_path / "pets")
    for name in ("cat.2.jpg", "dog.3.jpg", "dog.5.jpg"):
        (data / name).write_bytes(b"no picture")
    flags = (data, *PETS, "--epochs", 2)
    errors = train_on(3, *flags, "--batch-size", 1, status=1).stderr
    assert errors.count("headrace: ") == 1
    assert ".jpg: it is not a JPEG" in errors
    errors = train_on(3, *flags, "--batch-size", 1, "--on-error", "skip").stderr
    assert errors.count("bad: ") == 3
    assert "skipped 3 bad examples" in errors


def test_what_fails_on_every_rank_is_said_once(train_on, wide_deep):
    for flags, status, message in [
        ("--optimizer sgd(lr=1e30)", 1, "not finite"),
        ("--shard 0/2", 2, "--shard does not go"),
    ]:
        errors = train_on(2, *wide_deep, *flags.split(), status=status).stderr
        assert errors.count("headrace: ") == errors.count(message) == 1


def test_a_rank_with_a_slip_of_its_own_ends_the_job_and_is_named(command, wide_deep, tmp_path):
    first = command("train", *wide_deep, "--epochs", 1)
    for second, status, message in [
        ([*first, "--nope"], 2, "rank 1: The following argument was not expected: --nope"),
        (command("train", tmp_path / "absent.csv"), 1, f"rank 1: {tmp_path}/absent.csv"),
        ([*first, "--epochs", "2"], 2, "all must make the same calls"),
    ]:
        with job(1, [*first, ":", "-n", "1", *second]) as launcher:
            result = outcome(launcher)
        assert (result.returncode, result.stderr.count(message)) == (status, 1), result.stderr


def test_ranks_stop_early_where_one_process_does_though_some_have_nothing_to_validate(
    headrace, train_on, tmp_path
):
    """The validation labels are the wrong way round, so the first epoch stays the best."""
    (tmp_path / "train.csv").write_text("x,y\n" + "1,a\n2,b\n" * 8)
    (tmp_path / "valid.csv").write_text("x,y\n1,b\n2,a\n")
    flags = (tmp_path / "train.csv", "--valid", tmp_path / "valid.csv", "--model", "linear", *SGD)
    flags = (*flags, "--patience", 2, "--lr-schedule", "cosine", "--json")
    alone = as_json(headrace("train", *flags, "--batch-size", 15, "--out", tmp_path / "1"))
    # With five, some ranks never send to some others, which MPICH's ending over TCP trips over.
    result = train_on(5, *flags, "--batch-size", 3, "--out", tmp_path / "5", transport="tcp")
    for report in (alone, as_json(result)):
        assert (len(report["epochs"]), report["best_epoch"]) == (3, 1)
    assert_same_weights(tmp_path / "5", tmp_path / "1")


def test_ctrl_c_gets_one_report_and_the_status_of_an_interruption(command, wide_deep, tmp_path):
    line = command("train", *wide_deep, "--epochs", 10**9, "--out", tmp_path)
    # Once it has been signalled itself, the launcher may lose any program's status, and give 0.
    noting = ["sh", "-c", 'trap : INT; "$@"; echo $? >"$0$PMI_RANK"', tmp_path / "status"]
    with job(2, [*noting, *line]) as launcher:
        wait_for(tmp_path / "checkpoint.safetensors", launcher)
        launcher.send_signal(signal.SIGINT)
        result = outcome(launcher)
    statuses = [int((tmp_path / f"status{rank}").read_text()) for rank in range(2)]
    assert statuses == [128 + signal.SIGINT] * 2
    assert result.stdout.count("train loss") == 1


def test_a_killed_rank_ends_the_job(command, train_on, wide_deep, tmp_path):
    flags = (*wide_deep, "--epochs", 10**9, "--out", tmp_path, "--checkpoint-every", 1)
    with job(3, command("train", *flags)) as launcher:
        wait_for(tmp_path / "checkpoint.safetensors", launcher)
        os.kill(process_of_rank(launcher, 1), signal.SIGKILL)
        assert outcome(launcher).returncode != 0
    assert "add --resume" in train_on(2, *flags, status=2).stderr


def test_a_signal_to_one_rank_stops_all_and_other_ranks_resume(
    headrace, command, train_on, wide_deep, tmp_path
):
    out = tmp_path / "parts"
    flags = (*wide_deep, "--out", out, "--resume", "--json")
    line = command("train", *flags, "--epochs", 10**9, "--batch-size", 3, "--checkpoint-every", 2)
    with job(2, line) as launcher:
        wait_for(out / "checkpoint.safetensors", launcher)
        os.kill(process_of_rank(launcher, 1), signal.SIGINT)
        report = as_json(outcome(launcher))
    epochs = ("--epochs", len(report["epochs"]) + 2)
    other = shutil.copytree(out, tmp_path / "other")

    assert "warning" not in train_on(3, *flags, *epochs, "--batch-size", 2).stderr
    headrace("train", *wide_deep, *epochs, "--batch-size", 6, "--out", tmp_path / "whole")
    assert_same_weights(out, tmp_path / "whole")

    result = train_on(3, *flags, *epochs, "--batch-size", 3, "--out", other)
    assert "the global batch goes from 6 to 9; --batch-size 2 would keep it" in result.stderr
    assert len(as_json(result)["epochs"]) == epochs[1]


def test_a_launcher_without_its_mpi_is_an_error_and_no_launcher_loads_no_mpi(
    headrace, digits, tmp_path
):
    flags = ("train", digits, "--epochs", 1, "--model", "linear", "--out", tmp_path / "run")
    (tmp_path / "libmpi.so.40").write_text("no library")
    broken = ENVIRONMENT | {"LD_LIBRARY_PATH": str(tmp_path)}
    for name, value in [("OMPI_COMM_WORLD_SIZE", 2), ("SLURM_STEP_NUM_TASKS", 3), ("PMIX_RANK", 1)]:
        foreign = broken | {name: str(value)}
        assert f"launcher says {name}={value}" in headrace(*flags, env=foreign, status=1).stderr
    assert not (tmp_path / "run").exists()

    (tmp_path / "libmpich.so.12").write_text("no library")
    assert "package mpich" in headrace(*flags, env=broken | {"PMI_SIZE": "2"}, status=1).stderr
    loaded = headrace(*flags, env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert "libtbb" in loaded
    assert not [line for line in loaded.splitlines() if "libmpi" in line and "link map" in line]


def test_the_library_in_a_program_that_starts_mpi_itself(command):
    with job(3, command(program="rank_tests")) as launcher:
        result = outcome(launcher)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("[  PASSED  ]") == 3


@pytest.mark.skipif(SANITIZED, reason="a rank may be slower than this time limit")
def test_the_time_limit_leaves_out_a_suspension_of_the_whole_job(command, wide_deep, tmp_path):
    line = ["env", "HEADRACE_RANK_TIMEOUT=1.5", *command("train", *wide_deep, "--epochs", 10**9)]
    with job(2, [*line, "--out", tmp_path]) as launcher:
        wait_for(tmp_path / "checkpoint.safetensors", launcher)
        first, second = (process_of_rank(launcher, rank) for rank in range(2))
        # Rank 0 is in the middle of a wait as it is stopped, and wakes up first.
        for process, signal_number, pause in [
            (second, signal.SIGSTOP, 0.1),
            (first, signal.SIGSTOP, 1.6),
            (first, signal.SIGCONT, 0.1),
            (second, signal.SIGCONT, 0),
            (second, signal.SIGINT, 0),
        ]:
            os.kill(process, signal_number)
            time.sleep(pause)
        assert outcome(launcher).returncode == 128 + signal.SIGINT


def test_a_time_limit_that_is_no_number_is_refused(command, digits):
    with job(2, ["env", "HEADRACE_RANK_TIMEOUT=5m", *command("train", digits)]) as launcher:
        assert (
            "must be a number of seconds, or 0 for no limit, not '5m'" in outcome(launcher).stderr
        )


def test_in_slurms_interactive_shell_a_plain_command_runs_alone(command, digits):
    """The variables are those of `srun -n 3 --pty bash`."""
    slurm = ENVIRONMENT | {"SLURM_STEP_NUM_TASKS": "3", "SLURM_PTY_PORT": "40405"}
    train = shlex.join(map(str, command("train", digits, "--epochs", 1, "--model", "linear")))

    def run(*line):
        ours, terminal = os.openpty()
        with open(ours), open(terminal) as stdin:
            options = {"env": slurm, "capture_output": True, "text": True, "timeout": 120}
            line = ["setsid", "--wait", *line]
            return subprocess.run(line, stdin=stdin, check=False, **options).stderr

    def typed(text):
        return run("--ctty", "bash", "--norc", "-ic", f"{text}; true")

    assert "epoch 1/1" in typed(train)
    assert "2, each with" in typed(f"{MPIRUN} -launcher fork -n 2 -env UCX_TLS self,sm {train}")
    # These are tasks that srun has started, with a terminal and without.
    for task in (["--ctty", "sh", "-c", f"{train}; true"], ["bash", "-mc", f"{train}; true"]):
        assert "to run alone, put 'env -u SLURM_STEP_NUM_TASKS' before" in run(*task)
