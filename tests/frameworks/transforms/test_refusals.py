"""What has no native equal is refused, by name and with advice."""

import functools
import pickle

import headrace as hr
import pytest
import torch
from comparing import (
    BICUBIC,
    BILINEAR,
    LANCZOS,
    MEAN,
    NEAREST,
    NEAREST_EXACT,
    STD,
    given,
    library_results,
    name_of,
    noise,
)
from headrace.torch._transforms import NotConvertible, convert
from timm.data import create_transform, rand_augment_transform
from timm.data.random_erasing import RandomErasing as TimmErasing
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2


def refusal(transform, mode="RGB"):
    with pytest.raises(NotConvertible) as raised:
        convert(transform, mode=mode)
    return raised.value


def trained(**options):
    return create_transform(32, is_training=True, **options)


class Resize(v1.Resize):
    pass


class ToTensor:
    def __call__(self, image):
        return image


def test_a_refusal_names_the_innermost_transform_and_gives_advice():
    error = refusal(v2.Compose([v2.Resize(8), v2.RandomApply([v2.RandomRotation(9, expand=True)])]))
    assert isinstance(error, hr.UsageError)
    assert error.obstacle == "RandomRotation has expand=True, and Headrace's keeps the size"
    assert str(error) == f"{error.obstacle}; {error.advice}"
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.obstacle, copy.advice) == (error.obstacle, error.advice)


def test_another_mode_is_the_callers_mistake():
    with pytest.raises(hr.UsageError, match="'RGB' or 'L', got 'RGBA'"):
        convert(v1.ToTensor(), mode="RGBA")


@pytest.mark.parametrize(
    ("transform", "obstacle"),
    [
        (Resize(8), "Resize is a subclass of Resize"),
        (ToTensor(), "ToTensor is code of your own"),
        (lambda image: image, "<lambda> is code of your own"),
        (functools.partial(v1.functional.resize, size=8), "partial is code of your own"),
        (v1.Lambda(abs), "Lambda is code of your own"),
        (v2.Lambda(abs), "Lambda is code of your own"),
        (v1.Compose([v1.ToTensor]), "ToTensor is a class"),
        (None, "NoneType is not a transform"),
        (v1.Compose(iter([v1.ToTensor()])), "Compose holds a list_iterator"),
        (v1.FiveCrop(8), "FiveCrop gives several images"),
        (v2.ElasticTransform(), "ElasticTransform fills the edges"),
        (v2.JPEG(50), "JPEG has no native equal"),
        (v1.Resize(8, max_size=12), "Resize has both size and max_size"),
        (v1.Resize(8, v1.InterpolationMode.BOX), "Resize has interpolation='box'"),
        (v1.RandomResizedCrop(8, (0.8, 1.2)), "scale must be [low, high] from 0 to 1"),
        (v1.RandomCrop(8, pad_if_needed=True), "RandomCrop has pad_if_needed"),
        (v1.Pad(-1), "Pad has a negative margin"),
        (v1.RandomAffine(9, center=(0, 0)), "RandomAffine has a center"),
        (v2.RandomRotation(9, center=(0, 0)), "RandomRotation has a center"),
        (v1.RandomPerspective(0.9), "RandomPerspective has distortion_scale=0.9"),
        (v1.GaussianBlur((3, 5)), "GaussianBlur has kernel_size=(3, 5)"),
        (v2.ScaleJitter((8, 8), (1, 1)), "ScaleJitter has one scale"),
        (v1.TrivialAugmentWide(20), "TrivialAugmentWide has num_magnitude_bins=20"),
        (v1.RandAugment(2, 9, 20), "RandAugment has num_magnitude_bins=20"),
        (v1.AugMix(), "AugMix warps with bilinear"),
        (v1.RandomApply([v1.Grayscale()]), "RandomApply gives images whose type or channels"),
        (v1.RandomChoice([v1.ToTensor(), v1.Pad(1)]), "RandomChoice gives images whose type"),
        (v1.RandomOrder([v1.Pad(1)] * 5), "RandomOrder has 5 transforms"),
        (given("bytes", v2, v1.RandomHorizontalFlip()), "is given a tv_tensors.Image"),
        (given("bytes", v2, v2.Resize(8, antialias=False)), "Resize has antialias=False"),
        (given("floats", v1, v1.RandomResizedCrop(8, antialias=None)), "has antialias=None"),
        (given("bytes", v2, v2.Resize(8, NEAREST)), "Resize takes other pixels"),
        (given("bytes", v2, v2.Resize(8, NEAREST_EXACT)), "Resize takes other pixels"),
        (given("bytes", v1, v1.Resize(8, BICUBIC)), "Resize has no bicubic"),
        (given("bytes", v2, v2.RandomRotation(9, BILINEAR)), "warps a tensor with bilinear"),
        (given("bytes", v2, v2.ColorJitter(hue=0.1)), "ColorJitter changes the hue"),
        (given("bytes", v2, v2.RandomErasing(value="random")), "writes normal noise into uint8"),
        (given("bytes", v2, v2.ToDtype(torch.int16, scale=True)), "converts uint8 to int16"),
        (given("floats", v2, v2.ToDtype(torch.uint8)), "converts float32 to uint8"),
        (given("floats", v2, v2.RandAugment()), "RandAugment is given float32"),
        (given("floats", v2, v2.RandomSolarize(0.5)), "RandomSolarize is given float32"),
        (given("floats", v2, v2.Resize(8), v2.ColorJitter(0.1)), "ColorJitter is given float32"),
        (
            given("floats", v2, v2.ToDtype(torch.float16), v2.Normalize(MEAN, STD)),
            "Normalize is given float16",
        ),
        (create_transform(32, crop_mode="border"), "ResizeKeepRatio rounds its sides"),
        (create_transform(32, crop_border_pixels=2), "TrimBorder has no native equal"),
        (trained(train_crop_mode="rkrc"), "ResizeKeepRatio rounds its sides"),
        (trained(auto_augment="original"), "AutoAugment is timm's"),
        (trained(auto_augment="augmix-m3"), "AugMixAugment is timm's"),
        (trained(auto_augment="rand-m9-t3a"), "RandAugment draws among other operations"),
        (trained(auto_augment="rand-m9-tweights"), "RandAugment draws its operations with weights"),
        (rand_augment_transform("rand-m9", {"translate_pct": 0.1}), "has translate_pct=0.1"),
        (rand_augment_transform("rand-m9", {"newer": 1}), "has the attribute 'newer'"),
        (trained(re_prob=0.5, re_mode="rand"), "RandomErasing erases with one random color"),
    ],
    ids=name_of,
)
def test_what_would_differ_is_refused(transform, obstacle):
    assert obstacle in refusal(transform).obstacle


@pytest.mark.parametrize(
    ("transform", "mode"),
    [
        (v1.Normalize(MEAN, STD), "RGB"),
        (v2.Normalize(MEAN, STD), "RGB"),
        (v1.ConvertImageDtype(torch.float32), "RGB"),
        (v1.RandomErasing(1), "RGB"),
        (TimmErasing(1, device="cpu"), "RGB"),
        (v1.ToPILImage(), "RGB"),
        (v1.Resize(8, "bilinear"), "RGB"),
        (v1.Resize((8, 8), max_size=12), "RGB"),
        (v1.Grayscale(2), "RGB"),
        (v1.Pad(1, fill=(1, 2, 3)), "L"),
        (v1.Compose([v1.Resize((8, 8)), v1.RandomCrop(9)]), "RGB"),
        (given("floats", v1, v1.ToTensor()), "RGB"),
        (given("floats", v1, v1.Normalize(MEAN, STD)), "L"),
        (given("floats", v1, v1.Normalize(0, 0)), "L"),
        (given("floats", v1, v1.Resize(8, LANCZOS)), "RGB"),
        (given("floats", v1, v1.Pad(1, fill=(0, 0, 0))), "RGB"),
        (given("floats", v1, v1.RandomEqualize(1)), "RGB"),
        (given("floats", v1, rand_augment_transform("rand-p1-n5")), "RGB"),
        (given("bytes", v2, v2.Normalize(MEAN, STD)), "RGB"),
        (given("bytes", v2, v2.RandomSolarize(256, 1)), "RGB"),
        (given("bytes", v2, v2.ToDtype({tv_tensors.Mask: torch.int64})), "RGB"),
    ],
    ids=name_of,
)
def test_what_the_library_fails_on_is_left_to_it(transform, mode):
    with pytest.raises((AttributeError, OSError, RuntimeError, TypeError, ValueError)):
        library_results(transform, [noise(20, 20, mode)])
    refusal(transform, mode)


@pytest.mark.parametrize("method", ["forward", "__call__", "transform", "make_params"])
def test_a_method_that_is_replaced_on_an_instance_is_refused(method):
    transform = v2.Resize(8)
    setattr(transform, method, lambda *arguments: None)
    assert refusal(transform).obstacle == f"Resize has had its {method} replaced"


@pytest.mark.parametrize(("kind", "method"), [(v1.RandomCrop, "get_params"), (v2.Pad, "forward")])
def test_a_method_that_is_replaced_on_the_class_is_refused(kind, method, monkeypatch):
    wrapper = functools.wraps(getattr(kind, method))(lambda *arguments: None)
    monkeypatch.setattr(kind, method, wrapper)
    assert f"has had its {method} replaced" in refusal(kind(8)).obstacle


@pytest.mark.parametrize("register", ["register_forward_hook", "register_forward_pre_hook"])
def test_hooks_are_refused_while_they_are_there(register):
    transform = v1.Resize(8)
    with getattr(transform, register)(lambda *arguments: None):
        assert refusal(transform).obstacle == "Resize has forward hooks"
    assert str(convert(transform)) == "resize(8)"


def test_hooks_on_all_modules_are_refused():
    with torch.nn.modules.module.register_module_forward_hook(lambda *arguments: None):
        assert refusal(v1.Resize(8)).obstacle == "Resize has forward hooks"


def test_the_attributes_of_another_version_are_refused():
    newer, older = v2.Resize(8), v1.Resize(8)
    newer.gamma = 2.2
    del older.antialias
    assert "has the attribute 'gamma'" in refusal(newer).obstacle
    assert "lacks the attribute 'antialias'" in refusal(older).obstacle


def test_an_assignment_counts_only_where_the_library_heeds_it():
    crop, policy, pad = v2.RandomResizedCrop(8), v1.AutoAugment(), v2.Pad(1, fill=5)
    crop.ratio = (1, 2)
    policy.policy = v1.AutoAugmentPolicy.SVHN
    pad.fill, pad.padding = 9, 2
    assert "has had its ratio changed" in refusal(crop).obstacle
    assert "has had its policies changed" in refusal(policy).obstacle
    assert str(convert(pad)) == "pad(2, fill=5)"


def test_an_attribute_of_an_unforeseen_type_is_refused():
    crop = v2.RandomResizedCrop(8)
    crop._log_ratio = (-0.3, 0.3)
    assert "RandomResizedCrop has an attribute that cannot be read" in refusal(crop).obstacle


@pytest.mark.parametrize(("name", "content"), [("prob", 1), ("aug_fn", print), ("newer", 1)])
def test_timms_policy_is_refused_once_an_operation_is_changed(name, content):
    policy = rand_augment_transform("rand-m9")
    setattr(policy.ops[3], name, content)
    assert refusal(policy).obstacle.startswith("RandAugment")


@pytest.mark.parametrize("content", [None, "half", float("nan"), [0.5], {}])
def test_an_attribute_that_is_no_number_never_becomes_a_default(content):
    transform = v1.RandomHorizontalFlip()
    transform.p = content
    assert refusal(transform).obstacle == f"RandomHorizontalFlip has p={content!r}"
