"""Runs clang-tidy on the C++ files given, with the flags in build/compile_commands.json.

Nearly all of clang-tidy's time goes on system headers, so the files of one folder are first checked
as one. Only the files with a finding are checked again by themselves, and that decides.

usage: python3 scripts/tidy.py FILE...
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = ("clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}")
# Warnings are the build's job, and the name of nanobind's package would be taken for a subtraction.
LEFT_OUT = ("-W", "-DNB_BACKEND_PYPI=")


@dataclass(frozen=True)
class Compilation:
    directory: str
    flags: tuple[str, ...]


def sources_of(compiled: Path) -> list[Path]:
    """CMake compiles a folder through one generated file that includes the real ones."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text("utf-8"))]


def read_compilations() -> dict[Path, Compilation]:
    compilations = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        # The compiler comes first, and "-o OBJECT -c SOURCE" last.
        flags = tuple(
            word for word in words[1 : words.index("-o")] if not word.startswith(LEFT_OUT)
        )
        for source in sources_of(Path(entry["file"])):
            compilations[source.resolve()] = Compilation(entry["directory"], flags)
    return compilations


def findings(source: Path, folder: Path, compilation: Compilation) -> str:
    command = [*TIDY, str(source), "--", *compilation.flags, "-iquote", str(folder)]
    result = subprocess.run(command, cwd=compilation.directory, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout or f"{source}: clang-tidy exited with {result.returncode}\n{result.stderr}"


def suspects(report: str, joined: str, sources: list[Path]) -> list[Path]:
    """The files that a report on all of them points at; all, if it points anywhere else too."""
    ends = list(accumulate(source.read_text("utf-8").count("\n") + 1 for source in sources))
    places = re.findall(r"^(.*?):(\d+):\d+: error: ", report, re.MULTILINE)
    if not places or "clang-diagnostic" in report or any(path != joined for path, _ in places):
        return sources
    return sorted({sources[bisect_left(ends, int(line))] for _, line in places})


def check(sources: list[Path], compilation: Compilation) -> str:
    folder = sources[0].parent
    if len(sources) > 1:
        # Pasted and not included, because some checks look only at the main file.
        with tempfile.NamedTemporaryFile("w", suffix=".cpp", encoding="utf-8") as joined:
            joined.writelines(source.read_text("utf-8") + "\n" for source in sources)
            joined.flush()
            report = findings(Path(joined.name), folder, compilation)
            sources = suspects(report, joined.name, sources) if report else []
    return "".join(findings(source, folder, compilation) for source in sources)


def main() -> int:
    compilations = read_compilations()
    groups: dict[tuple[Path, Compilation], list[Path]] = defaultdict(list)
    for source in (Path(name).resolve() for name in sys.argv[1:]):
        if source not in compilations and "cuda" in source.parts and not shutil.which("nvcc"):
            print(f"{source}: not checked, for want of the CUDA toolkit")
            continue
        if source not in compilations:
            sys.exit(f"{source}: it is in no CMake target")
        # Highway includes such a file again for each instruction set.
        alone = "HWY_TARGET_INCLUDE" in source.read_text("utf-8")
        groups[source if alone else source.parent, compilations[source]].append(source)

    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for report in pool.map(check, groups.values(), [flags for _, flags in groups]):
            print(report, end="", flush=True)
            failed |= bool(report)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
