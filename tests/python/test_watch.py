"""`hr.profile` around plain iterables, on a clock that only the tests move."""

import dataclasses
import gc
import weakref

import headrace as hr
import numpy as np
import pytest
from headrace import _watch, profile
from headrace.fuel.datasets import IndexableDataset
from headrace.fuel.schemes import SequentialScheme
from headrace.fuel.streams import DataStream
from support import epoch, numbers


class Clock:
    now = 0.0

    def batches(self, *waits):
        for wait in waits:
            self.now += wait
            yield np.zeros((8, 3)), np.zeros(8)

    def loop(self, loader, step):
        for _ in loader:
            self.now += step


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(_watch, "perf_counter", lambda: clock.now)
    return clock


def test_it_stands_in_for_the_iterable():
    items = [object(), object()]
    watched = profile(items)
    assert (list(watched), list(watched), len(watched)) == (items, items, 2)
    assert watched.index(items[1]) == 1
    assert [(each.epoch, each.batches) for each in watched.profile().epochs] == [(0, 2), (1, 2)]
    with pytest.raises(TypeError, match="has no len"):
        len(profile(iter(items)))


def test_an_iterator_is_one_epoch_however_it_is_taken():
    watched = profile(number for number in range(4))
    assert (next(watched), next(iter(watched)), list(watched), list(watched)) == (0, 1, [2, 3], [])
    assert [each.batches for each in watched.profile().epochs] == [4]


def test_a_function_is_called_for_each_epoch_and_the_time_between_them_is_nobodys(clock):
    watched = profile(lambda: clock.batches(1, 1, 1))
    for _ in range(2):
        clock.loop(watched, 0.5)
        clock.now += 1000
    found = watched.profile()
    assert [(each.examples, each.seconds) for each in found.epochs] == [(24, 4.5)] * 2
    assert (found.batch_wait_ms.total, found.consumer_ms.total) == (6000, 3000)


def test_a_fuel_stream_is_watched_through_its_epoch_iterator():
    dataset = IndexableDataset({"features": np.arange(10)})
    stream = DataStream(dataset, iteration_scheme=SequentialScheme(10, 4))
    watched = profile(stream.get_epoch_iterator)
    for _ in range(2):
        assert [features.tolist() for (features,) in watched][-1] == [8, 9]
    assert [each.examples for each in watched.profile().epochs] == [10, 10]


def test_a_collapse_is_told_once_with_its_batch(clock):
    told = []
    batches = clock.batches(*[0.01] * 30, *[0.5] * 30)
    watched = profile(batches, name="shards", on_collapse=told.append)
    clock.loop(watched, 0.01)
    (verdict,) = told
    assert (verdict.cause, verdict.bottleneck, verdict.changes[0].batch) == ("loader", "shards", 30)
    assert watched.profile().verdict.changes[0].before == pytest.approx(8 / 0.02)


def test_what_follows_a_break_is_not_the_consumers_time(clock):
    watched = profile(lambda: clock.batches(*[1] * 10))
    for _ in range(3):
        for number, _ in enumerate(watched):
            clock.now += 0.01
            if number == 5:
                break
        clock.now += 1000
    found = watched.profile()
    assert (found.verdict.cause, round(found.consumer_ms.max)) == ("loader", 10)
    assert [each.batches for each in found.epochs] == [6] * 3


def test_looks_at_one_batch_give_no_verdict(clock):
    watched = profile(lambda: clock.batches(1, 1))
    for _ in range(5):
        next(iter(watched))
    assert watched.profile().verdict.cause == "unknown"


def test_an_error_passes_through_and_its_wait_counts_for_the_next_batch(clock):
    def read(number):
        clock.now += 1
        return 1 / number

    watched = profile(map(read, [1, 0, 2]))
    assert next(watched) == 1
    with pytest.raises(ZeroDivisionError):
        next(watched)
    assert list(watched) == [0.5]
    assert [batch.wait_ms for batch in watched.profile().timeline] == [1000, 2000]


def test_dropping_it_frees_the_loader_without_the_collector(clock):
    batches = clock.batches(1, 1)
    alive, watched = weakref.ref(batches), profile(batches)
    next(watched)
    gc.disable()
    try:
        del batches, watched
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("batch", "examples"),
    [
        (np.zeros((5, 2)), 5),
        ([np.zeros((5, 2)), np.zeros(5)], 5),
        ({"x": {"ids": np.zeros((5, 9))}, "names": list("abcde")}, 5),
        (list(range(40)), 40),
        (hr.Batch({"features": np.zeros(5)}), 5),
        ((np.zeros((3, 8, 8)), 1), 1),
        (np.float32(2), 1),
        (None, 1),
    ],
)
def test_examples_are_counted_by_the_length_that_a_batchs_fields_share(batch, examples):
    watched = profile([batch])
    list(watched)
    assert watched.profile().epochs[0].examples == examples


def test_what_cannot_be_counted_is_reported_in_batches_unless_a_function_counts_it(clock):
    plain, counted = profile(["ab"] * 3), profile(["ab"] * 3, examples=len)
    clock.loop(plain, 1)
    clock.loop(counted, 1)
    assert "3 batches in 3.00 s: 1 batches/s" in str(plain.profile())
    assert "6 examples in 3 batches" in str(counted.profile())


def test_a_name_stays_text_in_the_page(clock):
    watched = profile(clock.batches(*[1] * 9), name="<script>\x1b")
    clock.loop(watched, 0.1)
    page = watched.profile().to_html()
    assert "&#60;script&#62;" in page
    assert "<script" not in page
    assert "\x1b" not in str(watched.profile())


def test_a_loader_with_a_profile_of_its_own_gives_that():
    watched = profile(hr.Loader(numbers(4)))
    assert epoch(watched) == [[0, 1], [2, 3]]
    fuller = watched.profile()
    assert not fuller.is_from_outside
    assert "features" in fuller.plan

    class Front(list):
        def profile(self):
            return dataclasses.replace(fuller, plan="mine")

    assert profile(Front()).profile().plan == "mine"


@pytest.mark.parametrize("other", ["aws", lambda self: {}, lambda self, needed: 1 / 0])
def test_anything_else_that_is_called_profile_is_passed_over(other):
    assert profile(type("Other", (list,), {"profile": other})()).profile().is_from_outside


def test_what_cannot_be_looped_over_is_refused():
    with pytest.raises(TypeError, match=r"get_epoch_iterator; got int"):
        profile(3)
    with pytest.raises(TypeError, match="examples: expected a function"):
        profile([], examples=32)
