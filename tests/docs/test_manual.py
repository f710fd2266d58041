import os
import re
import subprocess

import pytest
from pages import PAGES, ROOT, prose, samples

INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def test_the_cpp_samples_compile():
    found = samples("cpp")
    assert found
    lines = ['#include "tests/docs/surroundings.h"']
    lines += [line for sample in found for line in INCLUDE.findall(sample.code)]
    for number, sample in enumerate(found):
        lines += [f"void sample_{number}() {{", f'#line {sample.line} "{sample.page}"']
        lines += [INCLUDE.sub("", sample.code), "}"]
    folders = [ROOT, ROOT / "include", "/usr/include/eigen3", "/usr/include/opencv4"]
    command = [os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-xc++", "-"]
    command += [f"-I{folder}" for folder in folders]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
