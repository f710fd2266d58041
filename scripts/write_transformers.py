"""Writes the Python package's transformer classes from the registry in C++, and exports them.

usage: PYTHONPATH=build/python build/python-env/bin/python scripts/write_transformers.py [--check]

With --check it changes nothing, and fails if a file is out of date.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from headrace import _core

PACKAGE = Path(__file__).resolve().parents[1] / "python/headrace"

# These take what text cannot hold, such as a function, so their classes are written by hand.
BY_HAND = {"one_of", "rename", "sometimes", "views"}

# For each `OptionType` in C++ but "choice", which becomes a Literal.
ANNOTATIONS = {
    "bounds": "Bounds",
    "box format": "BoxFormat",
    "count": "int",
    "dtype": "DTypeLike",
    "filter": "Resample",
    "flag": "bool",
    "kind": "SourceKind",
    "list of numbers": "Sequence[float]",
    "lists of numbers": "Sequence[Sequence[float]]",
    "lists of words": "Sequence[Sequence[str]]",
    "name": "str",
    "names": "Names",
    "number": "float",
    "number or bounds": "Bounds",
    "numbers": "float | Sequence[float]",
    "whole number": "int",
    "whole numbers": "int | Sequence[int]",
}

OPENING = '''\
"""The transformers. scripts/write_transformers.py writes this file from their tables in C++."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import DTypeLike

from headrace._handle import Names
from headrace._pipeline import Transformer
from headrace._schema import BoxFormat, SourceKind

Resample = {filters}
# A number is drawn from low to high. One number stands for both.
Bounds = tuple[float, float] | float
'''


class Option(NamedTuple):
    name: str
    type: str
    choices: list[str]
    is_required: bool
    is_positional: bool
    default_text: str
    doc: str


def literal(choices: list[str]) -> str:
    return "Literal[" + ", ".join(f'"{choice}"' for choice in choices) + "]"


def annotation(option: Option) -> str:
    if option.type == "choice":
        return literal(option.choices)
    if option.type not in ANNOTATIONS:
        sys.exit(f"{option.name}: add '{option.type}' to ANNOTATIONS, or the class to BY_HAND")
    return ANNOTATIONS[option.type]


def default(option: Option) -> str:
    """Its default as Python, where words are quoted and a list is a tuple."""
    if option.type == "flag":
        return option.default_text.title()
    spelling = {"[": "(", "]": ")", "/": " / "}
    source = re.sub(
        r'"(?:\\.|[^"\\])*"|\b([A-Za-z_]\w*)|[][/]',
        lambda token: f'"{token[1]}"' if token[1] else spelling.get(token[0], token[0]),
        option.default_text,
    )
    return re.sub(r"^\(([^,]+)\)$", r"(\1,)", source)


def parameter(option: Option) -> str:
    if option.is_required:
        return f"{option.name}: {annotation(option)}"
    if not option.default_text:
        return f"{option.name}: {annotation(option)} | None = None"
    return f"{option.name}: {annotation(option)} = {default(option)}"


def docstring(paragraphs: list[str], options: list[Option]) -> list[str]:
    first, *others = re.split(r"(?<=\.) ", paragraphs[0], maxsplit=1)
    lines = textwrap.wrap(f'"""{first}', 96)
    for paragraph in others + paragraphs[1:]:
        lines += ["", *textwrap.wrap(paragraph, 96)]
    if documented := [option for option in options if option.doc]:
        lines += ["", "Args:"]
    for option in documented:
        text = f"{option.name}: {option.doc}"
        lines += textwrap.wrap(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return [lines[0] + '"""'] if len(lines) == 1 and len(lines[0]) <= 93 else [*lines, '"""']


def fields(options: list[Option]) -> list[str]:
    positional = [parameter(option) for option in options if option.is_positional]
    keywords = [parameter(option) for option in options if not option.is_positional]
    return [*positional, "_: KW_ONLY", *keywords] if keywords else positional


def constructor(forms: list[list[Option]], options: list[Option]) -> list[str]:
    """For several forms. It passes on what it is given, and C++ tells the forms apart."""
    loose = [
        option._replace(is_required=False, default_text="") if option.is_positional else option
        for option in options
    ]
    values = dict.fromkeys(annotation(form[0]) for form in forms)
    return [
        "",
        "def __init__(",
        "    self,",
        f"    *values: {' | '.join(values)},",
        *(f"    {parameter(option)}," for option in loose),
        ") -> None:",
        "    options = {",
        *(f'        "{option.name}": {option.name},' for option in options),
        "    }",
        "    self._build(options, values)",
    ]


def class_source(name: str, class_name: str, summary: str, forms: list[list[Option]]) -> str:
    distinct = {option.name: option for form in forms for option in form}
    options = sorted(distinct.values(), key=lambda option: not option.is_positional)
    if len(forms) == 1:
        decorator, paragraphs, members = "@dataclass(frozen=True)\n", [summary], fields(options)
    else:
        names = [
            ", ".join(option.name for option in form if option.is_positional) for form in forms
        ]
        calls = " or ".join(f"`{class_name}({required})`" for required in names)
        decorator, paragraphs, members = (
            "",
            [summary, f"Call {calls}."],
            constructor(forms, options),
        )
    body = "\n".join([*docstring(paragraphs, options), "", f'_name = "{name}"', *members])
    return f"{decorator}class {class_name}(Transformer):\n{textwrap.indent(body, '    ')}\n"


def with_exports(source: str, names: list[str]) -> str:
    """The package's `__init__.py`, importing these names and with them in `__all__`."""
    imports = re.search(r"from headrace._transformers import \(\n(.*?)\)", source, re.DOTALL)
    exports = re.search(r"__all__ = \[\n(.*?)\]", source, re.DOTALL)
    assert imports is not None
    assert exports is not None
    others = set(re.findall(r"\w+", exports[1])) - set(re.findall(r"\w+", imports[1]))
    imported = "".join(f"    {name},\n" for name in sorted(names, key=str.lower))
    exported = "".join(f'    "{name}",\n' for name in sorted(others.union(names)))
    between = source[imports.end(1) : exports.start(1)]
    return source[: imports.start(1)] + imported + between + exported + source[exports.end(1) :]


def current_sources() -> dict[Path, str]:
    classes = {}
    filters: list[str] = []
    for name, class_name, summary, tuples in _core.describe_transformers():
        if name in BY_HAND:
            continue
        forms = [[Option(*option) for option in form] for form in tuples]
        classes[class_name] = class_source(name, class_name, summary, forms)
        filters = next((option.choices for option in forms[0] if option.type == "filter"), filters)
    opening = OPENING.format(filters=literal(filters))
    package = PACKAGE / "__init__.py"
    return {
        PACKAGE / "_transformers.py": "\n\n".join([opening, *classes.values()]),
        package: with_exports(package.read_text(), [*classes, "Resample"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_checks = parser.parse_args().check
    for path, source in current_sources().items():
        if path.read_text() == source:
            continue
        if only_checks:
            sys.exit(f"{path} is out of date; run scripts/write_transformers.py")
        path.write_text(source)


if __name__ == "__main__":
    main()
