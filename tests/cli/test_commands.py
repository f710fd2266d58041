"""The train and profile commands, what all commands share, and the examples."""

import contextlib
import json
import os
import pty
import re
import shutil

import pytest

SMALL = ("--model", "mlp(8)", "--optimizer", "adam(lr=0.01)", "--batch-size", 8)
TRAINING_KEYS = {"train_loss", "seconds", "examples_per_second", "wait_share", "phases"}


def losses(result, key="train_loss"):
    return [epoch[key] for epoch in json.loads(result.stdout)["epochs"]]


def test_profile_reports_each_epoch_the_waits_and_the_peak(headrace, pets):
    flags = ("--epochs", 2, "--batch-size", 8, "--step-ms", 10, "--workers", 3)
    report = json.loads(headrace("profile", pets, *flags, "--json").stdout)
    assert [(epoch["examples"], epoch["batches"]) for epoch in report["epochs"]] == [(30, 4)] * 2
    assert all(epoch["seconds"] >= 0.04 for epoch in report["epochs"])
    waits = report["batch_wait_ms"]
    assert 0 <= waits["p50"] <= waits["p90"] <= waits["p99"] <= waits["max"]
    assert 0 < report["peak_bytes"] <= report["memory_budget"]
    assert report["workers"] == 3


@pytest.mark.parametrize(
    ("text", "size"), [("70000", 70000), ("1.5k", 1536), ("64MiB", 64 << 20), ("2GB", 2 << 30)]
)
def test_sizes_are_in_powers_of_1024(headrace, digits, text, size):
    result = headrace("profile", digits, "--batch-size", 1, "--memory-budget", text, "--json")
    assert json.loads(result.stdout)["memory_budget"] == size


def test_train_needs_no_flags_and_ends_with_the_loss_and_the_waits(headrace, pets, digits):
    result = headrace("train", digits)
    assert "scale_and_shift(1/255, 0) | flatten" in result.stderr
    assert "epoch 10/10" in result.stderr
    assert re.search(r"^train loss .*^batch wait", result.stdout, re.MULTILINE | re.DOTALL)
    assert "random_resized_crop(64, 64" in headrace("train", pets, "--epochs", 1).stderr


def test_train_reports_the_figures_that_apply(headrace, pets, digits):
    def last_epoch(data, *flags):
        epochs = json.loads(headrace("train", data, *SMALL, *flags, "--json").stdout)["epochs"]
        assert len(epochs) == 10
        assert epochs[-1]["train_loss"] < epochs[0]["train_loss"]
        return epochs[-1]

    assert set(last_epoch(digits)) == TRAINING_KEYS
    three_classes = last_epoch(digits, "--valid-split", "test")
    assert set(three_classes) == TRAINING_KEYS | {"valid_loss", "valid_accuracy", "valid_macro_f1"}
    assert three_classes["valid_accuracy"] == 1
    pipeline = "resize(2, 2) | scale_and_shift(2/255, -1)"
    two_classes = last_epoch(pets, "--valid-fraction", 0.4, "--pipeline", pipeline)
    assert (two_classes["valid_accuracy"], two_classes["valid_auc"]) == (1, 1)


def test_the_seed_decides_the_losses_and_the_workers_do_not(headrace, digits):
    def run(*flags):
        return losses(headrace("train", digits, *SMALL, "--epochs", 2, "--json", *flags))

    assert run("--workers", 1) == run("--workers", 4) != run("--seed", 2)


@pytest.mark.parametrize(
    ("flags", "train", "valid"),
    [
        ("--valid-fraction 0.25", 45, 15),
        ("--subset :40 --valid-fraction 0.25", 30, 10),
        ("--valid-subset 10:25", 45, 15),
        ("--valid-split train --valid-subset 10:25", 45, 15),
        ("--subset 0:30 --valid-subset 50:", 30, 10),
        ("--valid-split test", 60, 20),
        ("--valid-split test --valid-subset :5", 60, 5),
        ("--split test --valid-split train", 20, 60),
        ("--valid t10k-images-idx3-ubyte", 60, 20),
    ],
)
def test_validation_flags_choose_the_examples(headrace, digits, flags, train, valid):
    result = headrace("train", ".", *SMALL, "--epochs", 1, *flags.split(), cwd=digits)
    assert f"{train} examples in 3 classes, and {valid} for validation" in result.stderr


def test_validation_data_that_lacks_a_class_keeps_the_class_numbers(headrace, pets, tmp_path):
    dogs = shutil.copytree(pets, tmp_path / "only", ignore=shutil.ignore_patterns("cat.*"))
    flags = ("--pipeline", "resize(2, 2) | scale_and_shift(2/255, -1)", "--valid", dogs, "--json")
    assert losses(headrace("train", pets, *SMALL, *flags), "valid_accuracy")[-1] == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["dog/1.jpg", "fox/1.jpg"], "fox/1.jpg: unknown class 'fox'"),
        (["fox.1.jpg"], "fox.1.jpg: unknown class 'fox'"),
        (["fox/1.jpg"], "or only a class that the training data lacks"),
    ],
)
def test_an_unknown_class_in_validation_data_is_an_error(headrace, pets, tmp_path, names, message):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(pets / "cat.0.jpg", tmp_path / name)
    assert message in headrace("train", pets, "--valid", tmp_path, status=1).stderr


def test_validation_gets_the_pipeline_without_its_randomness(headrace, pets):
    def run(*flags):
        pipeline = "random_fixed_size_crop(4, 4) | random_flip | scale_and_shift(1/255, 0)"
        common = (*SMALL, "--epochs", 2, "--valid-fraction", 0.3, "--pipeline", pipeline, "--json")
        return losses(headrace("train", pets, *common, *flags), "valid_loss")

    usual = run()
    assert usual == run("--valid-pipeline", "center_crop(4, 4) | scale_and_shift(1/255, 0)")
    assert usual != run("--valid-pipeline", "resize(4, 4) | scale_and_shift(1/255, 0)")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command is needed"),
        ("train", "DATA is required"),
        ("train . --frobnicate", "--frobnicate"),
        ("export .", "--out is required"),
        ("export . --out never --start-batch 1", "no batch 1 among the 1"),
        ("profile . --batch-size 0", "--batch-size: expected a whole number of at least 1"),
        ("profile . --epochs -1", "--epochs: expected"),
        ("profile . --step-ms nan", "--step-ms: expected"),
        ("profile . --memory-budget 2X", "a size such as 64M"),
        ("profile . --memory-budget 0", "budget"),
        ("profile . --subset 5:61", "A < B <= 60"),
        ("profile . --split valid", "no split 'valid'"),
        ("profile . --pipeline flaten", "did you mean 'flatten'?"),
        ("profile . --pipeline center_crop(5,5)", "smaller than the 5x5 window"),
        ("train . --model mpl(3)", "'mlp'"),
        ("train . --pipeline flatten", "add scale_and_shift"),
        ("train . --subset :30 --valid-subset 29:", "overlap"),
        ("train . --valid-subset :", "nothing to train on"),
        ("train . --valid-fraction 0.2 --valid-split test", "excludes"),
        ("train . --valid-pipeline flatten", "needs validation data"),
        ("train . --valid-split test --valid-pipeline flatten", "validation would get"),
        (
            "train . --valid-split test --valid-pipeline resize(2)|cast(float32)",
            "validation would get 'features: float32 (1, 2, 2)'",
        ),
    ],
)
def test_bad_usage_exits_with_2_before_any_work(headrace, digits, line, message):
    result = headrace(*line.split(), status=2, cwd=digits)
    # The account of the data may come before it.
    assert message in ("\n" + result.stderr).split("\nheadrace: ")[1]
    assert result.stdout == ""


def test_an_empty_path_is_not_taken_for_no_validation(headrace, digits):
    assert "--valid: expected a path" in headrace("train", digits, "--valid", "", status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("profile absent", "absent: cannot open"),
        ("profile empty", "empty: there are no images"),
        ("profile broken", "broken/1.jpg: the file is empty"),
        ("profile pets --pipeline center_crop(41,41)", "cat.0.jpg is 40x90"),
        ("train unlabelled", "unlabelled: it has no labels"),
        ("train pets --valid unlabelled", "unlabelled: it has no labels"),
        ("train birds", "birds: training needs 2 or more classes, got 1"),
        ("train pets --valid birds", "unknown class 'bird'"),
        ("export pets --out broken/1.jpg", "cannot create"),
    ],
)
def test_bad_data_exits_with_1_and_is_named(headrace, pets, tmp_path, line, message):
    for folder in ["empty", "broken", "unlabelled", "birds"]:
        (tmp_path / folder).mkdir()
    (tmp_path / "pets").symlink_to(pets)
    (tmp_path / "broken/1.jpg").touch()
    shutil.copy(pets / "cat.0.jpg", tmp_path / "unlabelled/1.jpg")
    shutil.copy(pets / "cat.0.jpg", tmp_path / "birds/bird.1.jpg")
    result = headrace(*line.split(), status=1, cwd=tmp_path)
    assert message in result.stderr
    assert result.stdout == ""


def test_results_that_cannot_be_written_fail_the_run(headrace, digits):
    with open("/dev/full", "w") as full:
        assert "cannot write" in headrace("profile", digits, stdout=full, status=1).stderr


def test_help_and_the_version_go_to_standard_output(headrace):
    assert "--valid-fraction" in headrace("train", "--help").stdout
    assert re.fullmatch(r"headrace \d+\.\d+\.\d+\n", headrace("--version").stdout)


@pytest.mark.parametrize("line", ["train --epochs 1", "profile", "export --out ."])
def test_the_progress_bar_is_drawn_only_on_a_terminal(headrace, digits, tmp_path, line):
    assert "[#" not in headrace(*line.split(), digits, cwd=tmp_path).stderr
    screen, terminal = pty.openpty()
    result = headrace(*line.split(), digits, cwd=tmp_path, stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
        while part := reader.read(4096):  # The end of a terminal is an error.
            shown += part
    assert re.search(rb"\[#{24}\].*\r\x1b\[K", shown)
    assert "[#" not in result.stdout


def test_the_examples_run(headrace, pets):
    assert "24 labels, and 3612672 floats" in headrace(pets, program="stream_crops").stdout
    assert "epoch 5: loss" in headrace(pets, program="train_mlp").stdout
