"""`hr.profile` around PyTorch's own loader, with its worker processes.

Time is made up, so that no test depends on the machine's speed. Each worker adds up what its
examples cost, and a batch moves the consumer's clock on to when its worker had it ready.
"""

import multiprocessing

import pytest
import torch
from headrace import _watch, profile
from torch.utils.data import DataLoader, Dataset, get_worker_info

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


class Clock:
    now = 0.0


class Photos(Dataset):
    def __init__(self, count, cost):
        self.count, self.cost = count, cost

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        worker = get_worker_info()
        return torch.tensor([index]), self.cost(index), -1 if worker is None else worker.id


class TimedLoader(DataLoader):
    """Starting its workers takes `start` seconds."""

    start = 0.0

    def __iter__(self):
        if self._iterator is None:
            Clock.now += self.start
        return TimedLoop(super().__iter__())


class TimedLoop:
    def __init__(self, batches):
        self.batches, self.began, self.busy = batches, Clock.now, {}

    def __next__(self):
        _, costs, workers = batch = next(self.batches)
        worker, cost = int(workers[0]), float(costs.sum())
        self.busy[worker] = self.busy.get(worker, 0) + cost
        ready = Clock.now + cost if worker < 0 else self.began + self.busy[worker]
        Clock.now = max(Clock.now + 1e-4, ready)
        return batch


@pytest.fixture(autouse=True)
def _made_up_time(monkeypatch):
    monkeypatch.setattr(_watch, "perf_counter", lambda: Clock.now)


def run(loader, step, epochs=1):
    watched = profile(loader)
    for _ in range(epochs):
        for _ in watched:
            Clock.now += step
    return watched.profile()


def test_it_gives_the_loaders_batches_length_and_attributes():
    def shuffled():
        seeded = torch.Generator().manual_seed(0)
        return DataLoader(range(10), 4, shuffle=True, num_workers=2, generator=seeded)

    plain, watched = shuffled(), profile(shuffled())
    for _ in range(2):
        assert [batch.tolist() for batch in watched] == [batch.tolist() for batch in plain]
    assert (len(watched), watched.batch_size, watched.dataset) == (3, 4, range(10))
    assert [epoch.examples for epoch in watched.profile().epochs] == [10, 10]


def test_the_bursts_of_several_workers_are_no_collapse():
    found = run(TimedLoader(Photos(150, lambda _: 0.5), 2, num_workers=4), 0.01, epochs=2)
    assert found.batch_wait_ms.p90 > 100 * found.batch_wait_ms.p50
    assert (found.verdict.cause, found.verdict.changes) == ("loader", [])
    assert "waits 96% of the time" in found.verdict.finding
    assert "'Photos'" in found.verdict.advice
    assert "num_workers" in found.verdict.advice


@pytest.mark.parametrize("workers", [0, 3])
def test_a_collapse_is_found_at_its_batch(workers):
    photos = Photos(160, lambda index: 0.05 if index < 80 else 1.0)
    found = run(TimedLoader(photos, 2, num_workers=workers), 0.01)
    assert [(change.batch, change.cause) for change in found.verdict.changes] == [(40, "loader")]
    assert "slower: loader" in found.to_html()


def test_a_loop_that_is_the_slower_is_blamed():
    verdict = run(TimedLoader(Photos(60, lambda _: 0.01), 2, num_workers=2), 0.1).verdict
    assert (verdict.cause, verdict.bottleneck) == ("consumer", "consumer")


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_that_start_anew_in_each_epoch_are_found(persistent):
    photos = Photos(40, lambda _: 0.001)
    loader = TimedLoader(photos, 2, num_workers=2, persistent_workers=persistent)
    loader.start = 4
    verdict = run(loader, 0.05, epochs=3).verdict
    assert (verdict.cause, verdict.changes) == ("consumer" if persistent else "loader", [])
    assert ("`persistent_workers=True`" in verdict.advice) != persistent


def test_a_break_ends_the_workers():
    before = set(multiprocessing.active_children())
    watched = profile(DataLoader(range(100), num_workers=2))
    for _ in watched:
        assert len(set(multiprocessing.active_children()) - before) == 2
        break
    assert set(multiprocessing.active_children()) <= before
    assert watched.profile().epochs[0].batches == 1


def test_a_workers_error_is_raised_and_the_loop_can_go_on():
    watched = profile(DataLoader(Photos(3, lambda index: 1 / (index - 1)), num_workers=1))
    loop = iter(watched)
    next(loop)
    with pytest.raises(ZeroDivisionError):
        next(loop)
    assert [int(batch[0]) for batch in loop] == [2]
    assert watched.profile().epochs[0].batches == 2
