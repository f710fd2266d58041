"""Writes the reference's pages for Python, pipeline text and the command, as Markdown."""

import ast
import itertools
import json
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python/headrace"

# The page for the names that `headrace` takes from each of its private modules.
PYTHON_PAGES = {
    "Data sets": "datasets formats parts arrow schema inspect",
    "Tables": "tables",
    "Your own code": "custom queues",
    "Storage": "location remote storage fsspec",
    "Streams and loaders": "stream schemes loader batch arrays dtypes",
    "Pipelines": "pipeline branches",
    "Transformers": "transformers",
    "Profiles": "profile watch",
    "Runs": "run saved_run evaluation",
    "The trainer": "trainer checkpoint devices ranks",
    "Models and optimizers": "models optimizers",
    "Errors": "errors",
}
PYTHON_MODULES = ["headrace.layers", "headrace.torch", "headrace.fuel"]


def command_output(*arguments: str) -> str:
    return subprocess.check_output([ROOT / "build/bin/headrace", *arguments], encoding="utf-8")


def names_by_module() -> dict[str, list[str]]:
    """What `headrace` takes from each of its private modules."""
    return {
        statement.module.removeprefix("headrace._"): [each.name for each in statement.names]
        for statement in ast.parse((PACKAGE / "__init__.py").read_text(encoding="utf-8")).body
        if isinstance(statement, ast.ImportFrom) and statement.module
        if statement.module != "headrace"
    }


def python_pages() -> dict[str, str]:
    """Each page by its title. mkdocstrings fills in the lines that start with three colons."""
    names = names_by_module()
    pages = {}
    for title, modules in PYTHON_PAGES.items():
        # A transformer's members only repeat its arguments.
        ending = "\n    options: {members: false}\n\n" if title == "Transformers" else "\n\n"
        members = [name for module in modules.split() for name in names.pop(module)]
        entries = "".join(f"::: headrace.{name}{ending}" for name in members)
        pages[title] = f"# {title}\n\nThese names are in `headrace`.\n\n{entries}"
    if names:
        raise SystemExit(f"{__file__}: add {', '.join(names)} to PYTHON_PAGES")
    options = "    options: {heading_level: 1, show_submodules: true, show_root_full_path: true}\n"
    return pages | {module: f"::: {module}\n{options}" for module in PYTHON_MODULES}


def transformer_section(transformer: dict[str, Any]) -> str:
    lines = [f"## {transformer['name']}", "", transformer["summary"], ""]
    lines += [f"    {transformer['example']}", ""]
    lines += [transformer["details"].replace("](images/", "](../../docs/images/"), ""]
    if transformer["options"]:
        lines += ["| Option | Type | Default |", "|---|---|---|"]
    for option in transformer["options"]:
        default = option["default"]
        shown = "required" if default is None else default and f"`{default}`"
        lines.append(f"| `{option['name']}` | {option['type']} | {shown} |")
    name = transformer["class"]
    return "\n".join([*lines, "", f"In Python and C++ it is [`{name}`][headrace.{name}].", "", ""])


def pipeline_pages() -> dict[str, str]:
    transformers = json.loads(command_output("transformers", "--json"))["transformers"]
    return {
        group: f"# {group}\n\n" + "".join(map(transformer_section, members))
        for group, members in itertools.groupby(transformers, lambda each: str(each["group"]))
    }


def command_pages() -> dict[str, str]:
    listing = command_output("--help").split("\nCommands:\n")[1].split("\n\n")[0]
    pages = {}
    for words in [[], *([name] for name in re.findall(r"^  (\w+)", listing, re.MULTILINE))]:
        title = " ".join(["headrace", *words])
        pages[title] = f"# {title}\n\n```text\n{command_output(*words, '--help').strip()}\n```\n"
    return pages
