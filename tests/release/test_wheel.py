import os
import re
import zipfile
from pathlib import Path

import pytest
from environments import (
    CACHE,
    CHECKOUT,
    HERE,
    bare_environment,
    conda_environment,
    follow_the_tutorial,
    released,
    run,
)

PYTHONS = re.findall(r"Python :: (3\.\d+)", (CHECKOUT / "pyproject.toml").read_text())
OLDEST, NEWEST = PYTHONS[0], PYTHONS[-1]
BUNDLED = {
    *["Lerc", "deflate", "fmt", "gif", "hdf5", "hwy", "jpeg", "lzma", "nettle", "png16"],
    *["sharpyuv", "tbb", "tiff", "uchardet", "utf8proc", "webp", "webpdemux", "zstd"],
}
PYPIS_LIMIT = 100e6


@pytest.fixture(scope="module")
def wheel():
    return released("headrace-*-cp310-abi3-manylinux_2_28_x86_64.whl")


@pytest.fixture(scope="module")
def pythons(wheel, tmp_path_factory):
    """The oldest and the newest, each in a bare environment with the wheel."""
    found = {}
    for version in [OLDEST, NEWEST]:
        base = conda_environment(f"python-{version}", f"python={version}", "bash")
        folder = tmp_path_factory.mktemp("bare")
        found[version] = bare_environment(folder, wheel, python=base / "bin/python")
    return found


@pytest.fixture(scope="module")
def old_system(tmp_path_factory):
    """The words that start a program on Red Hat 8's glibc, without the system's libraries."""
    scratch = tmp_path_factory.getbasetemp()
    words = ["bwrap", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    sysroot = CACHE / "tools/x86_64-conda-linux-gnu/sysroot"
    for folder in ["lib64", "usr/lib64/gconv"]:
        words += ["--ro-bind", sysroot / folder, f"/{folder}"]
    words += ["--symlink", CACHE / f"python-{OLDEST}/bin/bash", "/bin/sh"]
    for folder in [CACHE, CHECKOUT, os.environ.get("HEADRACE_TEST_DATA") or CHECKOUT]:
        words += ["--ro-bind", folder, folder]
    # Preloading keeps conda's Python from bringing its own, newer runtime.
    runtime = f"{CACHE}/oldest/lib/libgcc_s.so.1:{CACHE}/oldest/lib/libstdc++.so.6"
    words += [
        "--setenv",
        "LD_PRELOAD",
        runtime,
        "--setenv",
        "LD_LIBRARY_PATH",
        CACHE / "oldest/lib",
    ]
    return [*words, "--bind", scratch, scratch]


def test_auditwheel_finds_it_to_be_manylinux_2_28(wheel):
    report = " ".join(run(CACHE / "tools/bin/auditwheel", "show", wheel).split())
    (glibc,) = re.findall(r'consistent with the following platform tag: "manylinux_2_(\d+)', report)
    assert int(glibc) <= 28
    assert wheel.stat().st_size < PYPIS_LIMIT


def test_it_bundles_only_these_libraries_and_has_their_licences(wheel):
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    assert set(re.findall(r"^headrace\.libs/lib(\w+)-", names, re.MULTILINE)) == BUNDLED
    licensed = set(re.findall(r"/licenses/third-party/(.+)/.", names))
    assert licensed >= {"cuda", "eigen", "hdf5", "highway", "nanobind", "nettle", "opencv", "tbb"}


def test_no_binary_looks_for_libraries_where_it_was_built(wheel):
    # This also sees the program and the module that are embedded as data.
    with zipfile.ZipFile(wheel) as archive:
        binaries = [name for name in archive.namelist() if re.search(r"_core.*so$|_native/.", name)]
        assert len(binaries) == 2
        for name in binaries:
            assert bytes(CACHE) not in archive.read(name), name


def test_it_has_kernels_for_each_generation_of_gpus(wheel):
    extension = zipfile.ZipFile(wheel).read("headrace/_core.abi3.so")
    assert set(map(int, re.findall(rb"-arch sm_(\d+)", extension))) == {75, 80, 90, 100, 120}


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_it_runs_the_tutorial_and_gives_the_same_bytes(pythons, version, expect_the_same_bytes):
    follow_the_tutorial(pythons[version])
    libraries = expect_the_same_bytes(pythons[version])
    own = [Path(each).name for each in libraries if "/headrace.libs/" in each]
    assert {re.split("-", name)[0][3:] for name in own if name.startswith("lib")} == BUNDLED


def test_it_does_so_on_the_oldest_system_too(pythons, old_system, expect_the_same_bytes):
    follow_the_tutorial(*old_system, pythons[OLDEST])
    libraries = expect_the_same_bytes(*old_system, pythons[OLDEST])
    runtime = {Path(each).name for each in libraries if re.search(r"/lib(c[-.]|stdc)", each)}
    assert runtime == {"libc-2.28.so", "libstdc++.so.6.0.25"}
    assert any(each.startswith(f"{CACHE}/oldest/lib/libcurl") for each in libraries)


def test_heic_is_read_with_the_systems_libheif_or_says_what_to_install(pythons, old_system, data):
    Path("phone").mkdir()
    run("heif-enc", "-o", "phone/cat.0.heic", data / "pets/cat.0.jpg")
    read = [
        pythons[OLDEST],
        "-c",
        "import headrace; print(headrace.open('phone')[0]['features'].shape)",
    ]
    assert "(3, 130, 160)" in run(*read)
    assert "needs libheif.so.1, which the Debian package" in run(*old_system, *read, status=1)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("others", ["torch cv2 h5py pyarrow", "tensorflow h5py"])
def test_it_shares_a_process_with_other_packages(wheel, data, expected, others, is_first):
    peer = "torch" if "torch" in others else "tf"
    base = Path(run(CHECKOUT / "bench/peers/install", peer).split(f"{peer}: ")[-1].strip())
    python = base / "bin/python"
    # TensorFlow's h5py is conda-forge's, and the other is PyPI's.
    packages = [wheel, "nanobind-backend", *(["h5py"] if peer == "torch" else [])]
    run(python, "-m", "pip", "install", "--no-deps", "--target", "added", *packages)
    order = ["headrace", *others.split()] if is_first else [*others.split(), "headrace"]
    added = os.environ | {"PYTHONPATH": str(Path("added").resolve())}
    output = run(python, "-B", HERE / "neighbours.py", data, *order, env=added)
    assert expected in output
    assert "/added/headrace/" in output
