"""torchvision's transforms in a `Mapping`, and in a data set under the cache."""

import functools
import sys

import headrace as hr
import numpy as np
import pytest
import torch
from torchvision import transforms
from torchvision.transforms import v2

IMAGES = np.random.default_rng(0).integers(1, 256, (6, 3, 8, 8), np.uint8)
FLIP = v2.RandomHorizontalFlip(1)


class Subclass(v2.RandomHorizontalFlip):
    pass


class MakesATensor(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.flip = FLIP

    def forward(self, image):
        return self.flip(torch.from_numpy(image)).numpy()


def mapped(function, **options):
    stream = hr.DataStream(hr.ArrayDataset({"features": IMAGES}), hr.SequentialScheme(6))
    (batch,) = hr.Loader(stream | hr.Mapping(function, **options))
    return batch["features"]


@pytest.mark.parametrize(
    "transform",
    [
        FLIP,
        FLIP.forward,
        FLIP.__call__,
        Subclass(),
        functools.partial(FLIP),
        functools.partial(v2.functional.resize, size=4),
        v2.Compose([FLIP]),
        torch.nn.Sequential(FLIP),
        transforms.Compose([transforms.ToTensor()]),
        transforms.functional.hflip,
    ],
)
def test_a_mapping_refuses_a_transform(transform):
    with pytest.raises(hr.UsageError, match=r"headrace\.torch\.convert\(transform\)"):
        hr.Mapping(transform)


def test_a_mapping_refuses_timms_own():
    # By where its class says it is from, since importing timm takes seconds.
    erasing = type("RandomErasing", (), {"__module__": "timm.data.random_erasing", "__call__": id})
    with pytest.raises(hr.UsageError, match="RandomErasing is a transform"):
        hr.Mapping(erasing())


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda image: FLIP(image), {}),
        (lambda image: 255 - v2.Compose([v2.RandomHorizontalFlip(0.01)])(image), {}),
        (lambda example: FLIP(example), {"whole_example": True}),
    ],
)
def test_a_function_that_gives_a_transform_the_array_is_an_error(function, options):
    with pytest.raises(hr.UsageError, match=r"RandomHorizontalFlip, which leaves it unchanged"):
        mapped(function, **options)


@pytest.mark.parametrize(
    "function",
    [
        lambda image: FLIP(torch.from_numpy(image)).numpy(),
        lambda image: v2.Compose([v2.ToImage(), FLIP])(image.transpose(1, 2, 0)).numpy(),
        lambda image: v2.Lambda(lambda array: array[..., ::-1])(image),
        MakesATensor(),
    ],
)
def test_a_function_that_makes_a_tensor_first_works(function):
    assert np.array_equal(mapped(function), IMAGES[..., ::-1])
    assert sys.getprofile() is None


class Augmented(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return len(IMAGES)

    def __getitem__(self, index):
        return self.transform(torch.from_numpy(IMAGES[index])), index


@pytest.mark.parametrize("transform", [v2.RandomHorizontalFlip(0.5), v2.RandomErasing(0.1)])
def test_a_data_sets_augmentation_is_neither_frozen_nor_offered_the_cache(transform):
    torch.manual_seed(0)
    stream = hr.DataStream(hr.CustomDataset(Augmented(transform)), hr.SequentialScheme(3))
    with hr.Loader(stream, cache_bytes="16M") as loader:
        epochs = [b"".join(batch["features"].tobytes() for batch in loader) for _ in range(40)]
        found = loader.profile()
    assert len(set(epochs[5:])) > 1
    assert (found.cache.hits, found.cache.refused) == (0, "Augmented")
    assert "cache" not in found.verdict.advice
