"""A loader's cache must never freeze what a user's data set draws."""

import itertools
import random

import headrace as hr
import numpy as np
import pytest
from support import epoch


class Scans:
    """Gives each index, plus what `change` says."""

    def __init__(self, count, change=lambda index: 0):
        self.count, self.change, self.calls = count, change, []

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.calls.append(index)
        return np.full(2, index + self.change(index)), index


def cached(data, transformer=""):
    stream = hr.DataStream(data, hr.SequentialScheme(50)) | transformer
    return hr.Loader(stream, cache_bytes="1M")


def firsts(loader):
    return [row[0] for batch in epoch(loader) for row in batch]


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("count", [1, 4, 300])
@pytest.mark.parametrize("probability", [0.5, 0.1])
def test_a_data_set_that_changes_some_examples_is_never_served(probability, count, blocks):
    draws = random.Random(0)
    scans = Scans(count, lambda _: 1000 * (draws.random() < probability))
    with cached(hr.CustomDataset(scans, blocks=blocks)) as loader:
        for _ in range(6):
            firsts(loader)
        profile = loader.profile()
    assert (profile.cache.hits, profile.cache.refused) == (0, "Scans")
    assert "'Scans', which gives different results for one index" in str(profile)


def test_one_example_that_varies_among_many_is_never_frozen():
    ticks = itertools.count()
    scans = Scans(400, lambda index: next(ticks) if index == 399 else 0)
    with cached(hr.CustomDataset(scans)) as loader:
        assert len({firsts(loader)[399] for _ in range(6)}) == 6


def test_what_begins_to_vary_later_ends_the_caching():
    scans = Scans(200)
    with cached(hr.CustomDataset(scans, name="late")) as loader:
        for _ in range(5):
            firsts(loader)
        assert loader.profile().cache.hits > 0
        scans.change = lambda _: 1000
        # One epoch may have been made ahead, and the next finds the difference.
        latest = [firsts(loader) for _ in range(4)][-1]
        assert latest == list(range(1000, 1200))
        assert loader.profile().cache.refused == "late"


@pytest.mark.parametrize("count", [10, 320])
@pytest.mark.parametrize("transformer", ["", hr.Filter(lambda row: True, which_sources="targets")])
def test_a_deterministic_data_set_is_cached_without_saying_so(count, transformer):
    scans = Scans(count)
    with cached(hr.CustomDataset(scans), transformer) as loader:
        for _ in range(5):
            assert firsts(loader) == list(range(count))
        scans.calls.clear()
        for _ in range(16):
            assert firsts(loader) == list(range(count))
        assert loader.profile().cache.refused == ""
    assert 0 < len(scans.calls) <= 3 * count


def test_a_data_set_that_is_declared_to_vary_is_not_cached():
    with cached(hr.CustomDataset(Scans(200), deterministic=False)) as loader:
        for _ in range(4):
            firsts(loader)
        assert (loader.profile().cache.hits, loader.profile().cache.refused) == (0, "Scans")


def test_a_part_that_varies_is_found_through_joins_and_subsets_and_the_rest_is_cached():
    ticks = itertools.count()
    steady = hr.CustomDataset(Scans(50), deterministic=True)
    varying = hr.CustomDataset(Scans(5, lambda _: next(ticks)), name="varying")
    with cached(hr.concatenate([steady, varying, steady])[10:]) as loader:
        assert len({firsts(loader)[42] for _ in range(6)}) == 6
        profile = loader.profile()
    assert profile.cache.refused == "varying"
    assert profile.cache.hits >= 4 * 90
