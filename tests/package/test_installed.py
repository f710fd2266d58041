import re

import pytest
from projects import BUILD, CHECKOUT, configure, copy_project, run

ONLY_FOR_BUILDING_IT = ["CLI11", "CUDAToolkit", "Eigen3", "MPI", "TIFF", "nlohmann_json"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The package, moved away from where it was installed."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@pytest.fixture(scope="module")
def consumer(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    source = copy_project("consumer", folder)
    configure(source, folder / "build", CMAKE_PREFIX_PATH=prefix, without=ONLY_FOR_BUILDING_IT)
    run("cmake", "--build", folder / "build", "--parallel", 2)
    return folder / "build"


def find(folder, lines, **options):
    start = "cmake_minimum_required(VERSION 3.25)\nproject(finder LANGUAGES CXX)\n"
    (folder / "CMakeLists.txt").write_text(start + lines)
    return configure(folder, folder / "build", **options)


def test_the_package_names_no_path_of_the_machine_that_built_it(prefix):
    files = list(prefix.glob("lib*/**/cmake/headrace/*.cmake"))
    assert len(files) >= 4
    for file in files:
        assert str(CHECKOUT) not in file.read_text()
        assert "/usr/" not in file.read_text()


def test_a_loop_of_ones_own_learns_from_the_moved_package(consumer, shades):
    assert "epoch 3: 8 of 8 right" in run(consumer / "app", shades)


def test_the_trainer_trains_from_the_moved_package(consumer, shades):
    assert "epoch 5: loss" in run(consumer / "train_mlp", shades)


def test_programs_start_without_the_optional_libraries(consumer):
    for program in ["app", "train_mlp"]:
        libraries = re.findall(r"^\s*(\S+) =>", run("ldd", consumer / program), re.MULTILINE)
        assert any(name.startswith("libjpeg") for name in libraries)
        assert not [name for name in libraries if re.search("cuda|cublas|mpi|opencv|hdf5", name)]


def test_the_adapters_pass_their_tests(consumer):
    assert re.search(r"PASSED  \] [1-9]", run(consumer / "adapters_test"))


def test_the_moved_command_runs(prefix, shades):
    assert "white" in run(prefix / "bin/headrace", "inspect", shades)


def test_missing_libraries_and_components_are_named(prefix, tmp_path):
    lines = "find_package(headrace REQUIRED COMPONENTS ${PARTS})"
    output = find(tmp_path, lines, CMAKE_PREFIX_PATH=prefix, PARTS="python", status=1)
    assert "no component 'python'" in output
    output = find(tmp_path, lines, PARTS="data", without=["TBB", "GIF"], status=1)
    assert "apt-get install libtbb-dev libgif-dev\n" in output
