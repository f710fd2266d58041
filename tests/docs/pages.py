"""The manual's pages, and the samples in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"\s*^```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# An indented line that calls Headrace's command, perhaps through a launcher such as mpirun.
COMMAND = re.compile(r"^    (.*?(?:headrace|scripts/run) [a-z]+\b(?:.*\\\n)*.*)", re.MULTILINE)


@dataclass(frozen=True)
class Sample:
    page: Path
    line: int
    language: str
    code: str
    output: str | None  # The text block that follows it directly, if one does.


def samples_of(page):
    """The page's fenced blocks, and its commands, whose language is "command", in order."""
    text = page.read_text(encoding="utf-8")

    def sample(match, language, group):
        line = text.count("\n", 0, match.start(group)) + 1
        output = OUTPUT.match(text, match.end())
        return Sample(page, line, language, match[group], output and output[1])

    blocks = list(FENCED.finditer(text))
    found = [sample(block, block[1], 2) for block in blocks]
    for command in COMMAND.finditer(text):
        if not any(block.start() < command.start() < block.end() for block in blocks):
            found.append(sample(command, "command", 1))
    return sorted(found, key=lambda each: each.line)


def samples(language, pages=PAGES):
    return [each for page in pages for each in samples_of(page) if each.language == language]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))
