"""Each question about a table names a flag, and that flag answers it."""

import io
import json
import tarfile

import pytest
from PIL import Image

QUESTIONS = {
    "day": ("day,y\n01/02/1970,1\n", "--day-first yes", [0]),
    "quotes": ('note\tlabel\n"a\t0\nb\t1\nc"\t1\n', "--quotes no", [0, 1, 1]),
    "totals": ("name,y\na,0\nb,1\nTotal,1\n", "--skip-totals yes", [0, 1]),
    "NA": ("x,y\n1,NA\n2,EU\n", "--usual-missing no", [1, 0]),
    "minus one": ("x,label\n1,-1\n2,0\n3,1\n", "--task classes", [2, 0, 1]),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_names_the_flag_that_answers_it(headrace, export, tmp_path, name):
    text, flag, targets = QUESTIONS[name]
    (tmp_path / "t.csv").write_text(text)
    assert flag in headrace("profile", tmp_path / "t.csv", status=1).stderr
    assert export(tmp_path / "t.csv", *flag.split())["targets"].tolist() == targets


def test_minus_one_can_mark_a_missing_label(export, tmp_path):
    (tmp_path / "t.csv").write_text("x,label\n1,-1\n2,0\n3,1\n")
    arrays = export(tmp_path / "t.csv", "--missing=-1", "--on-error", "skip")
    assert arrays["targets"].tolist() == [0, 1]


def test_a_model_refuses_a_column_of_unknown_words(headrace, tmp_path):
    train, other, run = tmp_path / "train.csv", tmp_path / "other.csv", tmp_path / "run"
    train.write_text("town,y\n" + "Leeds,a\nYork,b\n" * 15)
    other.write_text("town,y\n" + "LDS,a\nYRK,b\n" * 15)
    headrace("train", train, "--model", "linear", "--epochs", 1, "--out", run)
    for command in (
        ("evaluate", run, other),
        ("predict", run, other, "--out", tmp_path / "out.csv"),
        ("train", train, "--model", "linear", "--epochs", 1, "--valid", other),
    ):
        assert "0 of 30 cells in the column 'town'" in headrace(*command, status=1).stderr
        headrace(*command, "--allow-unknown-words")


@pytest.mark.parametrize(
    ("form", "encoding", "names"),
    [
        (tarfile.PAX_FORMAT, "utf-8", ["🐈", "🐕"]),
        (tarfile.GNU_FORMAT, "cp1251", ["кошка", "собака"]),
    ],
)
def test_the_names_in_a_tar_archive_are_read(headrace, tmp_path, form, encoding, names):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    with tarfile.open(tmp_path / "a.tar", "w", format=form, encoding=encoding) as archive:
        for name in names:
            member = tarfile.TarInfo(f"{name}/1.png")
            member.size = len(picture.getvalue())
            archive.addfile(member, io.BytesIO(picture.getvalue()))
    report = headrace("inspect", tmp_path / "a.tar", "--json", encoding="utf-8").stdout
    assert list(json.loads(report)["classes"]) == names
