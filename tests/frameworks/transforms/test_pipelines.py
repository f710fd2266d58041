"""The usual recipes become the pipelines that one would write by hand."""

import pickle

import headrace as hr
import pytest
import torch
from comparing import BICUBIC, MEAN, NEAREST, STD, name_of, noise, stream_of
from headrace.torch._transforms import convert
from timm.data import create_transform, rand_augment_transform
from torchvision import models
from torchvision import transforms as v1
from torchvision.transforms import v2

FLOATS = f"scale_and_shift(1/255, 0) | normalize({list(MEAN)}, {list(STD)})"
TRAINING = f"random_resized_crop(224, 224) | random_flip | {FLOATS}"
EVALUATION = f"resize(256) | center_crop(224, 224) | {FLOATS}"
V1_FLOATS = [v1.ToTensor(), v1.Normalize(MEAN, STD)]
V2_FLOATS = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD), v2.ToPureTensor()]


def assert_becomes(transform, text):
    assert str(convert(transform)) == str(hr.parse_pipeline(text))


@pytest.mark.parametrize(
    ("transforms", "text"),
    [
        ([v1.RandomResizedCrop(224), v1.RandomHorizontalFlip(), *V1_FLOATS], TRAINING),
        (
            [v2.ToImage(), v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), *V2_FLOATS],
            TRAINING,
        ),
        ([create_transform(224, is_training=True, color_jitter=None)], TRAINING),
        ([v1.Resize(256), v1.CenterCrop(224), *V1_FLOATS], EVALUATION),
        ([v2.ToImage(), v2.Resize(256), v2.CenterCrop(224), *V2_FLOATS], EVALUATION),
        ([models.ResNet18_Weights.DEFAULT.transforms()], EVALUATION),
        ([create_transform(224)], EVALUATION),
        (
            [v1.ToTensor(), v1.RandomCrop(32, 4), v1.RandomHorizontalFlip(), V1_FLOATS[1]],
            f"pad(4) | random_fixed_size_crop(32, 32) | random_flip | {FLOATS}",
        ),
        (
            [v1.Resize(40), v1.RandomCrop(32, pad_if_needed=True), v1.TrivialAugmentWide()],
            "resize(40) | random_fixed_size_crop(32, 32) | trivial_augment",
        ),
        (
            [v1.RandomApply([v1.RandomGrayscale(1)], 0.2), v1.CenterCrop(8)],
            "sometimes(0.2, grayscale(3))"
            " | pad_if_smaller(8, 8, placement=center) | center_crop(8, 8)",
        ),
        (
            [v2.RandomResizedCrop(8), v2.RandomChoice([v2.RandomInvert(), v2.RandomEqualize()])],
            "random_resized_crop(8, 8) | one_of(invert(0.5), equalize(0.5))",
        ),
    ],
)
def test_a_recipe_is_the_plain_pipeline_and_has_one_shape(transforms, text):
    transform = v1.Compose(transforms)
    assert_becomes(transform, text)
    images = [noise(40, 50), noise(45, 41)]
    shape = v2.functional.get_dimensions(transform(images[0]))
    assert (stream_of(images) | convert(transform)).schema["features"].shape == tuple(shape)


def test_timms_recipe_for_deit_keeps_its_text():
    transform = create_transform(
        224,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.25,
        re_mode="pixel",
    )
    assert_becomes(
        transform,
        "random_resized_crop(224, 224, resample=bicubic) | random_flip"
        ' | rand_augment("rand-m9-mstd0.5-inc1", resample=bicubic, fill=[124, 116, 104])'
        f" | {FLOATS}"
        " | random_erasing(0.25, scale=[0.02, 1/3], ratio=[0.3, 3.33333333333], noise=true)",
    )


ONE_OPERATION = (
    'one_of(rand_augment("rand-m7-n1", resample=bilinear, fill=128),'
    ' rand_augment("rand-m7-n1", resample=bicubic, fill=128))'
)


@pytest.mark.parametrize(
    ("transform", "text"),
    [
        (rand_augment_transform("rand-m7-inc0"), f"{ONE_OPERATION} | {ONE_OPERATION}"),
        (
            rand_augment_transform("rand-n3-p0.25-mstd200-mmax15-m12", {"interpolation": 0}),
            'rand_augment("rand-m12-mstd101-mmax15-p0.25-n3", resample=nearest, fill=128)',
        ),
        (v2.RandAugment(3, 4, 11, BICUBIC, 9), "rand_augment(3, 12, resample=bicubic, fill=9)"),
        (
            v2.AugMix(5, 2, 4, 0.5, False, NEAREST, 9),
            "aug_mix(5, chains=2, depth=4, alpha=0.5, all_operations=false,"
            " resample=nearest, fill=9)",
        ),
        (v1.AugMix(interpolation=NEAREST), "aug_mix(resample=nearest)"),
    ],
    ids=name_of,
)
def test_a_policy_keeps_the_settings_that_change_few_images(transform, text):
    assert_becomes(transform, text)


def test_a_pipeline_outlives_its_transform_in_a_pickle():
    pipeline = convert(create_transform(224, is_training=True, interpolation="random", re_prob=0.5))
    assert str(pickle.loads(pickle.dumps(pipeline))) == str(pipeline)
