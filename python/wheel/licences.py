"""Gives an unpacked wheel the licence of all that it bundles, or that is compiled into it.

usage: python licences.py WHEEL_FOLDER CONDA_ENVIRONMENT...

It fails for a bundled library whose licence it cannot find, or whose licence is only the GPL.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

# Headers and static libraries leave no file in the wheel by which to find them.
COMPILED_IN_FROM_CONDA = ["cli11", "eigen", "libboost-headers", "nlohmann_json", "xxhash"]

PREFACE = """\
Besides Headrace, this wheel holds the software below, whose code is unchanged. Each has its licence
in the folder of its name. conda-forge and Debian publish the source of their packages under these
names and versions. The libraries in headrace.libs are separate files, which you may replace.

This software is based in part on the work of the Independent JPEG Group.

"""


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    origin: str
    licences: tuple[Path, ...]


def from_conda(record: dict[str, Any]) -> Component:
    terms = record["license"]
    if "GPL" in terms and "LGPL" not in terms:
        sys.exit(f"{record['name']} is under {terms}, and may not be bundled")
    folder = Path(record["extracted_package_dir"], "info/licenses")
    version = f"{record['version']} {record['build']}"
    return Component(record["name"], version, "conda-forge", files_among(folder.rglob("*")))


def from_debian(name: str, package: str) -> Component:
    query = ["dpkg-query", "--show", "--showformat=${Version}", package]
    notice = Path("/usr/share/doc", package, "copyright")
    # Debian's notices refer to these for the whole text.
    texts = [Path("/usr/share/common-licenses/Apache-2.0")]
    return Component(name, subprocess.check_output(query, text=True), "Debian", (notice, *texts))


def nanobind() -> Component:
    files = [Path(file.locate()) for file in metadata.files("nanobind") or []]
    licences = tuple(file for file in files if ".dist-info/licenses/" in str(file))
    return Component("nanobind", metadata.version("nanobind"), "PyPI", licences)


def gcc_runtime(environment: Path, record: dict[str, Any]) -> Component:
    licences = files_among((environment / "share/licenses/libstdc++").iterdir())
    return Component("libstdc++", record["version"], "conda-forge", licences)


def cuda() -> Component:
    """The static runtime and CUB. NVIDIA's installers and its wheels keep the licence elsewhere."""
    toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
    banner = subprocess.check_output(["nvcc", "--version"], text=True)
    places = [toolkit / "EULA.txt", *toolkit.glob("**/nvidia_cuda_runtime*.dist-info/licenses/*")]
    return Component("cuda", re.findall(r"V([\d.]+)", banner)[0], "NVIDIA", files_among(places))


def files_among(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(path for path in sorted(paths) if path.is_file())


def owner_of(bundled: Path, records: list[dict[str, Any]]) -> Component:
    # auditwheel has added a hash to the name.
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", bundled.name)
    if name.startswith("libhwy."):
        return from_debian("highway", "libhwy-dev")
    for record in records:
        if f"lib/{name}" in record["files"]:
            return from_conda(record)
    sys.exit(f"no package has {name}, so its licence is unknown")


def main() -> None:
    wheel, *environments = map(Path, sys.argv[1:])
    files = [file for each in environments for file in each.glob("conda-meta/*.json")]
    records = [json.loads(file.read_text()) for file in files]
    named = {record["name"]: record for record in records}
    components = {
        *(owner_of(library, records) for library in wheel.glob("headrace.libs/lib*")),
        *(from_conda(named[name]) for name in COMPILED_IN_FROM_CONDA),
        from_debian("opencv", "libopencv-core-dev"),
        gcc_runtime(environments[0], named["libstdcxx-devel_linux-64"]),
        nanobind(),
        cuda(),
    }

    (information,) = wheel.glob("*.dist-info")
    folder = information / "licenses/third-party"
    lines = []
    for component in sorted(components, key=lambda each: each.name):
        if not component.licences:
            sys.exit(f"found no licence for {component.name}")
        (folder / component.name).mkdir(parents=True)
        for file in component.licences:
            shutil.copyfile(file, folder / component.name / file.name)
        lines.append(f"{component.name} {component.version}, from {component.origin}\n")
    (folder / "README.txt").write_text(PREFACE + "".join(lines))


if __name__ == "__main__":
    main()
