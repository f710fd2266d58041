"""These compile only the host's own code, so that the library is not compiled a second time."""

import json
import re
import shutil

import pytest
from projects import BUILD, CHECKOUT, configure, copy_project, run

ONLY_FOR_ITS_TOOLS = ["CLI11", "GTest", "benchmark", "CUDAToolkit", "Eigen3", "MPI"]


def commit_a_copy(folder):
    """A repository of the files as they are now, committed or not."""
    ignore = shutil.ignore_patterns(".*", "build", "docs", "tests")
    shutil.copytree(CHECKOUT, folder, ignore=ignore)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Copy")
    return folder.as_uri()


@pytest.fixture(scope="module", params=["add_subdirectory", "FetchContent"])
def host(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    origin = {"CHECKOUT": CHECKOUT}
    if request.param == "FetchContent":
        origin = {"url": commit_a_copy(folder / "repository"), "commit": "main"}
    configure(
        copy_project("host", folder),
        folder / "build",
        without=ONLY_FOR_ITS_TOOLS,
        CMAKE_EXPORT_COMPILE_COMMANDS="ON",
        **origin,
    )
    return folder / "build"


def compiled_targets(build, target):
    commands = run("ninja", "-C", build, "-t", "commands", target)
    return set(re.findall(r"CMakeFiles/(\w+)\.dir", commands))


def test_a_host_compiles_only_what_it_links(host):
    embedded = {"headrace_hdf5", "headrace_opencv"}
    assert compiled_targets(host, "all") == {"app", "headrace_data", *embedded}
    assert compiled_targets(host, "train_mlp") >= {"headrace_data", "headrace_train"}


def test_a_hosts_program_links_and_learns(host, shades):
    commands = run("ninja", "-C", host, "-t", "commands", "app").splitlines()
    compile_it, link_it = (line for line in commands if "/app.dir/" in line)
    (library,) = re.findall(r"\S+/libheadrace_data\.a", link_it)
    (host / library).symlink_to(BUILD / "src/libheadrace_data.a")
    run("sh", "-c", f"{compile_it} && {link_it}", cwd=host)
    assert "epoch 3: 8 of 8 right" in run(host / "app", shades)


def test_a_host_keeps_its_settings_and_still_gets_an_optimised_library(host, tmp_path):
    entries = json.loads((host / "compile_commands.json").read_text())
    own = [entry["command"] for entry in entries if "/source/" in entry["file"]]
    library = [entry["command"] for entry in entries if "headrace_data.dir" in entry["command"]]
    assert len(own) == 2
    assert not any(re.search(r" -[OWfD]", command) for command in own)
    assert library
    assert all(" -O3 " in command for command in library)

    cache = (host / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert not re.search(r"^(CPACK_|HDF5_|CMAKE_INSTALL_LIBDIR)", cache, re.MULTILINE)
    run("cmake", "--install", host, "--prefix", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_source_build_names_every_missing_debian_package(tmp_path):
    output = configure(CHECKOUT, tmp_path, without=["JPEG", "nlohmann_json", "CLI11"], status=1)
    assert "apt-get install libjpeg-dev nlohmann-json3-dev libcli11-dev\n" in output


def test_a_source_build_names_every_library_that_is_too_old(tmp_path):
    (tmp_path / "hwy-config.cmake").touch()
    (tmp_path / "hwy-config-version.cmake").write_text("set(PACKAGE_VERSION 0.16.0)")
    parts = {"MAJOR": 0, "MINOR": 7, "RELEASE": 3}
    lines = [f"#define XXH_VERSION_{part}    {number}\n" for part, number in parts.items()]
    (tmp_path / "xxhash.h").write_text("".join(lines))
    old = {"hwy_DIR": tmp_path, "HEADRACE_XXHASH_INCLUDE_DIR": tmp_path}
    output = configure(CHECKOUT, tmp_path / "build", status=1, **old)
    assert "hwy: found 0.16.0, needs 1.0 or later\n" in output
    assert "xxHash: found 0.7.3, needs 0.8 or later\n" in output
    assert "scripts/install-with-conda" in output
    assert "apt-get" not in output
