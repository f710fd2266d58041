import csv
import gzip
import io
import json
import os

import numpy as np
import pytest

HEADER = ["age", "town", "height", "note", "sick"]
ROWS = [
    [
        str(20 + row * 7 % 50),
        ["Köln", "São Paulo", "", "Oslo, Norway"][row % 4],
        f"{1.5 + row % 9 / 20:.2f}" if row % 5 else "",
        ['says "hi"', "two\nlines"][row % 2],
        ["no", "yes"][row * 7 % 50 > 25],
    ]
    for row in range(40)
]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def changed(change):
    return [HEADER, *([change(cell) for cell in row] for row in ROWS)]


CLEAN = written([HEADER, *ROWS])
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": written([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "latin-1": CLEAN.encode("latin-1"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": written([HEADER, *ROWS], lineterminator="\r\n").encode(),
    "crlf within cells": CLEAN.replace("\n", "\r\n").encode(),
    "decimal commas": written(changed(lambda cell: cell.replace(".", ",")), delimiter=";").encode(),
    "spaces": written([HEADER, *ROWS], delimiter="|").replace("|", "| ").encode(),
    "quotes": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "').encode(),
    "blank lines": written([HEADER, *ROWS], lineterminator="\n\n").encode(),
    "title": ("Patients, 2024\n\n" + CLEAN).encode(),
    "no header": written(ROWS).encode(),
    "question marks": written(changed(lambda cell: cell or "?")).encode(),
    "NA": written(changed(lambda cell: cell or "NA")).encode(),
}


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    return tmp_path / "clean.csv"


def test_every_way_of_saving_a_table_gives_the_same_arrays(export, clean, tmp_path):
    expected = export(clean)
    numbers = [[float(row[0]), float(row[2] or "nan")] for row in ROWS]
    np.testing.assert_array_equal(expected["numbers"], numbers)
    for way, data in SAVED.items():
        (tmp_path / "saved").write_bytes(data)
        np.testing.assert_equal(export(tmp_path / "saved"), expected, way)


def test_inspect_reports_each_column_and_its_type(headrace, clean):
    columns = json.loads(headrace("inspect", clean, "--json").stdout)["columns"]
    assert [(column["name"], column["type"], column["missing"]) for column in columns] == [
        ("age", "number", 0),
        ("town", "text", 10),
        ("height", "number", 8),
        ("note", "text", 0),
        ("sick", "text", 0),
    ]
    text = headrace("inspect", clean).stdout
    assert "  number        8         9  height, from 1.5 to 1.9\n" in text
    assert "sick (the target)\n" in text


def test_export_and_profile_fit_their_pipeline_to_a_table_or_its_pack(headrace, export, clean):
    flags = ["--pipeline", "standardize(age) | vocabulary(town)"]
    arrays = export(clean, *flags)
    ages = arrays["numbers"][:, :1]
    np.testing.assert_allclose(arrays["features"], (ages - ages.mean()) / ages.std(), rtol=1e-6)
    headrace("pack", clean, clean.with_suffix(".hrp"))
    np.testing.assert_equal(export(clean.with_suffix(".hrp"), *flags), arrays)
    profile = json.loads(headrace("profile", clean, "--json", *flags).stdout)
    assert "vocabulary" in [stage["name"] for stage in profile["stages"]]


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("labels", [("no", "yes"), ("0.5", "2.25")])
def test_a_row_without_a_label_stays_bad_in_a_pack(headrace, export, tmp_path, columns, labels):
    """A row of one column is small enough for the catalogue, which has no markers."""
    table, pack, again = tmp_path / "t.csv", tmp_path / "t.hrp", tmp_path / "again.hrp"
    cells = [*labels, "", *labels]
    rows = [[row] * columns + [cell] for row, cell in enumerate(cells)]
    table.write_text(written([[*"abc"[:columns], "y"], *rows]))
    skip = ("--on-error", "skip")
    assert "line 4: the label is missing" in headrace("pack", table, pack, status=1).stderr
    for source, out in [(table, pack), (pack, again)]:
        assert "1 marked bad" in headrace("pack", source, out, *skip).stdout
        np.testing.assert_equal(export(out, *skip), export(table, *skip))
    assert export(pack, *skip)["keys"] == ["0", "1", "3", "4"]
    for flags in [(), ("--balance-classes",)] if labels[0] == "no" else [()]:
        errors = headrace("profile", pack, *flags, status=1).stderr
        assert "t.hrp, example 2: it was bad when packed" in errors
        assert "line 4: the label is missing" in errors


def test_a_pack_with_a_missing_label_takes_the_training_datas_class_numbers(headrace, tmp_path):
    (tmp_path / "train.csv").write_text("x,y\n" + "1,a\n2,b\n3,c\n" * 4)
    (tmp_path / "valid.csv").write_text("x,y\n2,b\n1,\n3,c\n3,c\n")
    headrace("pack", tmp_path / "valid.csv", tmp_path / "valid.hrp", "--on-error", "skip")
    flags = ("train", tmp_path / "train.csv", "--model", "linear", "--on-error", "skip", "--json")
    table, pack = (
        json.loads(headrace(*flags, "--valid", tmp_path / name).stdout)["epochs"][-1]
        for name in ("valid.csv", "valid.hrp")
    )
    assert pack["valid_loss"] == table["valid_loss"]


def test_the_flags_for_tables_reach_the_reader(export, tmp_path):
    path = tmp_path / "table"
    path.write_text("1:2:3\n7:1.250:4\n8:-:5\n")
    flags = "--separator : --header yes --decimal-mark , --missing - --text-column 3 --target 1"
    arrays = export(path, *flags.split(), "--task", "regression")
    np.testing.assert_array_equal(arrays["numbers"], [[1250], [np.nan]])
    assert arrays["texts"].shape == (2, 1)
    assert arrays["targets"].tolist() == [7, 8]


def test_train_prints_what_it_picked_and_reads_validation_data_alike(headrace, clean, tmp_path):
    valid = tmp_path / "valid.csv"
    valid.write_text(written([row[::-1] for row in [HEADER, *ROWS]]))
    flags = ["--model", "mlp(16)", "--optimizer", "adam(lr=0.05)", "--batch-size", 8, "--json"]
    result = headrace("train", clean, "--valid", valid, *flags)
    assert "standardized: age, height\n" in result.stderr
    assert "target, with 2 classes: sick\n" in result.stderr
    assert json.loads(result.stdout)["epochs"][-1]["valid_accuracy"] > 0.9


def test_a_target_is_refused_where_there_are_no_columns_or_it_is_no_label(headrace, pets, clean):
    assert "it is no table" in headrace("train", pets, "--target", "x", status=2).stderr
    refusal = headrace("train", clean, "--target", "age", "--task", "classes", status=1).stderr
    assert "40 different labels in 40 rows" in refusal


def test_rows_past_the_budget_go_to_a_file_without_a_name(headrace, export, tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text("".join(f"{row},{'0,' * 99}{row % 2}\n" for row in range(1000)))
    flags = ["--memory-budget", "1M", "--shuffle"]
    np.testing.assert_equal(export(path, *flags), export(path, "--shuffle"))
    folder = tmp_path / "temporary"
    arguments = ["export", path, "--out", tmp_path / "out", *flags]
    options = {"env": os.environ | {"TMPDIR": str(folder)}}
    assert "set TMPDIR" in headrace(*arguments, status=1, **options).stderr
    folder.mkdir()
    headrace(*arguments, **options)
    assert not list(folder.iterdir())


def test_the_adult_files_work_as_they_are(headrace, real_data):
    train, test = real_data / "adult/adult.data", real_data / "adult/adult.test"
    flags = ["--model", "linear", "--epochs", 3, "--subset", ":4000", "--json"]
    result = headrace("train", train, "--valid", test, "--optimizer", "adam(lr=0.02)", *flags)
    assert "16281 for validation" in result.stderr
    assert json.loads(result.stdout)["epochs"][-1]["valid_accuracy"] > 0.8


def test_a_header_that_names_few_columns_is_found_again_by_the_saved_layout(headrace, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(",,answer\n" + "red,round,yes\nblue,flat,no\n" * 5)
    headrace("train", table, "--header", "yes", "--epochs", 1, "--out", tmp_path / "run")
    table.write_text(",,answer\nred,round,yes\n")
    headrace("predict", tmp_path / "run", table, "--out", tmp_path / "out.csv")
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 2
