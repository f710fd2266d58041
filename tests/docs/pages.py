"""The manual's pages, and the code in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Sample:
    page: Path
    line: int
    code: str


def samples(language, pages=PAGES):
    found = []
    for page in pages:
        text = page.read_text()
        for block in FENCED.finditer(text):
            if block[1] == language:
                found.append(Sample(page, text.count("\n", 0, block.start(2)) + 1, block[2]))
    return found


def prose(page):
    return FENCED.sub("", page.read_text())
