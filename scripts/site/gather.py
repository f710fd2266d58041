"""Gathers the site's pages in build/site-source, and writes its navigation for MkDocs.

The pages keep their places in the project, so that their links hold. The navigation is the README's
table of pages.
"""

import json
import re
import shutil
from pathlib import Path

import generated
from generated import ROOT

SOURCE = ROOT / "build/site-source"
PAGES = SOURCE / "pages"
LINK = re.compile(r"\[([^\]]*)\]\(([^):#\s]+)(#[^)\s]*)?\)")
CODE_SPAN = re.compile(r"`[^`\n]*`")
DOCTEST = re.compile(r'^( *)>>> .*\n(?:\1(?!""").+\n)*', re.MULTILINE)
LANGUAGES = {".cpp": "cpp", ".h": "cpp", ".json": "json", ".py": "python"}

# A title, with either a page's path or further entries.
Entry = dict[str, "str | list[Entry]"]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def as_page(path: Path) -> str:
    """A page that shows a file of the project, or lists a folder."""
    title = f"# {path.relative_to(ROOT)}\n\n"
    if path.is_dir():
        return title + "".join(f"- `{child.name}`\n" for child in sorted(path.iterdir()))
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".ipynb":
        return f"{title}````{LANGUAGES.get(path.suffix, 'text')}\n{text}\n````\n"
    forms = {"markdown": "{}\n\n", "code": "```python\n{}\n```\n\n"}
    cells = json.loads(text)["cells"]
    return "".join(forms[cell["cell_type"]].format("".join(cell["source"])) for cell in cells)


def gather(page: Path) -> None:
    """Copies a page, and all that it links to. A link to nothing stays, for MkDocs to report."""
    copy = PAGES / page.relative_to(ROOT)
    if copy.exists():
        return
    write(copy, "")

    def follow(link: re.Match[str]) -> str:
        target = (page.parent / link[2]).resolve()
        if not target.exists() or target.is_relative_to(ROOT / "docs/images"):
            return link[0]
        if target.suffix == ".md":
            gather(target)
            return link[0]
        write(PAGES / f"{target.relative_to(ROOT)}.md", as_page(target))
        return f"[{link[1]}]({link[2].rstrip('/')}.md)"

    lines = LINK.sub(follow, page.read_text(encoding="utf-8")).splitlines(keepends=True)
    write(copy, "".join(map(without_escaped_bars, lines)))


def without_escaped_bars(line: str) -> str:
    """In a table, GitHub needs a backslash before a bar in code, and MkDocs would show it."""
    if not line.startswith("|"):
        return line
    return CODE_SPAN.sub(lambda code: code[0].replace("\\|", "|"), line)


def gather_package() -> None:
    """Copies the Python package for mkdocstrings, with its examples marked as code."""
    for module in ROOT.glob("python/headrace/**/*.py"):
        fenced = DOCTEST.sub(r"\1```pycon\n\g<0>\1```\n", module.read_text(encoding="utf-8"))
        write(SOURCE / module.relative_to(ROOT), fenced)


def write_section(folder: str, pages: dict[str, str]) -> list[Entry]:
    entries: list[Entry] = []
    for title, text in pages.items():
        name = re.sub(r"\W+", "-", title.lower())
        path = f"reference/{folder}/{name}.md"
        write(PAGES / path, text)
        entries.append({title: path})
    return entries


def write_reference() -> list[Entry]:
    return [
        {"Python": write_section("python", generated.python_pages())},
        {"Pipeline text": write_section("pipeline", generated.pipeline_pages())},
        {"The command": write_section("command", generated.command_pages())},
        {"C++": "reference/cpp/index.html"},
    ]


def navigation() -> list[Entry]:
    table = (ROOT / "README.md").read_text(encoding="utf-8").partition("\n## Manual\n")[2]
    parts: dict[str, list[Entry]] = {
        part: [{title: path} for title, path, _ in LINK.findall(links)]
        for part, links in re.findall(r"^\| (.+?) \| (\[.*) \|$", table, re.MULTILINE)
    }
    parts["Reference"][1:1] = write_reference()
    menu: list[Entry] = [{part: entries} for part, entries in parts.items()]
    return [{"Overview": "README.md"}, *menu]


def main() -> None:
    here = Path(__file__).parent
    shutil.copytree(here / "assets", PAGES / "assets")
    shutil.copytree(ROOT / "docs/images", PAGES / "docs/images")
    gather(ROOT / "README.md")
    gather_package()
    settings = (here / "mkdocs.yml").read_text(encoding="utf-8")
    write(SOURCE / "mkdocs.yml", f"{settings}\nnav: {json.dumps(navigation())}\n")


if __name__ == "__main__":
    main()
