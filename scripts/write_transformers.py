"""Writes the Python package's transformer classes from the registry in C++, and exports them.

usage: PYTHONPATH=build/python build/python-env/bin/python scripts/write_transformers.py [--check]

With --check it changes nothing, and fails if a file is out of date.
"""

import argparse
import ast
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from headrace import _core

PACKAGE = Path(__file__).resolve().parents[1] / "python/headrace"

# These take what text cannot hold, such as a function, so only their docstrings are written.
BRANCHES = {"one_of", "sometimes", "views"}
# These have another signature in Python, and are written by hand.
BY_HAND = {"recipe", "rename"}
WIDTH = 96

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


class Description(NamedTuple):
    name: str
    class_name: str
    summary: str
    details: str
    example: str
    forms: list[list[Option]]

    @property
    def options(self) -> list[Option]:
        """Those of all its forms, once each, with those that go by position first."""
        distinct = {option.name: option for form in self.forms for option in form}
        return sorted(distinct.values(), key=lambda option: not option.is_positional)


def literal(choices: list[str]) -> str:
    return "Literal[" + ", ".join(f'"{choice}"' for choice in choices) + "]"


def annotation(option: Option) -> str:
    if option.type == "choice":
        return literal(option.choices)
    if option.type not in ANNOTATIONS:
        sys.exit(f"{option.name}: add '{option.type}' to ANNOTATIONS, or the class to BY_HAND")
    return ANNOTATIONS[option.type]


def as_python(text: str, classes: Mapping[str, str]) -> str:
    """Pipeline text as Python. A name is a word unless `classes` has its class."""

    def spell(node: ast.expr) -> str:
        match node:
            case ast.BinOp(left, operator, right):
                sign = "|" if isinstance(operator, ast.BitOr) else "/"
                return f"{spell(left)} {sign} {spell(right)}"
            case ast.Call(ast.Name(name), values, keywords):
                named = [f"{keyword.arg}={spell(keyword.value)}" for keyword in keywords]
                return f"{classes[name]}({', '.join([*map(spell, values), *named])})"
            case ast.List(items):
                return f"({', '.join(map(spell, items))}{',' if len(items) == 1 else ''})"
            case ast.Name("true" | "false" as flag):
                return flag.title()
            case ast.Name(name):
                return f"{classes[name]}()" if name in classes else f'"{name}"'
        return text[node.col_offset : node.end_col_offset]

    return spell(ast.parse(text, mode="eval").body)


def with_class_names(markdown: str, classes: Mapping[str, str]) -> str:
    """The Markdown, with the transformers that it mentions written as in Python."""

    def spell(code: re.Match[str]) -> str:
        if code["name"] not in classes:
            return code[0]
        return f"`{as_python(code['text'], classes) if code['rest'] else classes[code['name']]}`"

    return re.sub(r"`(?P<text>(?P<name>\w*)(?P<rest>[^`]*))`", spell, markdown)


def parameter(option: Option) -> str:
    if option.is_required:
        return f"{option.name}: {annotation(option)}"
    if not option.default_text:
        return f"{option.name}: {annotation(option)} | None = None"
    return f"{option.name}: {annotation(option)} = {as_python(option.default_text, {})}"


def doctest(expression: str) -> list[str]:
    line = f">>> pipeline = {expression}"
    if len(line) <= WIDTH:
        return [line]
    if " | " in expression and all(part.endswith(")") for part in expression.split(" | ")):
        first, *others = expression.split(" | ")
        return [
            ">>> pipeline = (",
            f"...     {first}",
            *(f"...     | {part}" for part in others),
            "... )",
        ]
    call, arguments = expression[:-1].split("(", 1)
    lines = textwrap.wrap(arguments, WIDTH - 8)
    return [f">>> pipeline = {call}(", *(f"...     {line}" for line in lines), "... )"]


def docstring(described: Description, classes: Mapping[str, str]) -> list[str]:
    details = with_class_names(described.details, classes)
    if len(described.forms) > 1:
        forms = [
            ", ".join(option.name for option in form if option.is_positional)
            for form in described.forms
        ]
        calls = " or ".join(f"`{described.class_name}({form})`" for form in forms)
        details = f"Call {calls}.\n\n{details}"
    lines = [f'"""{described.summary}', ""]
    for line in details.splitlines():
        margin = "  " if line.startswith("- ") else ""
        lines += textwrap.wrap(line, WIDTH, subsequent_indent=margin) or [""]
    exported = {name: f"hr.{class_name}" for name, class_name in classes.items()}
    lines += ["", *doctest(as_python(described.example, exported))]
    if documented := [option for option in described.options if option.doc]:
        lines += ["", "Args:"]
    for option in documented:
        text = f"{option.name}: {option.doc}"
        lines += textwrap.wrap(text, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return [*lines, '"""']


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


def class_source(described: Description, classes: Mapping[str, str]) -> str:
    if len(described.forms) == 1:
        decorator, members = "@dataclass(frozen=True)\n", fields(described.options)
    else:
        decorator, members = "", constructor(described.forms, described.options)
    body = "\n".join([*docstring(described, classes), "", f'_name = "{described.name}"', *members])
    heading = f"{decorator}class {described.class_name}(Transformer):"
    return f"{heading}\n{textwrap.indent(body, '    ')}\n"


def with_docstring(source: str, described: Description, classes: Mapping[str, str]) -> str:
    """The source, in which a class that is written by hand has its docstring from C++."""
    pattern = rf'class {described.class_name}\(Transformer\):\n(    """.*?""")'
    old = re.search(pattern, source, re.DOTALL)
    assert old is not None
    new = textwrap.indent("\n".join(docstring(described, classes)), "    ")
    return source[: old.start(1)] + new + source[old.end(1) :]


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
    registry = [
        Description(*each[:-1], [[Option(*option) for option in form] for form in each[-1]])
        for each in sorted(_core.describe_transformers())
    ]
    classes = {each.name: each.class_name for each in registry}
    written = [each for each in registry if each.name not in BRANCHES | BY_HAND]
    filters = next(option for each in written for option in each.options if option.type == "filter")
    parts = [OPENING.format(filters=literal(filters.choices))]
    parts += [class_source(each, classes) for each in written]

    branches = (PACKAGE / "_branches.py").read_text()
    for each in registry:
        if each.name in BRANCHES:
            branches = with_docstring(branches, each, classes)
    exports = [*(each.class_name for each in written), "Resample"]
    return {
        PACKAGE / "_transformers.py": "\n\n".join(parts),
        PACKAGE / "_branches.py": branches,
        PACKAGE / "__init__.py": with_exports((PACKAGE / "__init__.py").read_text(), exports),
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
