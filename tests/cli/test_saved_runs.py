"""What a run is good for afterwards: other images, its held-out share, a new run, TensorBoard."""

import json
import shutil
import struct

import numpy as np
import pytest
from PIL import Image
from test_runs import PETS, SAMPLES, SMALL, as_json, column, model_bytes, read_safetensors, rows_of


def test_a_model_of_small_grey_arrays_predicts_on_any_image_files(
    headrace, export, digits, tmp_path
):
    run, out, files = tmp_path / "run", tmp_path / "out.csv", tmp_path / "files"
    headrace("train", digits, *SMALL, "--out", run)
    headrace("predict", run, digits, "--subset", ":3", "--out", out)
    expected = column(out, "1")
    files.mkdir()
    for label, pixels in enumerate(export(digits)["features"][:3, 0]):
        Image.fromarray(pixels).save(files / f"a{label}.png")
        large = Image.fromarray(pixels).resize((40, 24), Image.NEAREST)
        large.convert("RGB").save(files / f"b{label}.jpg")
    headrace("predict", run, files, "--top", 2, "--out", out)
    rows = rows_of(out)
    assert list(rows[0]) == ["key", "prediction", "prediction_2", "0", "1", "2"]
    assert column(out, "1")[:3] == pytest.approx(expected, abs=1e-6)
    assert column(out, "prediction") == [0, 1, 2, 0, 1, 2]
    for row in rows:
        assert row["prediction_2"] == sorted("012", key=lambda name: float(row[name]))[1]
    headrace("predict", run, files / "b2.jpg", "--out", out)
    assert column(out, "prediction") == [2]


@pytest.mark.parametrize(
    "flags",
    ["--subset 5:50 --valid-fraction 0.3 --seed 4", "--split test --valid-subset 3:11"],
)
def test_the_held_out_share_is_evaluated_again(headrace, digits, tmp_path, flags):
    line = ("train", digits, *SMALL, *flags.split(), "--epochs", 1, "--out", tmp_path, "--json")
    loss = as_json(headrace(*line))["epochs"][0]["valid_loss"]
    again = ("evaluate", tmp_path, digits, "--held-out", "--batch-size", 8, "--json")
    assert as_json(headrace(*again))["loss"] == loss


def test_the_held_out_share_needs_the_runs_own_data(headrace, tmp_path):
    rows = [f"{row / 7},{row * row / 9}\n" for row in range(40)]
    table, run, out = tmp_path / "table.csv", tmp_path / "run", tmp_path / "out.csv"
    table.write_text("".join(rows))
    headrace("train", table, "--epochs", 1, "--valid-fraction", 0.2, "--out", run)
    headrace("predict", run, table, "--held-out", "--out", out)
    assert len(rows_of(out)) == 8
    refusal = headrace("predict", run, table, "--top", 2, "--out", out, status=2).stderr
    assert "no classes" in refusal
    for other, message in [(rows[::-1], "not the run's data"), (rows[1:], "had 40 examples")]:
        table.write_text("".join(other))
        assert message in headrace("evaluate", run, table, "--held-out", status=2).stderr
    headrace("train", table, "--epochs", 1, "--out", run, "--overwrite")
    assert "no record" in headrace("evaluate", run, table, "--held-out", status=2).stderr


def test_init_keeps_the_weights_and_the_head_too_if_the_classes_are_the_same(
    headrace, digits, pets, tmp_path
):
    first = tmp_path / "first"
    headrace("train", digits, *SMALL, "--epochs", 1, "--out", first)
    before = read_safetensors(first / "model.safetensors")

    def kept(data, *flags):
        frozen = ("--optimizer", "sgd(lr=0)", "--epochs", 1, "--out", tmp_path / "second")
        headrace("train", data, "--init", first, *frozen, "--overwrite", *flags)
        after = read_safetensors(tmp_path / "second/model.safetensors")
        return {name for name in before if np.array_equal(before[name], after[name])}

    assert kept(digits) == set(before)
    assert kept(digits, "--classes", "2,1,0") == kept(pets) == {"0.weight", "0.bias"}
    line = ("train", digits, "--init", first)
    assert "of another model" in headrace(*line, "--model", "mlp(5)", status=2).stderr
    assert "command reads" in headrace(*line, "--out", first, "--overwrite", status=2).stderr


def test_resume_takes_what_is_not_given_from_the_run(headrace, pets, tmp_path):
    flags = (pets, *PETS, "--seed", 3, "--valid-fraction", 0.2, "--lr-schedule", "warmup(9)")
    headrace("train", *flags, "--epochs", 2, "--out", tmp_path / "whole")
    headrace("train", *flags, "--epochs", 1, "--out", tmp_path / "parts")
    headrace("train", pets, "--epochs", 2, "--out", tmp_path / "parts", "--resume")
    assert model_bytes(tmp_path / "parts") == model_bytes(tmp_path / "whole")


def test_the_sample_of_version_1_resumes_alike_with_its_flags_and_without(headrace, tmp_path):
    def resumed(name, *flags):
        run = shutil.copytree(SAMPLES / "run-version-1", tmp_path / name)
        line = ("train", run / "table.csv", *flags, "--epochs", 3, "--out", run, "--resume")
        assert "warning" not in headrace(*line).stderr
        return model_bytes(run)

    flags = (SAMPLES / "run-version-1/flags.txt").read_text().splitlines()
    assert resumed("bare", "--valid-fraction", 0.25) == resumed("given", *flags)


@pytest.mark.parametrize("name", ["table.csv", "arrays.npz"])
def test_a_linear_regression_on_few_rows_converges_by_default(headrace, tmp_path, name):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(300, 8)) @ (np.eye(8) + 0.5) * rng.uniform(0.1, 50, 8)
    y = 150 + x / x.std(axis=0) @ rng.normal(0, 30, 8) + rng.normal(0, 20, 300)
    np.savetxt(tmp_path / "table.csv", np.c_[x, y], delimiter=",")
    np.savez(tmp_path / "arrays.npz", features=x, targets=y)
    data, out = tmp_path / name, tmp_path / "run"
    headrace("train", data, "--model", "linear", "--out", out)
    least = np.sqrt(np.linalg.lstsq(np.c_[x, np.ones(300)], y, rcond=None)[1][0] / 300)
    assert least <= as_json(headrace("evaluate", out, data, "--json"))["rmse"] < 1.01 * least


def test_a_line_predicts_beside_any_labels_and_starts_a_model_of_classes(headrace, tmp_path):
    x = np.random.default_rng(1).normal(size=(40, 3))
    data, run = tmp_path / "data.npz", tmp_path / "run"
    np.savez(data, features=x, targets=(x[:, 0] > 0).astype(int))
    headrace("train", data, "--model", "linear", "--loss", "mse", "--epochs", 1, "--out", run)
    headrace("predict", run, data, "--out", tmp_path / "out.csv")
    assert len(rows_of(tmp_path / "out.csv")) == 40
    assert "with a new head" in headrace("train", data, "--init", run, "--epochs", 1).stderr
    np.savez(data, features=x, targets=1 / (1 + np.exp(-x[:, 0])))
    line = ("train", data, "--model", "linear", "--loss", "binary_cross_entropy", "--epochs", 1)
    assert "standardize" not in headrace(*line).stderr


def test_photographs_get_a_mixer_by_default_that_predicts_and_resumes(headrace, pets, tmp_path):
    line = ("train", pets, "--valid-fraction", 0.25, "--out", tmp_path / "run")
    told = headrace(*line, "--epochs", 1).stderr
    assert all(word in told for word in ("mixer(", "whiten(4", "adamw(", "cosine("))
    assert "after 1 epochs" in headrace(*line, "--epochs", 2, "--resume").stderr
    headrace("predict", tmp_path / "run", pets, "--held-out", "--out", tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv")
    assert "resize(32, 32)" in headrace("train", pets, "--model", "mlp(4)", "--epochs", 1).stderr


def test_validation_keeps_its_pipeline_and_takes_the_numbers_of_training(headrace, pets, tmp_path):
    line = ("train", pets, "--epochs", 1, "--out", tmp_path, "--model", "mlp(4)")
    pipelines = ("--pipeline", "random_resized_crop(8, 8) | normalize | whiten(2)")
    pipelines += ("--valid-pipeline", "resize(8, 8) | normalize | whiten(2)")
    headrace(*line, *pipelines, "--valid", pets)
    saved = (tmp_path / "model.safetensors").read_bytes()
    notes = json.loads(saved[8 : 8 + struct.unpack("<Q", saved[:8])[0]])["__metadata__"]
    fitted = notes["headrace.pipeline"].partition(" | ")[2]
    assert notes["headrace.note.validation_pipeline"] == f"resize(8, 8) | {fitted}"
    assert "give its --valid again" in headrace(*line, "--resume", status=2).stderr


def test_init_goes_by_the_training_images_and_not_by_validations(
    headrace, digits, export, tmp_path
):
    for label, pixels in enumerate(export(digits)["features"][:3, 0]):
        (tmp_path / f"rgb/{label}").mkdir(parents=True)
        Image.fromarray(pixels).convert("RGB").save(tmp_path / f"rgb/{label}/a.png")
    height, width = pixels.shape
    grey = f"grayscale | resize({height}, {width}) | scale_and_shift(1/255, 0) | flatten"
    line = ("train", digits, "--model", "mlp(4)", "--epochs", 1)
    headrace(
        *line, "--valid", tmp_path / "rgb", "--valid-pipeline", grey, "--out", tmp_path / "run"
    )
    assert "new head" not in headrace(*line, "--init", tmp_path / "run").stderr


def test_resume_keeps_smoothing_and_class_weights_unless_given_others(headrace, digits, tmp_path):
    line = ("train", digits, "--model", "linear", "--out", tmp_path)
    headrace(*line, "--epochs", 1, "--label-smoothing", 0.2, "--class-weights", "1,2,0.5")
    told = headrace(*line, "--epochs", 2, "--resume").stderr
    assert "label smoothing 0.2, class weights 1 2 0.5" in told
    assert "warning" not in told
    others = ("--label-smoothing", 0, "--class-weights", "balanced")
    told = headrace(*line, "--epochs", 3, "--resume", *others).stderr.partition("warning")[0]
    assert "label smoothing" not in told
    assert "class weights 1 1 1" in told


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def scalars_in(path, tag):
    """By step. An event starts with its time and its step, and a tag's float follows the tag."""
    data, found = path.read_bytes(), {}
    while data:
        end = 12 + int.from_bytes(data[:8], "little")
        event = data[12:end]
        assert (data[8:12], data[end : end + 4]) == (masked_crc(data[:8]), masked_crc(event))
        if value := event.partition(tag.encode() + b"\x15")[2]:
            found[event[10]] = struct.unpack("<f", value[:4])[0]
        data = data[end + 4 :]
    return found


def test_tensorboard_gets_each_epoch_once_across_a_resume(headrace, digits, tmp_path):
    flags = (*SMALL, "--valid-split", "test", "--out", tmp_path, "--tensorboard", tmp_path / "log")
    for epochs in (2, 3):
        headrace("train", digits, *flags, "--resume", "--epochs", epochs)
    first, second = sorted((tmp_path / "log").glob("events.out.tfevents.*"))
    for name in ("train_loss", "valid_loss", "valid_accuracy"):
        one, two, three = np.float32(column(tmp_path / "metrics.csv", name))
        assert scalars_in(first, name.replace("_", "/")) == {1: one, 2: two}
        assert scalars_in(second, name.replace("_", "/")) == {3: three}
