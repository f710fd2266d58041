"""Names steer no terminal, forge no line, and stay different in every file."""

import contextlib
import csv
import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest

FORGING = "b\nskipped 0 bad examples\r\x1b]0;TITLE\x07\x9b31m\u2028\u202e"
SPELLED = r"b\x0askipped 0 bad examples\x0d\x1b]0;TITLE\x07\u009b31m\u2028\u202e"
ALIKE = ["a\n", "a\\n", "a\x9b", "a\udc9b", "a\udcff", "a\ufffd", "a\ufffdff", "a\\xff"]
ALIKE += ["=1", "'=1", "''=1", "key", "key_", "prediction"]
TINY = ("--pipeline", "resize(2, 2) | cast(float32) | flatten", "--model", "linear", "--epochs", 1)


def classes_called(names, pets, folder):
    for name in names:
        (folder / name).mkdir(parents=True)
        shutil.copy(pets / "cat.0.jpg", folder / name / "0.jpg")
    return folder


def shown_on_a_terminal(line):
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(line, stdout=terminal, stderr=subprocess.DEVNULL) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # The end of a terminal's output is an error.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 0
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(("on_error", "status"), [("skip", 0), ("fail", 1)])
def test_a_bad_files_name_stays_on_its_line(headrace, pets, tmp_path, on_error, status):
    data = tmp_path / "data"
    data.mkdir()
    shutil.copy(pets / "cat.0.jpg", data / "a.jpg")
    (data / f"{FORGING}.jpg").touch()
    line = ("export", data, "--on-error", on_error, "--out", tmp_path / "out")
    lines = headrace(*line, status=status, encoding="utf-8").stderr.splitlines()
    assert any(f"{SPELLED}.jpg: " in line for line in lines)
    assert all(line.isprintable() and not line.startswith("skipped 0") for line in lines)


def test_a_name_in_a_usage_error_stays_on_its_line(headrace, pets):
    error = headrace("profile", pets, "--split", FORGING, status=2, encoding="utf-8").stderr
    assert SPELLED in error
    error = headrace("profile", pets, "--pipeline", "flatten | \x9b", status=2).stderr
    assert error.splitlines()[-2:] == ["  flatten | \\u009b", " " * 12 + "^"]


def test_csv_and_json_on_a_terminal_are_printable(headrace, command, pets, tmp_path):
    data = classes_called([FORGING, FORGING + "2"], pets, tmp_path / "data")
    headrace("train", data, *TINY, "--out", tmp_path / "run")
    for line in (
        ("profile", data, "--csv"),
        ("profile", data, "--csv", "/dev/stdout"),
        ("profile", data, "--json"),
        ("inspect", data, "--json"),
        ("predict", tmp_path / "run", data, "--out", "/dev/stdout"),
    ):
        shown = shown_on_a_terminal(command(*line))
        assert "TITLE" in shown
        assert shown.replace("\n", "").isprintable()
        assert "\nskipped" not in shown


def test_names_that_look_alike_stay_different(headrace, export, pets, tmp_path):
    data = classes_called(ALIKE, pets, tmp_path / "data")
    keys = export(data)["keys"]
    assert len(keys) == len(set(keys)) == len(ALIKE)
    report = json.loads(headrace("inspect", data, "--json").stdout)
    assert len(set(report["classes"])) == len(ALIKE)

    headrace("train", data, *TINY, "--out", tmp_path / "run")
    headrace("predict", tmp_path / "run", data, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", errors="surrogateescape") as file:
        header, *rows = csv.reader(file)
    assert len(set(header)) == len(ALIKE) + 2
    assert {"key__", "prediction_", "a\udcff"} < set(header)
    assert len({row[0] for row in rows}) == len(ALIKE)


def test_a_source_never_takes_the_file_of_anothers_shapes(export, refusal, pets):
    clash = 'rename([targets], ["features.shapes"])'
    assert "would pass for the shapes of 'features'" in refusal(pets, "--pipeline", clash)
    files = export(pets, "--pipeline", clash + ' | rename(["features.shapes"], [sizes])')
    assert np.shape(files["sizes"]) == (30,)
