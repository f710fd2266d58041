"""PyTorch's arguments and attributes, on a data set that runs natively."""

import copy
import inspect
import itertools
import pickle

import headrace as hr
import pytest
import torch
from headrace.torch import DataLoader
from pair import assert_same, compare, is_native, labels, numbered
from timm.data.loader import MultiEpochsDataLoader, _RepeatSampler
from torch.utils import data as pytorch


def seeded():
    return torch.Generator().manual_seed(5)


@pytest.mark.parametrize(
    "options",
    [
        lambda: {},
        lambda: {"batch_size": None},
        lambda: {"batch_size": 4, "shuffle": True, "drop_last": True},
        lambda: {"batch_size": 4, "shuffle": True, "num_workers": 2},
        lambda: {"batch_size": 4, "shuffle": True, "num_workers": 1, "persistent_workers": True},
        lambda: {"batch_size": 4, "shuffle": True, "generator": seeded()},
        lambda: {"batch_size": 30, "sampler": pytorch.WeightedRandomSampler([1] * 23, 70)},
        lambda: {"batch_size": 4, "sampler": pytorch.SubsetRandomSampler(torch.arange(3, 12))},
        lambda: {"batch_size": 4, "sampler": pytorch.DistributedSampler(range(23), 2, 1)},
        lambda: {"batch_size": 2, "sampler": [5, -1, 5]},
        lambda: {"batch_sampler": [[3], [1, 2, 0], [*range(20)], (7, 7)]},
        lambda: {"batch_size": 50, "drop_last": True},
    ],
)
def test_the_batches_are_pytorchs(folder, options):
    assert is_native(compare(numbered(folder), options, epochs=3))


def test_it_has_pytorchs_arguments_in_their_order_and_its_attributes(folder):
    theirs = inspect.signature(pytorch.DataLoader).parameters.values()
    positional = [each for each in theirs if each.kind == each.POSITIONAL_OR_KEYWORD]
    ours = inspect.signature(DataLoader).parameters.values()
    for our, their in zip(ours, positional, strict=False):
        assert (our.name, our.default) == (their.name, their.default)

    data = numbered(folder)
    options = {"num_workers": 2, "prefetch_factor": 3, "timeout": 7, "in_order": False}
    loader, plain = (
        DataLoader(data, 4, True, **options),
        pytorch.DataLoader(data, 4, True, **options),
    )
    assert isinstance(loader, pytorch.DataLoader)
    for name, value in vars(plain).items():
        mine = getattr(loader, name)
        assert type(mine) is type(value) if "sampler" in name else mine == value
    assert len(iter(loader)) == 6
    with pytest.raises(ValueError, match="mutually exclusive"):
        DataLoader(data, shuffle=True, sampler=[0])
    with pytest.raises(TypeError, match="shufle"):
        DataLoader(data, shufle=True)
    with pytest.raises(IndexError):
        list(DataLoader(data, sampler=[23]))


class Curriculum:
    """It has no end, and goes by what the loop has last told it."""

    level = 0

    def __iter__(self):
        return ([self.level] for _ in itertools.count())


@pytest.mark.parametrize("workers", [0, 1])
def test_a_sampler_that_reacts_is_read_as_far_ahead_as_pytorch_reads_it(folder, workers):
    def seen(kind):
        sampler, levels = Curriculum(), []
        for _, y in itertools.islice(
            kind(numbered(folder), batch_sampler=sampler, num_workers=workers), 6
        ):
            levels.append(int(y))
            sampler.level += 1
        return levels

    assert seen(DataLoader) == seen(pytorch.DataLoader)


def test_loops_may_overlap_and_be_left(folder):
    loader = DataLoader(numbered(folder), 12)
    whole = [[*range(12)], [*range(12, 23)]]
    assert [(y.tolist(), labels(loader)) for _, y in loader] == [(each, whole) for each in whole]
    next(iter(loader))
    assert labels(loader) == whole


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_loader_that_has_run_can_be_copied(folder, duplicate):
    loader = DataLoader(numbered(folder), 5, sampler=pytorch.SequentialSampler(range(23)))
    expected = list(loader)
    twin = duplicate(loader)
    assert_same(list(twin), expected)
    assert is_native(twin.explain())


def test_a_subclass_keeps_its_attributes_and_may_make_iterators_itself(folder):
    class Own(DataLoader):
        def __init__(self, *values):
            self.transform = "mine"
            super().__init__(*values)
            self.device = "meta"

    loader = Own(numbered(folder), 12)
    assert labels(loader._get_iterator()) == [[*range(12)], [*range(12, 23)]]
    assert (next(iter(loader))[0].device.type, loader.transform) == ("cpu", "mine")
    assert len(labels(loader._get_iterator())) == 2


def test_timms_endless_loader_works_on_headraces_data():
    endless = {name: vars(MultiEpochsDataLoader)[name] for name in ["__len__", "__iter__"]}

    class Endless(DataLoader):
        def __init__(self, *values):
            super().__init__(*values)
            self.__dict__["batch_sampler"] = _RepeatSampler(self.batch_sampler)
            self.iterator = super().__iter__()

        __len__, __iter__ = endless["__len__"], endless["__iter__"]

    loader = Endless(hr.ArrayDataset({"x": [0, 1, 2]}), 2)
    assert [x.tolist() for _ in range(2) for (x,) in loader] == [[0, 1], [2]] * 2
