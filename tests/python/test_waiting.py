"""A call that waits lets other threads run, obeys Ctrl-C, and leaves nothing behind."""

import contextlib
import gc
import itertools
import os
import signal
import sys
import threading
import time
import weakref
from pathlib import Path

import headrace as hr
import numpy as np
import pytest
from support import CROP, NUMBER, PATIENCE, epoch, generated, numbers, two_classes, wait_until


@pytest.fixture
def gate():
    """Holds up the functions that wait for it, until the test ends at the latest."""
    event = threading.Event()
    yield event
    event.set()


def held_by(gate):
    return lambda value: gate.wait() and value


@contextlib.contextmanager
def once_the_gil_is_free(action):
    """Has another thread call `action`, which it can only once this one gives up the GIL."""
    is_due = threading.Event()
    thread = threading.Thread(target=lambda: is_due.wait() and action())
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(10 * PATIENCE)
    try:
        is_due.set()
        yield
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@contextlib.contextmanager
def ended_by_ctrl_c():
    def press():
        time.sleep(0.05)  # Past the quick calls that come before the wait.
        os.kill(os.getpid(), signal.SIGINT)

    # A shell ignores the signal for what it runs in the background.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), once_the_gil_is_free(press):
        yield


def test_waiting_for_a_batch_releases_the_gil():
    queue = hr.FifoQueue(NUMBER)
    loop = iter(hr.Loader(hr.DataStream(queue, hr.SequentialScheme(1))))
    with once_the_gil_is_free(lambda: queue.enqueue(7)):
        assert next(loop)["features"].tolist() == [7]


def test_waiting_on_a_queue_releases_the_gil():
    queue = hr.FifoQueue(NUMBER, capacity=1)
    with once_the_gil_is_free(lambda: queue.enqueue_many([1, 2])):
        assert queue.dequeue_many(2).size == 2
    with once_the_gil_is_free(queue.dequeue):
        queue.enqueue_many([3, 4])
    assert queue.dequeue() == {"features": 4}


def test_ctrl_c_ends_the_wait_for_a_batch_and_loses_none(gate):
    loop = iter(hr.Loader(numbers(4) | hr.Mapping(held_by(gate))))
    with ended_by_ctrl_c():
        next(loop)
    gate.set()
    assert epoch(loop) == [[0, 1], [2, 3]]


def test_ctrl_c_ends_the_wait_on_a_queue_and_loses_no_example():
    queue = hr.FifoQueue(NUMBER, capacity=2)
    queue.enqueue(1)
    with ended_by_ctrl_c():
        queue.dequeue_many(2)
    with ended_by_ctrl_c():
        queue.enqueue_many([2, 3])
    assert queue.dequeue_many(2)["features"].tolist() == [1, 2]


def test_ctrl_c_ends_an_epoch_of_training_that_never_waits():
    data = hr.ArrayDataset({"features": np.ones((1, 1), np.float32), "targets": np.float32([1])})
    endless = hr.DataStream(data, hr.WeightedScheme(1, weights=[1], examples_per_epoch=10**12))
    trainer, loader = hr.Trainer("linear", data.schema), hr.Loader(endless)
    with ended_by_ctrl_c():
        trainer.train_epoch(loader)
    assert trainer.evaluate({"features": [[1]], "targets": [1]}).examples == 1


def test_ctrl_c_ends_the_wait_for_a_generator_that_is_stuck(gate):
    is_stuck = threading.Event()

    def stuck():
        yield 1
        is_stuck.set()
        gate.wait()

    loader = hr.Loader(generated(stuck, 1))
    next(iter(loader))
    is_stuck.wait(PATIENCE)
    with ended_by_ctrl_c():
        iter(loader)
    gate.set()
    assert epoch(loader) == [[1]]


def test_ctrl_c_ends_closing_a_loader_whose_function_is_stuck(gate):
    is_stuck = threading.Event()
    loader = hr.Loader(numbers(2) | hr.Mapping(lambda row: is_stuck.set() or held_by(gate)(row)))
    is_stuck.wait(PATIENCE)
    with ended_by_ctrl_c():
        loader.close()


@pytest.mark.parametrize("call", ["inspect", "pack", "contact_sheet", "balance"])
def test_ctrl_c_ends_a_call_that_reads_a_data_set(call, gate, tmp_path):
    class Slow:
        def __len__(self):
            return 10**5

        def __getitem__(self, index):
            # The first two finish the reads that are running before they raise.
            gate.wait(0.01 if call in ["inspect", "pack"] else None)
            return np.zeros((3, 4, 4), np.uint8), 0

    schema = hr.Schema(
        [hr.SourceSpec("features", np.uint8, (3, 4, 4)), hr.SourceSpec("targets", np.int64)]
    )
    data = hr.CustomDataset(Slow(), schema, classes=["only"], blocks=False)
    stream = hr.DataStream(data, hr.SequentialScheme())
    calls = {
        "inspect": lambda: hr.inspect(data),
        "pack": lambda: hr.pack(data, tmp_path / "unfinished.hrp"),
        "contact_sheet": lambda: hr.contact_sheet(stream),
        "balance": lambda: hr.DataStream(data, hr.ClassBalancedScheme()),
    }
    with ended_by_ctrl_c():
        calls[call]()
    assert list(tmp_path.iterdir()) == []


def test_a_signal_handler_may_save_the_state_of_the_loader_that_it_interrupts(gate):
    loader, states = hr.Loader(numbers(2) | hr.Mapping(held_by(gate))), []
    before, loop = loader.state(), iter(loader)
    signal.signal(signal.SIGUSR1, lambda *_: (states.append(loader.state()), gate.set()))
    with once_the_gil_is_free(lambda: os.kill(os.getpid(), signal.SIGUSR1)):
        next(loop)
    assert states == [before]


def test_a_slow_function_is_told_that_its_loader_is_gone():
    steps = []

    def patient(values, context):
        steps.append("began")
        wait_until(lambda: context.stop_requested)
        steps.append("was told")
        return values

    with hr.Loader(numbers(1) | hr.Mapping(patient, with_context=True), workers=1):
        wait_until(lambda: steps)
    assert steps == ["began", "was told"]


def test_leaving_a_loop_early_runs_the_generators_clean_up():
    ended = threading.Event()

    def endless():
        try:
            yield from itertools.count()
        finally:
            ended.set()

    for _ in hr.Loader(generated(endless)):
        break
    assert ended.wait(PATIENCE)


def test_a_loader_in_a_cycle_with_its_functions_is_collected():
    class Owner:
        def __init__(self):
            self.loader = hr.Loader(numbers(4) | hr.Mapping(self.same), on_batch=self.same)

        def same(self, values):
            return values

    owner = Owner()
    next(iter(owner.loader))
    watched = weakref.ref(owner)
    del owner
    wait_until(lambda: gc.collect() is not None and watched() is None)


def test_a_generator_is_closed_on_the_thread_that_ran_it():
    threads = []

    def endless():
        threads.append(threading.get_ident())
        try:
            yield from itertools.count()
        finally:
            threads.append(threading.get_ident())

    next(iter(hr.Loader(generated(endless))))
    wait_until(lambda: len(threads) == 2)
    assert threads[0] == threads[1] != threading.get_ident()


@pytest.mark.parametrize("kind", ["generator", "failed generator", "failed mapping"])
def test_a_loader_goes_though_a_generator_or_an_undelivered_error_refers_to_it(kind):
    has_got_far = threading.Event()

    class Job:
        def __init__(self):
            stream = generated(self.examples)
            if kind == "failed mapping":
                stream = numbers(4) | hr.Mapping(self.check)
            self.loader = hr.Loader(stream)

        def examples(self):
            yield from map(self.check, itertools.count())

        def check(self, number):
            if number == 2:
                has_got_far.set()
            if number == 2 and kind != "generator":
                raise ValueError("in a batch that nobody takes")
            return number

    job = Job()
    next(iter(job.loader))
    assert has_got_far.wait(PATIENCE)
    watched = weakref.ref(job)
    del job
    wait_until(lambda: gc.collect() is not None and watched() is None)
    wait_until(lambda: "headrace-feed" not in thread_names())


def thread_names():
    names = []
    for path in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # The thread has just ended.
            names.append(path.read_text().strip())
    return names


def resources():
    """The threads, the open files and the bytes in use."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    counts = [len(os.listdir(f"/proc/self/{kind}")) for kind in ["task", "fd"]]
    return np.array([*counts, pages * os.sysconf("SC_PAGE_SIZE")])


def test_leaving_loops_early_leaks_no_thread_file_memory_or_object(pets, tmp_path):
    hr.pack(hr.open(pets), tmp_path / "pets.hrp")
    made = []

    def enlarge(_):
        # A leak of either this or a batch would come to twice the margin below.
        made.append(weakref.ref(large := np.ones(4 * hr.MiB, np.uint8)))
        return large

    def leave_early():
        mapping = hr.Mapping(enlarge, dtype=np.uint8, shape=[4 * hr.MiB])
        stream = hr.DataStream(hr.open(tmp_path / "pets.hrp"), hr.ShuffledScheme(1)) | CROP
        for _ in hr.Loader(stream | mapping, workers=3, memory_budget=16 * hr.MiB):
            break

    for _ in range(5):
        leave_early()
    allowed = resources() + np.array([0, 0, 200 * hr.MiB])
    for _ in range(100):
        leave_early()
    wait_until(lambda: (resources() <= allowed).all())
    assert [watched for watched in made if watched() is not None] == []


def test_many_threads_may_each_train_from_a_loader_with_python_functions():
    losses = []

    def train():
        stream = two_classes() | hr.Mapping(np.negative)
        losses.append(hr.Trainer("mlp(4)", stream.schema).train_epoch(hr.Loader(stream)).loss)

    threads = [threading.Thread(target=train) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert losses == losses[:1] * 6
