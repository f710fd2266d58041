"""Makes the wheel of the build's binaries, installs it elsewhere, and uses it from there."""

import json
import os
import re
import shutil
import sys
import tarfile
import venv
from pathlib import Path

import headrace as hr
import pytest
from PIL import Image
from support import CHECKOUT, run

BUILD = Path(os.environ.get("HEADRACE_BUILD", CHECKOUT / "build")).resolve()
# What the manylinux standard lets a wheel expect of a system.
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z))\.so"


def make_wheel(folder, settings, status=0):
    flags = [f"--config-settings={name}={value}" for name, value in settings.items()]
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation"]
    return run(*pip, "--wheel-dir", folder, *flags, CHECKOUT, status=status, timeout=280)


@pytest.fixture(scope="module", autouse=True)
def _outside_the_checkout(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        yield


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new virtual environment with the wheel, and with the system's NumPy, PyTorch and OpenCV."""
    folder = tmp_path_factory.mktemp("wheel")
    # What scikit-build-core would do after compiling the library once more.
    shutil.copytree(CHECKOUT / "python/headrace", folder / "files/headrace")
    run(
        "cmake",
        "--install",
        BUILD,
        "--component",
        "python",
        "--prefix",
        folder / "files",
        "--strip",
    )
    packages = ";".join(map(str, (folder / "files").iterdir()))
    make_wheel(
        folder, {"wheel.cmake": "false", "wheel.platlib": "true", "wheel.packages": packages}
    )
    shutil.rmtree(folder / "files")

    (wheel,) = folder.glob(f"headrace-{hr.__version__}-cp3*-manylinux*.whl")
    venv.create(folder / "environment", system_site_packages=True, symlinks=True)
    run(folder / "environment/bin/python", "-m", "pip", "install", "--no-index", wheel)
    return folder / "environment"


@pytest.fixture(scope="module")
def every_library(pets, tmp_path_factory):
    """Data whose reading needs all of the libraries, those that are loaded on first use too."""
    folder = shutil.copytree(pets, tmp_path_factory.mktemp("data") / "pets")
    run(sys.executable, "-B", CHECKOUT / "bench/make_fuel_hdf5.py", pets, folder.parent / "p.hdf5")
    for number, suffix in enumerate(["png", "tif", "webp"], 6):
        Image.open(pets / "cat.0.jpg").save(folder / f"cat.{number}.{suffix}")
    return [folder, folder.parent / "p.hdf5"]


def libraries_started_by(*command):
    log = run(*command, env={**os.environ, "LD_DEBUG": "files"})
    return [Path(os.path.normpath(name)) for name in re.findall(r"calling init: (.+)", log)]


def expect_only_bundled(libraries, environment):
    foreign = [path.name for path in libraries if not path.is_relative_to(environment)]
    assert [name for name in foreign if not re.match(SYSTEM_LIBRARIES, name)] == []
    for stem in ["libjpeg", "libtbb", "libtiff", "libhdf5"]:
        assert any(path.name.startswith(stem) for path in libraries), stem


def test_the_package_uses_only_the_libraries_that_it_bundles(environment, every_library):
    python = environment / "bin/python"
    script = (
        "import sys, headrace as h; assert not any(h.inspect(h.open(p)).bad for p in sys.argv[1:])"
    )
    libraries = libraries_started_by(python, "-c", script, *every_library)
    pythons_own = libraries_started_by(python, "-c", "import numpy")
    expect_only_bundled(
        [path for path in libraries if path not in pythons_own and "lib-dynload" not in path.parts],
        environment,
    )


def test_the_command_comes_with_it_and_uses_them_too(environment, every_library):
    command = environment / "bin/headrace"
    _account, brace, report = run(command, "inspect", every_library[0], "--json").partition("{")
    assert json.loads(brace + report)["examples"] == 15
    assert "absent" in run(command, "inspect", "absent", status=1)
    (program,) = environment.glob("lib/*/site-packages/headrace/_native/headrace")
    libraries = [libraries_started_by(program, "inspect", data) for data in every_library]
    expect_only_bundled(libraries[0] + libraries[1], environment)


@pytest.mark.parametrize("order", ["headrace torch cv2", "cv2 torch headrace"])
def test_it_shares_a_process_with_pytorch_and_opencv(environment, every_library, order):
    script = shutil.copy(Path(__file__).with_name("consumer.py"), Path.cwd())
    output = run(environment / "bin/python", script, every_library[0], *order.split())
    result = json.loads(output.splitlines()[-1])
    assert Path(result["package"]).is_relative_to(environment)
    assert sorted(result["seen"]) == sorted(os.listdir(every_library[0]))
    assert result["losses"][0] > result["losses"][1] > result["losses"][2]


def test_it_has_its_types_and_needs_no_pytorch(environment):
    (package,) = environment.glob("lib/*/site-packages/headrace")
    assert {"py.typed", "_core.pyi"} <= set(os.listdir(package))
    assert (package.parent / f"headrace-{hr.__version__}.dist-info/licenses/LICENSE").is_file()
    script = "import sys, headrace; print('torch' in sys.modules)"
    assert run(environment / "bin/python", "-c", script) == "False\n"


def test_an_sdist_has_every_source_and_nothing_that_was_built(tmp_path):
    script = "import bundling, sys; bundling.build_sdist(sys.argv[1], {'bundle': 'false'})"
    backend = os.environ | {"PYTHONPATH": str(CHECKOUT / "python/backend")}
    run(sys.executable, "-B", "-c", script, tmp_path, cwd=CHECKOUT, env=backend)
    with tarfile.open(tmp_path / f"headrace-{hr.__version__}.tar.gz") as sdist:
        names = {name.split("/", 1)[1] for name in sdist.getnames()}
    folders = ["cli", "cmake", "datasets", "include", "python", "src", "training", "transformers"]
    files = (file for folder in folders for file in (CHECKOUT / folder).rglob("*.*"))
    sources = {str(file.relative_to(CHECKOUT)) for file in files if file.suffix != ".pyc"}
    assert {*sources, "CMakeLists.txt", "LICENSE", "pyproject.toml"} - names == set()
    assert [name for name in names if name.startswith("build/")] == []


def test_a_source_build_names_the_debian_packages_that_it_lacks(tmp_path):
    absent = {f"cmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}": "ON" for name in ["TBB", "JPEG"]}
    assert "apt-get install libtbb-dev libjpeg-dev\n" in make_wheel(tmp_path, absent, status=1)
