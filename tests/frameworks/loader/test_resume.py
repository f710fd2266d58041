"""Saving and resuming a loop whose order is a sampler's."""

import itertools
import json
import random
from pathlib import Path

import headrace as hr
import pytest
import torch
from headrace.torch import DataLoader
from pair import AUGMENTED, assert_same, labels, numbered
from torch.utils import data as pytorch

ROWS = [(torch.zeros(1), index) for index in range(23)]


class Eager:
    def __len__(self):
        return 5

    def __iter__(self):
        return iter(torch.randperm(20).view(5, 4).tolist())


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"shuffle": True},
        lambda: {"shuffle": True, "num_workers": 1, "device": "cpu"},
        lambda: {"shuffle": True, "generator": torch.Generator().manual_seed(2)},
        lambda: {"batch_size": 1, "batch_sampler": Eager()},
        lambda: {"sampler": pytorch.DistributedSampler(range(23), 1, 0)},
    ],
)
@pytest.mark.parametrize("is_native", [True, False])
def test_the_rest_of_the_epoch_is_that_of_the_unbroken_run(folder, options, is_native):
    data = numbered(folder, AUGMENTED) if is_native else ROWS
    first, second = (DataLoader(data, **{"batch_size": 5} | options()) for _ in range(2))
    first.set_epoch(3)
    loop = iter(first)
    list(itertools.islice(loop, 2))
    state = json.loads(json.dumps(first.state_dict()))
    rest = list(loop)

    second.load_state_dict(state)
    assert (state["epoch"], state["batches"]) == (3, 2)
    assert second.state_dict() == state
    second.set_epoch(3)
    assert_same(list(second), rest)
    assert second.state_dict() == first.state_dict()
    assert (second.state_dict()["epoch"], len(list(second))) == (4, 5)


@pytest.mark.parametrize(
    "options",
    [
        {"collate_fn": list},
        {"collate_fn": list, "num_workers": 2},
        {"collate_fn": list, "num_workers": 1, "persistent_workers": True},
        {"batch_size": None},
    ],
)
def test_the_draws_for_a_collate_fn_are_those_of_the_unbroken_run(folder, options):
    data = numbered(folder, AUGMENTED)
    first, second = (DataLoader(data, **{"batch_size": 4} | options) for _ in range(2))
    loop = iter(first)
    list(itertools.islice(loop, 3))
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    rest = list(loop)
    assert_same(list(second), rest)
    with pytest.raises(AssertionError, match="not close"):
        assert_same(list(second)[3:], rest)


def state_after_one(loader):
    next(iter(loader))
    return loader.state_dict()


def test_another_epoch_than_the_saved_one_is_whole():
    loader = DataLoader(ROWS, 5)
    loader.load_state_dict(state_after_one(DataLoader(ROWS, 5)))
    loader.set_epoch(1)
    assert len(list(loader)) == 5


def test_the_committed_state_resumes():
    sample = Path(__file__).parents[2] / "samples/sampler-state-version-1.json"
    loader = DataLoader(ROWS, 5, shuffle=True)
    loader.load_state_dict(json.loads(sample.read_text()))
    torch.manual_seed(0)
    expected = labels(pytorch.DataLoader(ROWS, 5, shuffle=True))[2:]
    torch.manual_seed(1)
    assert labels(loader) == expected


def test_a_state_that_does_not_fit_is_refused():
    state = state_after_one(DataLoader(ROWS, 5))
    for damage, message in [({"batches": "1"}, "damaged"), ({"version": 2}, "version 2")]:
        with pytest.raises(hr.DataError, match=message):
            DataLoader(ROWS, 5).load_state_dict(state | damage)
    with pytest.raises(hr.DataError, match="not one that"):
        DataLoader(ROWS, 5).load_state_dict({})


class PythonsShuffle:
    def __len__(self):
        return 23

    def __iter__(self):
        return iter(random.sample(range(23), 23))


class Counting(pytorch.IterableDataset):
    def __iter__(self):
        return iter(range(3))


def test_an_order_that_cannot_be_had_again_is_told():
    random.seed(0)
    loader = DataLoader(ROWS, 5, sampler=PythonsShuffle())
    loader.load_state_dict(state_after_one(loader))
    with pytest.warns(UserWarning, match="another order"):
        assert len(list(loader)) == 4
    loader = DataLoader(Counting())
    loader.load_state_dict(state_after_one(loader))
    with pytest.warns(UserWarning, match="starts again: it is an iterable"):
        assert [int(each) for each in loader] == [0, 1, 2]


def test_an_epoch_of_another_length_starts_whole_with_a_warning():
    saver = DataLoader(ROWS, 5)
    saver.set_epoch(2)
    state = state_after_one(saver)
    loader = DataLoader(ROWS, 6)
    loader.load_state_dict(state)
    with pytest.warns(UserWarning, match="had 5 batches, not 4"):
        assert len(list(loader)) == 4


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_batch_that_failed_is_passed_over_once_the_loop_has_gone_on(device):
    rows = [0, None, 2, 3]
    loader = DataLoader(rows, device=device)
    loop = iter(loader)
    next(loop)
    with pytest.raises(TypeError, match="NoneType"):
        next(loop)
    assert loader.state_dict()["batches"] == 1
    assert (int(next(loop)), loader.state_dict()["batches"]) == (2, 3)


@pytest.mark.parametrize("is_within_epoch", [False, True])
def test_headraces_data_with_a_collate_fn_resumes_in_its_own_epoch(is_within_epoch):
    def make():
        data = hr.ArrayDataset({"x": [*range(17)]})
        return DataLoader(data, 4, True, collate_fn=lambda rows: [int(x) for (x,) in rows])

    first, second = make(), make()
    list(first)
    loop = first
    if is_within_epoch:
        next(loop := iter(first))
    second.load_state_dict(first.state_dict())
    assert list(second) + list(second) == list(loop) + list(first)


class Told(pytorch.TensorDataset):
    def set_epoch(self, epoch):
        self.epoch = epoch


@pytest.mark.parametrize("sampler", [None, range(23)])
def test_lightning_can_tell_any_loader_that_a_later_epoch_begins(sampler):
    loader = DataLoader(Told(torch.zeros(23)), 5, sampler=sampler)
    loader.load_state_dict(state_after_one(loader))
    loader.batch_sampler.sampler.set_epoch(1)
    assert len(list(loader)) == 5
