"""Programs that exit or fork, for test_processes.py.

usage: python scenarios.py FUNCTION [ARGUMENT...]
"""

import atexit
import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path

import headrace as hr
import numpy as np
from memory_storage import MemoryStorage, crops, delivered
from support import CROP, NUMBER, PATIENCE, epoch, generated, numbers, two_classes

STAGES = hr.StageOptions(["cpu:0", "cpu:1"])
TRAINERS = [{"threads": 2}, {"stages": STAGES}]

# What is still alive at the exit.
alive = []


def photographs(path):
    scheme = hr.WeightedScheme(4, weights=[1] * 12, examples_per_epoch=10**9)
    return hr.DataStream(hr.open(path), scheme) | CROP


def keep_running(stream):
    loop = iter(hr.Loader(stream, workers=3))
    alive.extend([loop, next(loop)])


def exit_with_live_loaders(path, ending):
    def slowly(value):
        time.sleep(0.001)
        return value

    keep_running(photographs(path))
    keep_running(numbers(10**5) | hr.Mapping(slowly))
    keep_running(generated(itertools.count, capacity=10**6))
    keep_running(hr.DataStream(hr.CustomDataset(range(10**9)), hr.SequentialScheme()))
    alive.append(iter(hr.Loader(hr.DataStream(hr.FifoQueue(NUMBER), hr.SequentialScheme()))))
    for options in TRAINERS:
        alive.append(hr.Trainer("mlp(8)", two_classes().schema, **options))
        alive[-1].train_epoch(hr.Loader(two_classes()))
    exec(ending)


def exit_with_functions_that_never_return():
    class SlowToGo:
        def __del__(self, sleep=time.sleep):
            sleep(0.1)

    entered = threading.Semaphore(0)

    def restless(*_):
        entered.release()
        while True:
            time.sleep(0.001)

    # The functions wake up while the interpreter is taking this apart.
    alive.append(SlowToGo())
    alive.append(hr.Loader(numbers(1) | hr.Mapping(restless), workers=1))
    alive.append(iter(hr.Loader(generated(restless))))
    entered.acquire()
    entered.acquire()


def exit_with_busy_daemon_threads(path):
    def step_for_ever(**options):
        trainer = hr.Trainer("mlp(512,512)", two_classes().schema, **options)
        batch = next(iter(hr.Loader(two_classes())))
        while True:
            trainer.step(batch)

    def load_for_ever(stream):
        for _ in hr.Loader(stream):
            pass

    jobs = [
        hr.FifoQueue(NUMBER).dequeue,
        lambda: load_for_ever(photographs(path)),
        lambda: load_for_ever(generated(itertools.count) | hr.Mapping(np.negative)),
        lambda: step_for_ever(threads=2),
        lambda: step_for_ever(stages=STAGES),
    ]
    for job in jobs:
        threading.Thread(target=job, daemon=True).start()
    time.sleep(0.3)


def use_a_loader_in_an_exit_handler():
    loader = hr.Loader(numbers(2) | hr.Mapping(np.negative))
    atexit.register(lambda: print(epoch(loader)))


def in_a_child(work):
    """Forks, and expects the child to do `work` and then to exit as any program does."""
    if (child := os.fork()) == 0:
        signal.alarm(PATIENCE // 2)  # So that a deadlock does not outlive the test.
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0


@contextlib.contextmanager
def refused():
    try:
        yield
    except hr.UsageError as error:
        if "from before a fork" not in str(error):
            raise
    else:
        raise AssertionError("it was not refused")


def use_inherited_objects():
    queue, trace, stream = hr.FifoQueue(NUMBER), hr.Trace(), two_classes()
    queued = hr.DataStream(queue, hr.SequentialScheme())
    loader = hr.Loader(stream | hr.Mapping(np.negative), trace=trace)
    loop = iter(loader)
    batch = next(loop)
    trainers = [hr.Trainer("mlp(8)", stream.schema, **options) for options in TRAINERS]
    uses = [lambda: next(loop), lambda: iter(loader), loader.state, loader.profile, queue.dequeue]
    uses += [lambda: hr.Loader(queued), lambda: hr.Loader(stream, trace=trace)]
    uses += [lambda: trainers[0].step(batch), lambda: trainers[1].step(batch)]

    def child():
        for use in uses:
            with refused():
                use()
        assert batch["features"].shape == (16, 4)
        assert len(batch.example_keys()) == 16
        loader.close()
        trainers.clear()

    for trainer in trainers:
        trainer.step(batch)
    del trainer
    in_a_child(child)
    assert len(epoch(loop)) == 3
    assert [trainer.train_epoch(loader).batches for trainer in trainers] == [4, 4]


def work_in_children_of_a_busy_parent(*paths):
    def first_batches():
        batches = [next(iter(hr.Loader(stream))) for stream in streams]
        return [array.tolist() for batch in batches for array in batch.values()]

    def losses():
        trainers = [hr.Trainer("mlp(256,256)", learnt.schema, **options) for options in TRAINERS]
        return [trainer.train_epoch(hr.Loader(learnt)).loss for trainer in trainers]

    def work():
        assert (first_batches(), losses()) == expected

    def stay_busy():
        while not is_done.is_set():
            work()

    streams = [hr.DataStream(hr.open(path), hr.ShuffledScheme(4)) | CROP for path in paths]
    learnt = two_classes() | hr.Mapping(np.negative)
    expected = first_batches(), losses()
    is_done = threading.Event()
    thread = threading.Thread(target=stay_busy)
    thread.start()
    try:
        for _ in range(25):
            in_a_child(work)
    finally:
        is_done.set()
    if thread.is_alive():
        thread.join()


def exit_while_storage_is_read(folder):
    def restless(_):
        entered.set()
        while True:
            time.sleep(0.001)

    busy, stuck, entered = (
        MemoryStorage(Path(folder)),
        MemoryStorage(Path(folder)),
        threading.Event(),
    )
    keep_running(crops(hr.open("mine://data/pets", storage=busy)))
    data = hr.open("mine://data/pets", storage=stuck)
    stuck.before_read = restless
    alive.append(hr.Loader(crops(data)))
    entered.wait()


def interrupt_stuck_storage(folder):
    def interrupt_once(_):
        if turn.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        threading.Event().wait()

    def load():
        with hr.Loader(crops(data)) as loader:
            ready.set()
            delivered(loader)

    storage, turn, ready = MemoryStorage(Path(folder)), threading.Semaphore(0), threading.Event()
    data = hr.open("mine://data/pets", storage=storage)
    storage.before_read = lambda path: ready.wait() and interrupt_once(path)
    for use in [load, lambda: hr.open("mine://data/pets.hrp", storage=storage)]:
        turn.release()
        with contextlib.suppress(KeyboardInterrupt):
            use()
            raise AssertionError("it was not interrupted")


def read_storage_in_children(folder, cache_folder):
    def work():
        assert delivered(data) == expected

    def stay_busy():
        while not is_done.is_set():
            work()

    cache = hr.DiskCacheOptions(8 * hr.MiB, cache_folder)
    data = hr.open("mine://data/pets", storage=MemoryStorage(Path(folder)), disk_cache=cache)
    expected = delivered(hr.open(f"{folder}/pets"))
    is_done = threading.Event()
    thread = threading.Thread(target=stay_busy)
    thread.start()
    try:
        for _ in range(5):
            in_a_child(work)
    finally:
        is_done.set()
    if thread.is_alive():
        thread.join()


def sum_of_numbers(count):
    return sum(*epoch(numbers(count, count) | hr.Mapping(np.negative)))


def use_a_pool_of_processes():
    keep_running(generated(itertools.count))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(sum_of_numbers, [2, 3, 4]))


def fork_in_a_generator():
    def sums():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            yield from pool.imap(sum_of_numbers, [2, 3])

    print(epoch(generated(sums)))


def train_as_one_of_two_ranks():
    def weights(stream, **options):
        trainer = hr.Trainer("linear", stream.schema, optimizer="sgd(0.1)", **options)
        assert trainer.train_epoch(hr.Loader(stream)).examples == 64
        return trainer.parameter(trainer.parameter_names()[0])

    def child():
        for use in [hr.Ranks.join, lambda: ranks.gather(b"")]:
            with refused():
                use()

    ranks = hr.Ranks.join()
    assert (ranks.count, ranks.local_rank, ranks.local_count) == (2, ranks.rank, 2)
    in_a_child(child)
    assert ranks.gather(bytes([ranks.rank])) == [b"\0", b"\1"]
    joint = weights(two_classes(8, shard=ranks.shard), ranks=ranks)
    assert np.allclose(joint, weights(two_classes(16)), atol=1e-6)
    try:
        ranks.together(lambda: 1 / ranks.rank)
    except (ZeroDivisionError, hr.Error) as error:
        os.write(1, f"{type(error).__name__}: {error}\n".encode())


if __name__ == "__main__":
    # From 3.12 on, Python warns of the very forks that these make.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")
    globals()[sys.argv[1]](*sys.argv[2:])
