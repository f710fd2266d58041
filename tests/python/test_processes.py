"""An exit or a fork neither hangs nor crashes, whatever is running."""

import os
import shutil
import signal
import sys

import headrace as hr
import pytest
from PIL import Image
from support import CHECKOUT, run, run_scenario


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(3)", 3)])
def test_exiting_with_live_loaders_and_trainers_is_silent(pets, ending, status):
    assert run_scenario("exit_with_live_loaders", pets, ending, status=status) == ""


def test_ctrl_c_with_live_loaders_exits_as_it_does_without(pets):
    ending = "raise KeyboardInterrupt"
    output = run_scenario("exit_with_live_loaders", pets, ending, status=-signal.SIGINT)
    assert output.endswith("\nKeyboardInterrupt\n")


def test_functions_that_never_return_do_not_hold_up_the_exit():
    assert run_scenario("exit_with_functions_that_never_return") == ""


def test_daemon_threads_inside_the_library_end_in_silence(pets):
    assert run_scenario("exit_with_busy_daemon_threads", pets) == ""


def test_your_exit_handler_may_still_use_a_loader():
    assert run_scenario("use_a_loader_in_an_exit_handler") == "[[0, -1]]\n"


def test_a_child_is_refused_what_has_threads_and_the_parent_goes_on():
    assert run_scenario("use_inherited_objects") == ""


def test_a_child_loads_and_trains_whatever_its_parent_was_doing(pets, tmp_path):
    pack, hdf5, tiffs = tmp_path / "pets.hrp", tmp_path / "pets.hdf5", tmp_path / "tiffs"
    hr.pack(hr.open(pets), pack)
    run(sys.executable, "-B", CHECKOUT / "bench/make_fuel_hdf5.py", pets, hdf5)
    tiffs.mkdir()
    Image.open(pets / "cat.0.jpg").save(tiffs / "cat.0.tif")
    run_scenario("work_in_children_of_a_busy_parent", pets, pack, hdf5, tiffs)


def test_a_pool_of_forked_processes_runs_loaders():
    assert run_scenario("use_a_pool_of_processes") == "[-1, -3, -6]\n"


def test_a_generator_may_fork_from_the_loaders_own_thread():
    assert run_scenario("fork_in_a_generator") == "[[-1, -3]]\n"


@pytest.mark.skipif(not shutil.which("mpirun.mpich"), reason="MPICH is not installed")
def test_two_ranks_train_as_one_process_does_and_share_their_errors():
    launcher = ["mpirun.mpich", "-launcher", "fork", "-n", 2]
    launcher += ["-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
    environment = os.environ | {"UCX_TLS": "self,sm", "UCX_NET_DEVICES": "lo"}
    output = run_scenario("train_as_one_of_two_ranks", launcher=launcher, env=environment)
    own = "ZeroDivisionError: division by zero"
    assert sorted(output.splitlines()) == [f"Error: rank 0: {own}", own]
