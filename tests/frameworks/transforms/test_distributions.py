"""Random transforms have torchvision's and timm's distributions.

Both sides transform one picture many times. Each result is summed up in about fifty numbers, and
each number's two samples are compared as in Kolmogorov and Smirnov's test.
"""

import math

import numpy as np
import pytest
import torch
from comparing import (
    BILINEAR,
    MEAN,
    NEAREST,
    STD,
    as_array,
    form_of,
    given,
    library_results,
    name_of,
    native_results,
)
from headrace.torch._transforms import convert, translate
from PIL import Image
from timm.data import create_transform, rand_augment_transform
from timm.data.random_erasing import RandomErasing as TimmErasing
from timm.data.transforms import RandomResizedCropAndInterpolation
from torchvision import transforms as v1
from torchvision.transforms import v2

LIBRARY_DRAWS, NATIVE_DRAWS = 300, 900
# Samples of one distribution are further apart than this once in 100,000 comparisons.
LIMIT = math.sqrt(-math.log(1e-5 / 2) / 2 * (1 / LIBRARY_DRAWS + 1 / NATIVE_DRAWS))


def picture():
    """Red grows to the right, green downwards, and blue is rough."""
    down, across = np.mgrid[:24, :36]
    blue = np.random.default_rng(1).integers(40, 140, down.shape)
    return Image.fromarray(np.dstack([30 + 5 * across, 60 + 7 * down, blue]).astype(np.uint8))


def summary(images):
    """Of images of one shape: their sides, and each channel's roughness and means by region."""
    count, _, height, width = images.shape
    columns = [np.full((count, 2), [10 * height, 10 * width])]
    columns += [images.min((2, 3)), images.max((2, 3)), images.std((2, 3))]
    columns += [np.abs(np.diff(images, axis=axis)).mean((2, 3)) for axis in (2, 3)]
    for band in np.array_split(images, 3, axis=2):
        columns += [region.mean((2, 3)) for region in np.array_split(band, 4, axis=3)]
    return np.hstack(columns)


def summaries(results):
    """In levels, with floats taken to be levels over 255."""
    by_shape = {}
    for result in results:
        by_shape.setdefault(result.shape, []).append(result)
    unit = 1 if results[0].dtype == np.uint8 else 255
    return np.vstack([summary(np.array(same, np.float32) * unit) for same in by_shape.values()])


def distance(transform, pipeline, slack):
    """The widest gap between two cumulative shares, where values within `slack` count as equal."""
    results = library_results(transform, [picture()] * LIBRARY_DRAWS)
    theirs = [as_array(result) for result in results]
    ours = native_results(pipeline, [picture()] * NATIVE_DRAWS)
    assert {form_of(result) for result in results} == {translate(transform).gives}
    assert ours[0].dtype == theirs[0].dtype
    gaps = []
    for samples in zip(*(np.sort(summaries(side).T) for side in (ours, theirs)), strict=True):
        for first, second in (samples, samples[::-1]):
            below = np.searchsorted(first, first, "right") / len(first)
            gaps.append(
                np.max(below - np.searchsorted(second, first + slack, "right") / len(second))
            )
    return max(gaps)


def assert_alike(transform, slack=0.01):
    assert distance(transform, convert(transform), slack) < LIMIT


def in_both(library):
    return [
        library.RandomHorizontalFlip(0.2),
        library.RandomResizedCrop((8, 12), scale=(0.1, 0.4), ratio=(1.5, 3)),
        library.RandomCrop((20, 30), padding=(9, 0, 2, 5), fill=(255, 0, 0)),
        library.Compose(
            [
                library.CenterCrop((10, 36)),
                library.RandomCrop((18, 20), (0, 2), pad_if_needed=True, padding_mode="reflect"),
            ]
        ),
        library.RandomRotation((5, 40), fill=200),
        library.RandomAffine((-30, 0), (0.3, 0.05), (0.6, 1), (0, 25, -10, 0)),
        library.RandomPerspective(0.6, p=0.8),
        library.ColorJitter((1, 1.5), (0.3, 0.8), (0, 1), (0, 0.2)),
        library.RandomApply([library.Grayscale(3), library.Pad(2)], p=0.8),
        library.RandomChoice([library.Pad(1), library.Pad(2), library.Pad(3)], p=[6, 1, 3]),
        library.RandomOrder([library.Pad(3), library.RandomInvert(1), library.CenterCrop(20)]),
        given("floats", library, library.RandomErasing(0.8, (0.1, 0.3), (0.2, 0.6), (1, 0.5, 0))),
    ]


@pytest.mark.parametrize(
    "transform",
    [
        *in_both(v1),
        *in_both(v2),
        v1.RandomVerticalFlip(0.8),
        v1.RandomRotation((100, 300)),
        v1.RandomGrayscale(0.25),
        v1.RandomInvert(0.2),
        v1.RandomEqualize(0.2),
        v1.RandomAutocontrast(0.2),
        v1.RandomPosterize(2, 0.2),
        v1.RandomSolarize(100, 0.2),
        v1.RandomAdjustSharpness(4, 0.2),
        v1.GaussianBlur(5, (0.3, 0.9)),
        v2.RandomChannelPermutation(),
        v2.RandomPhotometricDistort(p=0.8),
        v2.RandomZoomOut(fill=(9, 99, 199), side_range=(1.2, 1.6), p=0.8),
        v2.RandomResize(10, 12),
        v2.ScaleJitter((10, 40), (1, 1.5)),
        v2.RandomErasing(0.8, value=250),
        given("floats", v2, v2.RandomErasing(0.8, value="random")),
        given("floats", v1, v1.RandomApply([v1.GaussianBlur(5, 2)], 0.2), v1.RandomCrop(16)),
        RandomResizedCropAndInterpolation(12, (1, 1), (1.5, 1.5), interpolation="random"),
        given("floats", v1, TimmErasing(0.8, 0.1, 0.3, 0.2, 0.6, device="cpu")),
        given("floats", v1, TimmErasing(0.8, mode="pixel", min_count=2, max_count=4, device="cpu")),
    ],
    ids=name_of,
)
def test_a_transform_has_the_librarys_distribution(transform):
    assert_alike(transform)


@pytest.mark.parametrize(
    "transform",
    [
        v1.TrivialAugmentWide(interpolation=BILINEAR, fill=255),
        v1.RandAugment(3, 8, num_magnitude_bins=11, fill=(255, 0, 0)),
        v1.AutoAugment(v1.AutoAugmentPolicy.SVHN),
        v2.AutoAugment(v2.AutoAugmentPolicy.CIFAR10, BILINEAR),
        given("bytes", v2, v2.RandAugment()),
        v1.AugMix(
            9, mixture_width=1, chain_depth=1, alpha=4.0, all_ops=False, interpolation=NEAREST
        ),
        rand_augment_transform("rand-m9-mstd0.5-inc1"),
        rand_augment_transform("rand-m3-n3-p0.9", {"interpolation": Image.NEAREST}),
        rand_augment_transform("rand-m18-mmax15-mstd101-n1-p1-inc1", {"img_mean": (255, 0, 0)}),
        create_transform(
            16, is_training=True, auto_augment="rand-m9-inc1", mean=(0.5,) * 3, std=(1,) * 3
        ),
    ],
    ids=name_of,
)
def test_a_policy_has_the_librarys_distribution(transform):
    assert_alike(transform, slack=1)


def test_the_usual_recipe_on_tensors_has_the_librarys_distribution():
    changes = [v2.RandomResizedCrop(16), v2.RandomHorizontalFlip(), v2.ColorJitter(0.4, 0.4, 0.4)]
    floats = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD), v2.RandomErasing()]
    assert_alike(given("bytes", v2, *changes, *floats), slack=1 / min(STD))


@pytest.mark.parametrize(
    ("transform", "mistake"),
    [
        (v1.RandomRotation(2), "random_2d_rotation(2)"),
        (v1.RandomRotation((5, 40)), "random_affine([5, 40])"),
        (v1.RandomAffine(0, (0.3, 0.05)), "random_affine(0, [0.05, 0.3])"),
        (v1.RandomResizedCrop(8, ratio=(1.5, 3)), "random_resized_crop(8, 8, ratio=[1/3, 2/3])"),
        (v1.RandomHorizontalFlip(0.2), "random_flip"),
        (v1.RandomCrop(20, (9, 0, 2, 5)), "pad(0, 5, 2, 9) | random_fixed_size_crop(20, 20)"),
        (v1.RandAugment(3, 24), "rand_augment"),
        (v1.AutoAugment(v1.AutoAugmentPolicy.SVHN), "auto_augment(cifar10)"),
    ],
    ids=name_of,
)
def test_the_comparison_tells_a_wrong_parameter(transform, mistake):
    assert distance(transform, mistake, slack=1) > LIMIT


@pytest.mark.parametrize(
    "step",
    [
        v1.RandomHorizontalFlip(),
        v1.RandomApply([v1.RandomHorizontalFlip(1)]),
        v2.RandomChoice([v2.RandomHorizontalFlip(1), v2.Identity()]),
        v2.RandomApply([v2.RandomHorizontalFlip(0.625)], p=0.8),
    ],
    ids=name_of,
)
def test_two_equal_steps_draw_independently(step):
    """With the same draws, the second flip would always undo the first."""
    results = native_results(convert(v1.Compose([step, step])), [picture()] * NATIVE_DRAWS)
    flipped = np.mean([result[0, 0, 0] > result[0, 0, -1] for result in results])
    assert abs(flipped - 0.5) < 4 * math.sqrt(0.25 / NATIVE_DRAWS)
