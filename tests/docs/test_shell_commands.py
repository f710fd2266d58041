"""Runs the manual's `headrace` commands, a page's in order, on small data under the same names."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pages import PAGES, ROOT, prose

sys.path += [str(ROOT / "tests/cli"), str(ROOT / "tests/python")]
from fuel_files import write_dogs_vs_cats
from pictures import picture, write_idx

BIN = Path(os.environ.get("HEADRACE_BIN", ROOT / "build/bin"))
COMMAND = re.compile(r"^    (.*?)(?:headrace|scripts/run) ([a-z]+) ((?:.*\\\n)*.*)", re.MULTILINE)
FLAG = re.compile(r"(?<!\S)--[a-z-]+|(?<=,)--[a-z-]+")


def runnable(page):
    """Those that need no launcher, GPU, server or mount, and are more than a synopsis."""
    return [
        f"headrace {command} {arguments}".replace("/usr/share/datasets/fashion-mnist", "DATA")
        for launcher, command, arguments in COMMAND.findall(prose(page))
        if not launcher and not any(sign in arguments for sign in ["cuda:", "://", "/mnt/", "[--"])
    ]


def write_photographs(folder):
    for name in ["dogs-vs-cats/train", "dogs-vs-cats/test1", "PetImages/Cat", "PetImages/Dog"]:
        (folder / name).mkdir(parents=True)
    for number in range(10):
        image, kind = picture(40 + number, 50), ["Cat", "Dog"][number % 2]
        image.save(folder / f"dogs-vs-cats/train/{kind.lower()}.{number}.jpg")
        image.save(folder / f"dogs-vs-cats/test1/{number + 1}.jpg")
        image.save(folder / f"PetImages/{kind}/{number}.jpg")
    shutil.make_archive(folder / "train", "zip", folder / "dogs-vs-cats", "train")
    for number, kind in enumerate(["Cat", "Dog"]):
        shutil.make_archive(folder / f"shards/train-{number}", "tar", folder / "PetImages" / kind)
    write_dogs_vs_cats(folder / "dogs_vs_cats.hdf5", 10)


def write_tables(folder):
    people = [f"{20 + row}, {['Private', 'State-gov'][row % 3 % 2]}" for row in range(40)]
    rows = [f"{person}, {['<=50K', '>50K'][row % 2]}" for row, person in enumerate(people)]
    (folder / "adult.data").write_text("\n".join(rows))
    (folder / "adult.test").write_text("\n".join(rows[:10]))
    (folder / "new.csv").write_text("\n".join(people[:5]))
    houses = [f"{100.5 + row},{row % 7},{['town', 'field'][row % 2]}" for row in range(40)]
    (folder / "houses.csv").write_text("\n".join(["price,rooms,place", *houses]))


def write_digits(folder):
    folder.mkdir()
    labels = np.arange(20, dtype=np.uint8) % 2
    for prefix in ["train", "t10k"]:
        write_idx(folder / f"{prefix}-images-idx3-ubyte", labels.repeat(16).reshape(20, 4, 4))
        write_idx(folder / f"{prefix}-labels-idx1-ubyte", labels)


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_succeed(page, tmp_path):
    write_photographs(tmp_path)
    write_tables(tmp_path)
    write_digits(tmp_path / "DATA")
    settings = {"PATH": f"{BIN}:{os.environ['PATH']}", "FUEL_DATA_PATH": str(tmp_path)}
    for line in runnable(page):
        result = subprocess.run(
            line, shell=True, cwd=tmp_path, env=os.environ | settings, capture_output=True
        )
        assert result.returncode == 0, (line, result.stderr)


def test_every_command_uses_only_flags_that_exist():
    commands = [match for page in PAGES for match in COMMAND.findall(prose(page))]
    assert any(map(runnable, PAGES))
    for _, command, arguments in commands:
        shown = subprocess.check_output([BIN / "headrace", command, "--help"], text=True)
        assert set(FLAG.findall(arguments)) <= set(FLAG.findall(shown)), (command, arguments)
