"""Fails if two of the C++ files given define a type of one name in one named namespace.

The linker would silently give both the same inline functions, their destructors included.

usage: python3 scripts/unique_types.py FILE...
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# clang-format indents nothing for a namespace, so these all start their lines.
OPENING = re.compile(r"(?:inline )?namespace ?([\w:]*) \{")
CLOSING = re.compile(r"\}  // namespace")
DEFINITION = re.compile(r"(?:class|struct|enum class|enum) (\w+)(?: final)?(?: : [^;]*)? \{")


def linked_types(source: str) -> Iterator[str]:
    namespaces: list[str] = []
    for line in source.splitlines():
        if opening := OPENING.match(line):
            namespaces.append(opening[1])
        elif CLOSING.match(line):
            namespaces.pop()
        elif (definition := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, definition[1]])


def main() -> int:
    places = defaultdict(list)
    for name in sys.argv[1:]:
        for type_name in set(linked_types(Path(name).read_text("utf-8"))):
            places[type_name].append(name)
    repeated = {type_name: files for type_name, files in places.items() if len(files) > 1}
    for type_name, files in repeated.items():
        print(f"{type_name} is defined in {' and '.join(files)}")
    return int(bool(repeated))


if __name__ == "__main__":
    sys.exit(main())
