"""Checkpoints, resuming, early stopping, evaluate and predict."""

import csv
import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

SAMPLES = Path(__file__).parents[1] / "samples"
SMALL = ("--model", "mlp(8, dropout=0.1)", "--optimizer", "adam(lr=0.01)", "--batch-size", 8)
PETS = (*SMALL, "--pipeline", "resize(2, 2) | random_flip | scale_and_shift(2/255, -1) | flatten")


def read_safetensors(path):
    """Written from the format's description, so that it shares nothing with Headrace's reader."""
    data = path.read_bytes()
    length = int.from_bytes(data[:8], "little")
    header = json.loads(data[8 : 8 + length])
    metadata = header.pop("__metadata__")
    assert all(isinstance(value, str) for value in metadata.values())
    body = data[8 + length :]
    assert max(entry["data_offsets"][1] for entry in header.values()) == len(body)
    types = {"F32": "<f4", "I64": "<i8"}
    return {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], types[entry["dtype"]]).reshape(
            entry["shape"]
        )
        for name, entry in header.items()
    }


def change_note(path, name, change):
    """Edits a note's JSON, and mends the checksum as headrace/checkpoint.h describes it."""
    data = path.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    metadata = header["__metadata__"]
    note = json.loads(metadata[f"headrace.note.{name}"])
    change(note)
    metadata[f"headrace.note.{name}"] = json.dumps(note)

    del metadata["headrace.checksum"]
    parts = []
    for key, value in sorted(metadata.items()):
        if key.startswith("headrace."):
            parts += [key.encode(), value.encode()]
    for key, values in sorted(read_safetensors(path).items()):
        shape = np.array(values.shape, "<i8")
        parts += [key.encode(), values.dtype.name.encode(), shape.tobytes(), values.tobytes()]
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    xxh64.restype = ctypes.c_uint64
    checksum = 0
    for part in parts:
        checksum = xxh64(part, len(part), checksum)
    metadata["headrace.checksum"] = f"{checksum:016x}"
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data[end:])


def model_bytes(folder):
    return (folder / "model.safetensors").read_bytes()


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return [float(row[name]) for row in rows_of(path)]


def as_json(result):
    return json.loads(result.stdout)


@pytest.fixture
def sales(tmp_path):
    """A price that is 1000 + 50 * rooms, and 300 more in town."""
    rng = np.random.default_rng(1)
    lines = ["rooms,place,price"]
    for _ in range(400):
        rooms, place = rng.uniform(1, 9), rng.choice(["town", "field"])
        lines.append(f"{rooms:.3f},{place},{1000 + 50 * rooms + 300 * (place == 'town'):.2f}")
    path = tmp_path / "sales.csv"
    path.write_text("\n".join(lines))
    return path


def test_the_saved_weights_give_the_predictions_in_pytorchs_layout(
    headrace, export, digits, tmp_path
):
    headrace("train", digits, "--model", "mlp(8)", "--epochs", 2, "--out", tmp_path)
    weights = read_safetensors(tmp_path / "model.safetensors")
    assert set(weights) == {"0.weight", "0.bias", "2.weight", "2.bias"}
    pixels = export(digits, "--split", "test")["features"].reshape(20, 16) / 255
    hidden = np.maximum(pixels @ weights["0.weight"].T + weights["0.bias"], 0)
    scores = np.exp(hidden @ weights["2.weight"].T + weights["2.bias"])

    out = tmp_path / "predictions.csv"
    headrace("predict", tmp_path, digits, "--split", "test", "--out", out)
    rows = rows_of(out)
    assert list(rows[0]) == ["key", "prediction", "0", "1", "2"]
    assert column(out, "key") == list(range(20))
    assert column(out, "prediction") == scores.argmax(axis=1).tolist()
    np.testing.assert_allclose(column(out, "2"), scores[:, 2] / scores.sum(axis=1), rtol=1e-5)


def test_evaluate_repeats_the_runs_validation_and_metrics_has_each_epoch(headrace, pets, tmp_path):
    flags = ("--valid", pets, "--epochs", 3, "--out", tmp_path, "--json")
    trained = as_json(headrace("train", pets, *PETS, *flags))
    epochs = trained["epochs"]
    result = as_json(headrace("evaluate", tmp_path, pets, "--batch-size", 8, "--json"))
    assert result == trained["validation"]
    assert result["examples"] == 30
    for name in ("loss", "accuracy", "auc", "macro_f1"):
        assert result[name] == epochs[-1][f"valid_{name}"]
    for name in ("train_loss", "valid_loss", "valid_auc", "valid_macro_f1"):
        assert column(tmp_path / "metrics.csv", name) == [epoch[name] for epoch in epochs]


def test_evaluate_says_which_split_it_measured(headrace, digits, tmp_path):
    headrace("train", digits, *SMALL, "--epochs", 1, "--out", tmp_path)
    for flags, split, examples in [((), "train", 60), (("--split", "test"), "test", 20)]:
        line = ("evaluate", tmp_path, digits, *flags)
        assert headrace(*line).stdout.split()[:2] == ["split", split]
        result = as_json(headrace(*line, "--json"))
        assert (result["split"], result["examples"]) == (split, examples)


def test_predict_needs_no_labels_and_evaluate_says_that_it_does(headrace, pets, tmp_path):
    headrace("train", pets, *PETS, "--out", tmp_path / "run")
    (tmp_path / "new").mkdir()
    shutil.copy(pets / "dog.1.jpg", tmp_path / "new/=1.jpg")
    headrace("predict", tmp_path / "run", tmp_path / "new", "--out", tmp_path / "out.csv")
    assert [(row["key"], row["prediction"]) for row in rows_of(tmp_path / "out.csv")] == [
        ("'=1.jpg", "dog")
    ]
    assert "no labels" in headrace("evaluate", tmp_path / "run", tmp_path / "new", status=1).stderr
    assert "model.safetensors" in headrace("evaluate", tmp_path / "new", pets, status=1).stderr


def test_predict_and_evaluate_take_no_example_twice_in_place_of_a_bad_one(headrace, pets, tmp_path):
    headrace("train", pets, *PETS, "--epochs", 1, "--out", tmp_path / "run")
    data = shutil.copytree(pets, tmp_path / "pets")
    (data / "dog.5.jpg").write_bytes(b"no picture")
    flags = (tmp_path / "run", data, "--on-error", "substitute")
    assert "skipped 1 bad" in headrace("predict", *flags, "--out", tmp_path / "out.csv").stderr
    keys = [row["key"] for row in rows_of(tmp_path / "out.csv")]
    assert sorted([*keys, "dog.5.jpg"]) == sorted(path.name for path in pets.iterdir())
    assert as_json(headrace("evaluate", *flags, "--json"))["examples"] == 29


def test_a_regression_predicts_in_the_files_units_from_reordered_columns(headrace, sales, tmp_path):
    flags = ("--model", "linear", "--optimizer", "sgd(lr=0.1)", "--batch-size", 8)
    headrace("train", sales, *flags, "--out", tmp_path / "run")
    (tmp_path / "new.csv").write_text("place,rooms\ntown,2\nfield,8\n")
    headrace("predict", tmp_path / "run", tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    np.testing.assert_allclose(column(tmp_path / "out.csv", "prediction"), [1400, 1400], atol=5)
    assert set(as_json(headrace("evaluate", tmp_path / "run", sales, "--json"))) == {
        "examples",
        "loss",
        "rmse",
        "mae",
        "r2",
    }


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_again_and_again_ends_with_the_same_bits(
    headrace, command, digits, tmp_path, stop
):
    flags = (digits, *SMALL, "--epochs", 12, "--lr-schedule", "cosine", "--valid-split", "test")
    whole = as_json(headrace("train", *flags, "--out", tmp_path / "whole", "--json"))["epochs"]
    out = tmp_path / "broken"
    flags = (*flags, "--out", out, "--resume")
    checkpoint = out / "checkpoint.safetensors"
    for _ in range(4):
        before = checkpoint.read_bytes() if checkpoint.exists() else None
        line = command("train", *flags, "--checkpoint-every", 1)
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and (
                not checkpoint.exists() or checkpoint.read_bytes() == before
            ):
                time.sleep(0.001)
            run.send_signal(stop)
    resumed = as_json(headrace("train", *flags, "--json"))["epochs"]
    assert model_bytes(out) == model_bytes(tmp_path / "whole")
    assert [epoch["valid_loss"] for epoch in resumed] == [epoch["valid_loss"] for epoch in whole]
    assert [epoch["train_loss"] for epoch in resumed] == pytest.approx(
        [epoch["train_loss"] for epoch in whole]
    )


def test_a_checkpoint_is_saved_within_an_epoch_once_its_time_has_come(headrace, pets, tmp_path):
    data = shutil.copytree(pets, tmp_path / "pets")
    (data / "dog.5.jpg").write_bytes(b"no picture")
    flags = ("train", data, *PETS, "--batch-size", 1, "--epochs", 1, "--out", tmp_path / "run")
    assert "checkpoint is kept" not in headrace(*flags, status=1).stderr
    assert "checkpoint is kept" in headrace(*flags, "--checkpoint-seconds", 0, status=1).stderr
    resumed = headrace(*flags, "--resume", "--on-error", "skip").stderr
    assert re.search(r"after 0 epochs and [1-9]\d* batches", resumed)
    headrace(*flags, "--checkpoint-seconds", 1, "--checkpoint-every", 1, status=2)


def test_each_checkpoint_starts_the_time_to_the_next_anew(command, tmp_path):
    """A slow machine can only make the pauses longer. The first epoch is never finished."""
    (tmp_path / "long.csv").write_text("x,y\n" + "1,a\n2,b\n" * 50_000)
    flags = ("--model", "mlp(512, 512)", "--batch-size", 1, "--checkpoint-seconds", 0.2)
    line = command("train", tmp_path / "long.csv", *flags, "--device", "cpu", "--out", tmp_path)
    checkpoint = tmp_path / "checkpoint.safetensors"
    saved_at = set()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while len(saved_at) < 2 and run.poll() is None:
            if checkpoint.exists():
                saved_at.add(checkpoint.stat().st_mtime)
            time.sleep(0.002)
        run.kill()
    assert len(saved_at) == 2
    assert max(saved_at) - min(saved_at) > 0.18  # A file's time is coarser than the clock.
    assert rows_of(tmp_path / "metrics.csv") == []


def test_ctrl_c_saves_a_checkpoint_that_only_resume_may_replace(
    headrace, command, digits, tmp_path
):
    flags = (digits, *SMALL, "--epochs", 10**9, "--out", tmp_path, "--csv")
    flags += ("--pipeline", "resize(64, 64) | cast(float32)", "--batch-size", 1)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("train", *flags), **pipes) as run:
        run.stdout.readline()
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        printed = len(run.stdout.readlines()) + 1
    assert run.returncode == -signal.SIGINT
    state = read_safetensors(tmp_path / "checkpoint.safetensors")
    assert printed in [value for value in state.values() if value.shape == ()]
    assert "add --resume" in headrace("train", *flags, status=2).stderr


def test_resume_goes_on_to_more_epochs_but_not_with_another_run(headrace, digits, pets, tmp_path):
    for pipeline in ("cast(float32)", "cast(float32) | batch(7)"):
        flags = (digits, *SMALL, "--pipeline", pipeline)
        headrace("train", *flags, "--epochs", 3, "--out", tmp_path / "whole", "--overwrite")
        headrace("train", *flags, "--epochs", 1, "--out", tmp_path / "parts", "--overwrite")
        resume = ("--epochs", 3, "--out", tmp_path / "parts", "--resume")
        assert "after 1 epochs" in headrace("train", *flags, *resume).stderr
        assert model_bytes(tmp_path / "parts") == model_bytes(tmp_path / "whole")
        for change in ("--model mlp(9)", "--optimizer sgd", "--pipeline scale_and_shift(1,0)"):
            result = headrace("train", *flags, *resume, *change.split(), status=2)
            assert "checkpoint.safetensors" in result.stderr
    assert "until now" in headrace("train", *flags, *resume, "--optimizer", "adam").stderr
    assert "--out" in headrace("train", pets, "--resume", status=2).stderr


@pytest.mark.parametrize("count", [1.5, -1, 3e38])
def test_a_count_of_progress_that_is_no_whole_number_is_refused(headrace, digits, tmp_path, count):
    flags = (digits, *SMALL, "--valid-split", "test", "--epochs", 1, "--out", tmp_path, "--resume")
    headrace("train", *flags)
    path = tmp_path / "checkpoint.safetensors"
    good = path.read_bytes()

    def resume_after(change, status):
        path.write_bytes(good)
        change_note(path, "progress", change)
        return headrace("train", *flags, status=status).stderr

    assert "and 7 batches" in resume_after(lambda note: note["begun"].update(batches=7), 0)
    for change in (
        lambda note: note["begun"].update(batches=count),
        lambda note: note["epochs"][0]["train"].update(examples=count),
        lambda note: note["epochs"][0]["valid"].update(examples=count),
    ):
        assert f"{path}: it is no checkpoint of the train command" in resume_after(change, 1)


def test_patience_stops_early_and_keeps_the_best_weights(headrace, pets, tmp_path):
    swapped = tmp_path / "swapped"
    swapped.mkdir()
    for number in range(0, 30, 2):
        shutil.copy(
            pets / f"cat.{number}.jpg", swapped / f"{'cat' if number else 'dog'}.{number}.jpg"
        )
    flags = ("--valid", swapped, "--patience", 2, "--epochs", 200, "--out", tmp_path, "--json")
    report = as_json(headrace("train", pets, *PETS, *flags))
    losses = [epoch["valid_loss"] for epoch in report["epochs"]]
    assert report["best_epoch"] == np.argmin(losses) + 1 == len(losses) - 2
    kept = as_json(headrace("evaluate", tmp_path, swapped, "--batch-size", 8, "--json"))
    assert kept["loss"] == min(losses)
    assert "needs validation" in headrace("train", pets, "--patience", 1, status=2).stderr


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(headrace, sales, tmp_path):
    flags = (sales, "--model", "linear", "--batch-size", 8, "--out", tmp_path, "--resume")
    headrace("train", *flags, "--epochs", 1, "--optimizer", "sgd(lr=0.01)")
    good = model_bytes(tmp_path), (tmp_path / "checkpoint.safetensors").read_bytes()
    result = headrace("train", *flags, "--optimizer", "sgd(lr=1e6)", status=1)
    assert "not finite" in result.stderr
    assert "the last good checkpoint" in result.stderr
    assert (model_bytes(tmp_path), (tmp_path / "checkpoint.safetensors").read_bytes()) == good
    headrace("train", *flags, "--optimizer", "sgd(lr=0.01)")


@pytest.mark.parametrize(
    "flag",
    ["--loss mae", "--clip-norm 0.01", "--lr-schedule warmup(20)", "--wide-optimizer sgd(lr=0.5)"],
)
def test_each_learning_flag_changes_the_run(headrace, sales, flag):
    def loss(*flags):
        line = ("train", sales, "--model", "wide_deep(4)", "--epochs", 1, "--json", *flags)
        return as_json(headrace(*line))["epochs"][0]["train_loss"]

    assert loss(*flag.split()) != loss()


@pytest.mark.skipif(
    bool(os.environ.get("HEADRACE_SANITIZERS")),
    reason="it takes minutes, for the release's figures",
)
def test_wide_and_deep_learns_adult_and_l1_makes_zeros(headrace, real_data):
    adult = real_data / "adult"

    def train(*flags):
        line = ("train", adult / "adult.data", "--valid", adult / "adult.test")
        return as_json(headrace(*line, "--model", "wide_deep(100,50)", "--json", *flags))

    def zeros(l1):
        report = train("--epochs", 1, "--wide-optimizer", f"ftrl(lr=0.1, l1={l1})")
        return sum(
            each["zeros"] for each in report["parameters"] if each["name"].startswith("wide")
        )

    last = train()["epochs"][-1]
    assert last["valid_accuracy"] >= 0.85
    assert last["valid_auc"] >= 0.90
    assert zeros(0) < zeros(0.01) < zeros(0.1)


def test_the_sample_of_version_1_still_predicts_and_resumes(headrace, tmp_path):
    """Every later release must pass this as it stands."""
    run = shutil.copytree(SAMPLES / "run-version-1", tmp_path / "run")
    headrace("predict", run, run / "table.csv", "--out", tmp_path / "out.csv")
    assert column(tmp_path / "out.csv", "yes") == pytest.approx(
        column(run / "predictions.csv", "yes"), abs=1e-5
    )
    flags = (run / "flags.txt").read_text().splitlines()
    result = headrace(
        "train", "table.csv", *flags, "--epochs", 3, "--out", ".", "--resume", cwd=run
    )
    assert "after 2 epochs" in result.stderr
    assert len(rows_of(run / "metrics.csv")) == 3


@pytest.mark.parametrize("version", [1, 2])
def test_the_samples_of_image_models_still_predict(headrace, tmp_path, version):
    """Every later release must pass this as it stands.

    The first was trained on 12-bit scans cut to bytes, and normalised without scaling.
    """
    run = SAMPLES / f"images-version-{version}"
    scans = SAMPLES / "images-version-1/scans"
    headrace("predict", run, scans, "--out", tmp_path / "out.csv")
    assert column(tmp_path / "out.csv", "light") == pytest.approx(
        column(run / "predictions.csv", "light"), abs=1e-5
    )
