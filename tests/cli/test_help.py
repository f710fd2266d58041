"""Each command's --help: its examples, its layout, the keys of its JSON and its flags' names."""

import json
import re
import shlex
import shutil

import pytest


def commands(headrace):
    listed = headrace("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listed, re.MULTILINE)


def examples(text):
    lines = text.split("\nExamples:\n")[1].replace("\\\n", "").splitlines()
    assert len(lines) >= 2
    return [shlex.split(line) for line in lines]


@pytest.fixture
def folder(pets, tmp_path):
    """Has small data under the names that the examples use."""
    for name in ["dogs-vs-cats/train", "dogs-vs-cats/test1", "PetImages/Cat", "PetImages/Dog"]:
        (tmp_path / name).mkdir(parents=True)
    for number in range(6):
        kind = ["Cat", "Dog"][number % 2]
        file = pets / f"{kind.lower()}.{number}.jpg"
        shutil.copy(file, tmp_path / "dogs-vs-cats/train")
        shutil.copy(file, tmp_path / f"dogs-vs-cats/test1/{number}.jpg")
        shutil.copy(file, tmp_path / f"PetImages/{kind}/{number}.jpg")
    for number, kind in enumerate(["Cat", "Dog"]):
        shutil.make_archive(
            tmp_path / f"shards/train-{number}", "tar", tmp_path / "PetImages" / kind
        )
    jobs, incomes = ["Private", "Private", "State-gov"], ["<=50K", ">50K"]
    rows = [f"{20 + row}, {jobs[row % 3]}, {incomes[row % 2]}" for row in range(40)]
    (tmp_path / "adult.data").write_text("\n".join(rows))
    (tmp_path / "adult.test").write_text("\n".join(rows[:10]))
    return tmp_path


def test_every_help_ends_with_examples_that_run(headrace, folder):
    names = commands(headrace)
    assert {"train", "devices"} <= set(names)
    for command in [[], *([name] for name in names)]:
        for program, *arguments in examples(headrace(*command, "--help").stdout):
            assert [program, *arguments[: len(command)]] == ["headrace", *command]
            headrace(*arguments, cwd=folder)


def test_help_fits_a_terminal_and_lists_the_main_flags_first(headrace):
    for command in commands(headrace):
        text = headrace(command, "--help").stdout
        assert max(map(len, text.splitlines())) <= 80, command
        assert text.index("\nMain flags:\n") < text.index("\n  --"), command
    main = headrace("train", "--help").stdout.split("Main flags:\n")[1].split("\n\n")[0]
    assert {"--model", "--epochs", "--out", "--valid-fraction"} <= set(
        re.findall(r"--[\w-]+", main)
    )


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    # The keys within these two are the data's own names.
    inner = [each for key, each in value.items() if key not in ("formats", "predicted_as")]
    return set(value) | keys_in(inner)


@pytest.mark.parametrize(
    ("line", "described_in"),
    [
        ("profile PetImages --pipeline resize(4,4)", "profile"),
        ("inspect PetImages", "inspect"),
        ("inspect adult.data", "inspect"),
        ("devices", "devices"),
        ("train adult.data --valid adult.test --patience 1", "train evaluate profile"),
        ("train adult.data --valid adult.test --target c0 --loss mse", "train evaluate profile"),
    ],
)
def test_help_describes_every_key_of_the_json(headrace, folder, line, described_in):
    report = json.loads(headrace(*line.split(), "--json", cwd=folder).stdout)
    texts = [headrace(command, "--help").stdout for command in described_in.split()]
    described = "".join(text.split("\nJSON keys")[1].split("\nExamples:")[0] for text in texts)
    assert keys_in(report) - set(re.findall(r"\w+", described)) == set()


def test_the_librarys_names_work_in_flags_and_in_their_text(headrace, digits, tmp_path):
    short = (
        "--optimizer adamw(lr=0.01,eps=0.001) --lr-schedule cosine --clip-norm 0.01 --cache 1M "
        "--schedule zero-bubble --place 2=cpu:1 --out short"
    )
    whole = (
        "--optimizer adam_w(learning_rate=0.01,epsilon=0.001) --folder whole "
        "--max-gradient-norm 0.01 --cache-bytes 1M --schedule zero_bubble --placement 2=cpu:1 "
        "--learning-rate-schedule cosine_decay"
    )
    for flags in (short, whole):
        common = ("--model", "mlp(8)", "--epochs", 3, "--stages", "cpu:0,cpu:1")
        headrace("train", digits, *common, *flags.split(), cwd=tmp_path)
    models = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("short", "whole")]
    assert models[0] == models[1]

    # A run that began under one set of names goes on under the other, as the same run.
    resumed = headrace(
        "train", digits, *common, *whole.split(), "--out", "short", "--resume", cwd=tmp_path
    )
    assert "after 3 epochs" in resumed.stderr
    assert "warning: until now" not in resumed.stderr
