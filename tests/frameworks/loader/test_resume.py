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


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"shuffle": True},
        lambda: {"shuffle": True, "num_workers": 1, "device": "cpu"},
        lambda: {"shuffle": True, "generator": torch.Generator().manual_seed(2)},
        lambda: {"sampler": pytorch.DistributedSampler(range(23), 1, 0)},
    ],
)
@pytest.mark.parametrize("is_native", [True, False])
def test_the_rest_of_the_epoch_is_that_of_the_unbroken_run(folder, options, is_native):
    data = numbered(folder, AUGMENTED) if is_native else ROWS
    first, second = DataLoader(data, 5, **options()), DataLoader(data, 5, **options())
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
    with pytest.raises(hr.UsageError, match="has 5 batches, and this loader's 4"):
        DataLoader(ROWS, 6).load_state_dict(state)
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
    with pytest.warns(UserWarning, match="starts its saved epoch again"):
        assert [int(each) for each in loader] == [0, 1, 2]
