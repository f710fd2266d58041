"""The ways to install that compile Headrace, and the Debian package."""

import os
import re
import shutil
from pathlib import Path

import pytest
from environments import CACHE, CHECKOUT, bare_environment, follow_the_tutorial, released, run

# nvcc takes long over each architecture.
ONE_GPU = "HEADRACE_CUDA_ARCHITECTURES=80"
PROGRAM = """
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)
find_package(headrace 0.2 REQUIRED)
add_executable(app train_mlp.cpp)
target_link_libraries(app PRIVATE headrace::train)
"""


def build_and_train_a_program(prefix, data, launcher=()):
    Path("app").mkdir()
    Path("app/CMakeLists.txt").write_text(PROGRAM)
    shutil.copy(CHECKOUT / "examples/train_mlp.cpp", "app")
    run(
        *launcher, "cmake", "-G", "Ninja", "-S", "app", "-B", "app", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run(*launcher, "cmake", "--build", "app")
    assert "epoch 5: loss" in run("app/app", data / "pets")


def test_pip_installs_from_a_git_url(tmp_path, expect_the_same_bytes):
    # With the folders and the names that scripts/release built the Debian package under, ccache
    # has most of it.
    settings = ["-Cbuild-dir=build", f"-Ccmake.define.{ONE_GPU}"]
    cached = os.environ | {"CCACHE_BASEDIR": str(tmp_path), "TMPDIR": str(tmp_path)}
    python = bare_environment(tmp_path / "bare", "--upgrade", "pip")
    run(python, "-m", "pip", "install", *settings, f"git+{CHECKOUT.as_uri()}", env=cached)
    follow_the_tutorial(python)
    expect_the_same_bytes(python)


def test_one_command_builds_the_sdist_from_conda_forge_alone(tmp_path, data, expect_the_same_bytes):
    shutil.unpack_archive(released("headrace-*.tar.gz"), tmp_path)
    (source,) = tmp_path.glob("headrace-*")
    prefix = CACHE / "from-conda"
    run(source / "scripts/install-with-conda", prefix, ONE_GPU)
    found = (source / "build/conda/CMakeCache.txt").read_text()
    assert not re.findall(r"(?m)^(?!CMAKE_INSTALL_).*PATH=/usr/(?:lib|include|share).*", found)
    shutil.rmtree(source)

    python = prefix / "bin/python"
    run(python, "-m", "pip", "install", "pillow")
    follow_the_tutorial(python)
    expect_the_same_bytes(python)
    build_and_train_a_program(prefix, data, ["micromamba", "run", "--prefix", prefix])


@pytest.fixture(scope="module")
def deb():
    return released("headrace_*.deb")


def test_the_deb_has_the_command_and_the_cpp_package(deb, tmp_path, data):
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert "dog" in run(tmp_path / "root/usr/bin/headrace", "inspect", data / "formats")
    build_and_train_a_program(tmp_path / "root/usr", data)


def test_the_deb_depends_on_what_it_links_and_apt_would_install_it(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    packages = {entry.split()[0] for entry in depends.split(",")}
    assert packages >= {"libc6", "libtbb12", "libtbb-dev", "libjpeg-dev", "libwebp-dev"}
    assert packages >= {"libuchardet0", "libuchardet-dev"}
    assert not re.search("cuda|mpi|boost|hdf5", depends)
    assert "Inst headrace" in run("apt-get", "install", "--simulate", "--reinstall", deb)
