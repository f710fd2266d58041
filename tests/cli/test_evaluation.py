"""What train and evaluate report, held against the predictions that the same model writes."""

import collections
import csv
import json

import numpy as np
import pytest


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def train_and_predict(headrace, folder, targets, *flags):
    """Returns what train printed, and the rows that predict wrote."""
    noise = np.random.default_rng(0).normal(size=len(targets))
    table = folder / "table.csv"
    rows = [f"{row % 7 + noise[row]},{target}\n" for row, target in enumerate(targets)]
    table.write_text("x,target\n" + "".join(rows))
    flags = ("--model", "linear", "--optimizer", "sgd(0.3)", "--batch-size", 8, *flags)
    trained = headrace(
        "train", table, "--valid", table, "--epochs", 2, "--out", folder / "run", *flags
    )
    headrace("predict", folder / "run", table, "--out", folder / "out.csv")
    return trained.stdout, rows_of(folder / "out.csv")


def test_a_regressions_errors_are_in_the_files_units(headrace, tmp_path):
    prices = 5000 + 300.5 * (np.arange(70) % 7)
    trained, rows = train_and_predict(headrace, tmp_path, prices, "--task", "regression", "--json")
    errors = np.array([float(row["prediction"]) for row in rows]) - prices
    line = ("evaluate", tmp_path / "run", tmp_path / "table.csv")
    result = json.loads(headrace(*line, "--json").stdout)
    logged = rows_of(tmp_path / "run/metrics.csv")[-1]
    for name, value in {
        "rmse": np.sqrt(np.mean(errors**2)),
        "mae": np.mean(abs(errors)),
        "r2": 1 - np.mean(errors**2) / prices.var(),
    }.items():
        assert result[name] == pytest.approx(value, rel=1e-5)
        assert json.loads(trained)["epochs"][-1][f"valid_{name}"] == pytest.approx(value, rel=1e-5)
        assert float(logged[f"valid_{name}"]) == pytest.approx(value, rel=1e-5)
    assert f"RMSE        {result['rmse']:.6g}\n" in headrace(*line).stdout


def test_each_class_has_its_figures_and_its_row_of_the_confusion(headrace, tmp_path):
    names = ["<b>", "b", "c", "d", "e", "f", "g"]
    labels = names * 10
    trained, rows = train_and_predict(headrace, tmp_path, labels, "--html", tmp_path / "run.html")
    line = ("evaluate", tmp_path / "run", tmp_path / "table.csv")
    result = json.loads(headrace(*line, "--json").stdout)
    assert [each["name"] for each in result["classes"]] == names
    for label, each in enumerate(result["classes"]):
        predicted = collections.Counter(row["prediction"] for row in rows[label::7])
        assert (each["predicted_as"], each["support"]) == (predicted, 10)
        assert each["recall"] == predicted[each["name"]] / 10
    places = [
        sum(float(row[name]) > float(row[label]) for name in names)
        for row, label in zip(rows, labels, strict=True)
    ]
    assert result["top_k_accuracy"] == [np.mean(np.array(places) < k) for k in range(1, 8)]
    assert result["top_5_accuracy"] == result["top_k_accuracy"][4]

    text = headrace(*line).stdout
    assert text[text.index("class  precision") :] in trained
    page = (tmp_path / "run.html").read_text()
    assert "top-5" in page
    assert '<td class="name">&#60;b&#62;</td>' in page


@pytest.mark.parametrize("task", ["classes", "regression"])
def test_a_resumed_run_keeps_its_earlier_epochs_figures(headrace, tmp_path, task):
    train_and_predict(headrace, tmp_path, np.arange(70) % 7, "--task", task)
    before = rows_of(tmp_path / "run/metrics.csv")
    assert before[0]["valid_top_5_accuracy" if task == "classes" else "valid_r2"]
    table = tmp_path / "table.csv"
    flags = ("--task", task, "--valid", table, "--out", tmp_path / "run", "--epochs", 3)
    headrace("train", table, *flags, "--resume")
    assert rows_of(tmp_path / "run/metrics.csv")[:2] == before
