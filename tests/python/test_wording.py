"""Errors and advice name Python's arguments, and sizes may be text."""

import re

import headrace as hr
import numpy as np
import pytest
from headrace._wording import ARGUMENTS, in_python, renamed
from support import CHECKOUT, numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Allow `--memory-budget 12M`.", 'Allow `memory_budget="12M"`.'),
        ("`--cache 1G`, or `--workers 8`", '`cache_bytes="1G"`, or `workers=8`'),
        ("(--disk-cache-folder)", "(DiskCacheOptions(bytes, folder))"),
        ("(--header yes or --header no)", "(has_header=True or has_header=False)"),
        ("(--day-first yes or no)", "(day_first=True or False)"),
        ("give --task none for no labels", 'give task="none" for no labels'),
        ("--task needs a number", "task= needs a number"),
        ("--format: unknown", "format: unknown"),
        ("pass --missing=NA, which", "pass missing=NA, which"),
        ("YOLO's; give --task none for 'x'", "YOLO's; give task=\"none\" for 'x'"),
        ("s3://a/b: name one with --split.", "s3://a/b: name one with split=."),
    ],
)
def test_flags_become_arguments(text, expected):
    assert in_python(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "runs/a --cache 1G/b.jpg: it is damaged",
        "s3://bucket/a --split b: it is missing",
        "the label 'a --task none' is odd",
        "a--cache and --cache-size and --target.jpg",
        "example 3: start me with --root (raised at mine.py:4)",
        "make the archive with --dereference",
        "unknown transformer\n  flatten --task none\n  ^",
    ],
)
def test_the_users_text_and_other_programs_flags_stay(text):
    assert in_python(text) == text


def test_every_flag_that_the_library_names_has_a_spelling():
    folders = ["src", "datasets", "transformers", "tools"]
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.[ch]*")]
    literals = [text for file in files for text in re.findall(r'"[^"\n]*"', file.read_text())]
    flags = {flag for text in literals for flag in re.findall(r"(?<=[ (`\"])--[a-z-]{3,}", text)}
    known = {name.split()[-1] for name in ARGUMENTS}
    assert flags - known == {"--dereference", "--sparse", "--profile"}  # tar's and aws's


def test_an_error_names_the_keyword_that_open_takes(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(3), y=[0, 1, 1])
    with pytest.raises(hr.UsageError, match=r"a.npz: target: unknown array"):
        hr.open(tmp_path / "a.npz", target="age")


def test_a_bad_example_names_the_argument_that_skips_it(tmp_path):
    (tmp_path / "cat.0.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(hr.DataError, match='on_error="skip"'):
        list(hr.Loader(hr.DataStream(hr.open(tmp_path), hr.SequentialScheme())))


def test_a_front_may_rename_arguments():
    class Front(hr.Loader):
        _argument_names = {"workers": "num_workers", "memory_budget": "room"}  # noqa: RUF012

    with pytest.raises(hr.UsageError, match=r"^num_workers: expected at least 0"):
        Front(numbers(4), workers=-1)
    with pytest.raises(hr.UsageError, match=r"raise the budget \(room=\)"):
        Front(numbers(4), memory_budget=1)
    advice = renamed("Use `workers=8`, or give 'a workers=2' less", Front._argument_names)
    assert advice == "Use `num_workers=8`, or give 'a workers=2' less"


def test_a_size_may_be_text(pets, tmp_path):
    profile = hr.Loader(numbers(4), memory_budget="1.5M", cache_bytes="2GiB").profile()
    assert (profile.memory_budget, profile.cache.capacity) == (3 * hr.MiB // 2, 2 * hr.GiB)
    data = hr.open(pets, disk_cache=hr.DiskCacheOptions("64M", tmp_path / "cache"))
    assert hr.inspect(data, memory_budget="64M").examples == 12
    assert hr.pack(data, tmp_path / "pets.hrp", memory_budget="64m").examples == 12
    (tmp_path / "a.csv").write_text("x,label\n1,a\n2,b\n")
    assert len(hr.open(tmp_path / "a.csv", table=hr.TableOptions(memory_limit="1K"))) == 2


def test_the_disk_caches_size_alone_may_be_text(pets):
    with pytest.raises(hr.UsageError, match=r"disk cache: .*1\.0 KiB"):
        hr.open(pets, disk_cache="1K")
    with pytest.raises(hr.UsageError, match="disk_cache: expected a size such as 64M"):
        hr.open(pets, disk_cache="~/cache")


@pytest.mark.parametrize("size", ["", "M", "64X", "-1M", "1.2.3", "64 M", "9999999T"])
def test_text_that_is_no_size_is_refused_by_the_arguments_name(size):
    with pytest.raises(hr.UsageError, match="cache_bytes: expected a size such as 64M or 2G"):
        hr.Loader(numbers(4), cache_bytes=size)


def test_a_size_is_no_fraction():
    with pytest.raises(TypeError, match="memory_budget: expected a whole number of bytes"):
        hr.Loader(numbers(4), memory_budget=1.5)
