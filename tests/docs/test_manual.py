import os
import re
import subprocess
from pathlib import Path

import pytest
import running
from pages import PAGES, ROOT, prose, samples

INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
FLAG = re.compile(r"(?<![^\s,])--[a-z][a-z\d-]*")
BIN = Path(os.environ.get("HEADRACE_BIN", ROOT / "build/bin"))


def test_the_cpp_samples_compile():
    found = samples("cpp")
    assert found
    lines = ['#include "tests/docs/surroundings.h"']
    lines += [line for sample in found for line in INCLUDE.findall(sample.code)]
    for number, sample in enumerate(found):
        is_program = "int main(" in sample.code
        opening = f"namespace sample_{number} {{" if is_program else f"void sample_{number}() {{"
        lines += [opening, f'#line {sample.line} "{sample.page}"']
        lines += [INCLUDE.sub("", sample.code), "}"]
    folders = [ROOT, ROOT / "include", "/usr/include/eigen3", "/usr/include/opencv4"]
    command = [os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-xc++", "-"]
    command += [f"-I{folder}" for folder in folders]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_even_the_commands_that_cannot_run_here_use_only_flags_that_exist():
    found = samples("command")
    assert found
    for sample in found:
        call = re.search(r"(?:headrace|scripts/run) ([a-z]+)(.*)", sample.code, re.DOTALL)
        shown = subprocess.check_output([BIN / "headrace", call[1], "--help"], text=True)
        assert set(FLAG.findall(call[2])) <= set(FLAG.findall(shown)), sample


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize(
    ("shown", "printed", "from_stand_ins", "fits"),
    [
        ("float32 (3, 224)", "float32  (3, 224)\n", False, True),
        ("float32 (3, 224)", "float32 (3, 32)", False, False),
        ("took 1.5 s", "took 20 ms", False, True),
        ("cat 0.91", "dog 0.5", True, True),
        ("cat 0.91", "[cat] 0.91", True, False),
        ("float32 (128, 3)", "float16 (20, 3)", True, False),
        ("first\n...\nlast", "first\nsecond\nthird\nlast", False, True),
        ("first", "first\nsecond", False, False),
        ("verdict     Decoding.\n            Pack it.", "verdict     Reads.", False, True),
        ("verdict     Decoding.", "", False, False),
    ],
)
def test_output_may_differ_only_by_the_data_or_the_clock(shown, printed, from_stand_ins, fits):
    assert running.matches(shown, printed, from_stand_ins) == fits


@pytest.mark.parametrize(
    ("code", "refused"),
    [
        ('open("s3://photos/train.hrp")  # or "gs://photos"', False),
        ('RemoteStorage(endpoint="http://store.invalid")', False),
        ('open("s3://photos/a", storage=RemoteStorage(endpoint="http://store.invalid"))', True),
        ('open("s3://other/train.hrp")', True),
        ('open("https://store.invalid/train.hrp")', True),
    ],
)
def test_a_sample_may_open_only_the_tests_own_server(code, refused):
    assert running.may_reach_another_host(code) == refused


def test_the_index_of_the_examples_lists_each():
    listed = set(re.findall(r"\]\((\w+\.\w+)\)", (ROOT / "examples/README.md").read_text()))
    assert listed == {path.name for path in ROOT.glob("examples/[a-z]*.*")}
