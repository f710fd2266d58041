"""Transforms that draw nothing give torchvision's and timm's values."""

import numpy as np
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
    differences,
    given,
    name_of,
    native_results,
    noise,
)
from headrace.torch._transforms import convert
from PIL import Image
from timm.data import create_transform
from timm.data import transforms as timm
from torchvision import models, tv_tensors
from torchvision import transforms as v1
from torchvision.transforms import v2

pytestmark = pytest.mark.filterwarnings("ignore:Anti-alias", "ignore:The transform `ToTensor")
both_versions = pytest.mark.parametrize("library", [v1, v2], ids=name_of)
both_modes = pytest.mark.parametrize("mode", ["RGB", "L"])

# Of float32, for values from 0 to 1 and the few operations that make them.
ROUNDING = 1e-5
LEVEL = 1 / 255

MOVES = [
    ("CenterCrop", {"size": (18, 15)}),
    ("CenterCrop", {"size": (40, 33)}),
    ("CenterCrop", {"size": 60}),
    ("Pad", {"padding": 3, "fill": 1}),
    ("Pad", {"padding": (2, 5), "padding_mode": "edge"}),
    ("Pad", {"padding": (1, 2, 3, 4), "padding_mode": "reflect", "fill": 9}),
    ("Pad", {"padding": [4], "padding_mode": "symmetric"}),
    ("RandomHorizontalFlip", {"p": 1}),
    ("RandomVerticalFlip", {"p": 1}),
    ("RandomInvert", {"p": 1}),
]
EXACT_ON_BYTES = [
    ("ColorJitter", {"brightness": (1.4, 1.4)}),
    ("RandomAdjustSharpness", {"sharpness_factor": 2, "p": 1}),
    ("RandomEqualize", {"p": 1}),
    ("RandomPosterize", {"bits": 3, "p": 1}),
    ("RandomSolarize", {"threshold": 100.5, "p": 1}),
]
WITHIN_A_LEVEL = [
    ("ColorJitter", {"contrast": (0.6, 0.6)}),
    ("ColorJitter", {"saturation": (1.9, 1.9)}),
    ("RandomAutocontrast", {"p": 1}),
]
COMPUTED_IN_FLOATS = [
    ("Grayscale", {}),
    ("Grayscale", {"num_output_channels": 3}),
    ("RandomGrayscale", {"p": 1}),
    ("Resize", {"size": 16}),
    ("Resize", {"size": [64]}),
    ("Resize", {"size": (24, 40)}),
]
ONLY_ON_PILLOW = [
    ("ColorJitter", {"hue": (-0.2, -0.2)}),
    ("Pad", {"padding": 2, "fill": 7.9}),
    ("RandomRotation", {"degrees": (25, 25), "interpolation": BILINEAR, "fill": 77}),
    ("RandomRotation", {"degrees": (-90, -90), "interpolation": BICUBIC}),
    ("Resize", {"size": 16, "antialias": False}),
    *[
        ("Resize", {"size": (24, 40), "interpolation": interpolation})
        for interpolation in (NEAREST, NEAREST_EXACT, BICUBIC, LANCZOS, Image.BICUBIC)
    ],
]
WARPS = [
    ("RandomRotation", {"degrees": (25, 25), "fill": 1}),
    ("RandomRotation", {"degrees": (250, 250)}),
    ("RandomAffine", {"degrees": (25, 25), "scale": (1.2, 1.2), "shear": (10, 10, -5, -5)}),
    ("RandomAffine", {"degrees": 0, "shear": (-12, -12), "fill": 1}),
]


def cases(*tables):
    rows = [row for table in tables for row in table]
    return pytest.mark.parametrize(("name", "arguments"), rows, ids=[f"{n}{a}" for n, a in rows])


def differences_on(form, library, name, arguments):
    transform = given(form, library, getattr(library, name)(**arguments))
    return np.concatenate([differences(transform, mode) for mode in ("RGB", "L")])


@both_versions
@cases(MOVES, EXACT_ON_BYTES, WITHIN_A_LEVEL, COMPUTED_IN_FLOATS, ONLY_ON_PILLOW)
def test_a_pillow_image_gets_the_same_bytes(library, name, arguments):
    assert differences_on("pillow", library, name, arguments).max() == 0


@both_versions
@cases(MOVES, EXACT_ON_BYTES)
def test_a_tensor_gets_the_same_bytes(library, name, arguments):
    assert differences_on("bytes", library, name, arguments).max() == 0


@both_versions
@cases(WITHIN_A_LEVEL, COMPUTED_IN_FLOATS)
def test_a_tensor_of_bytes_is_within_a_level(library, name, arguments):
    assert differences_on("bytes", library, name, arguments).max() <= 1


@both_versions
@cases(MOVES, COMPUTED_IN_FLOATS, [("Pad", {"padding": 2, "fill": 0.3})])
def test_floats_are_within_rounding(library, name, arguments):
    # torchvision's luma weighs red by 0.2989, and Pillow's by 0.299.
    bound = ROUNDING + (1e-4 if "Grayscale" in name else 0)
    assert differences_on("floats", library, name, arguments).max() < bound


@both_versions
@cases(WITHIN_A_LEVEL, EXACT_ON_BYTES[:1])
def test_a_change_of_color_in_floats_is_within_a_level_and_a_half(library, name, arguments):
    assert differences_on("floats", library, name, arguments).max() < 1.5 * LEVEL


@both_versions
@pytest.mark.parametrize("form", ["pillow", "bytes", "floats"])
@cases(WARPS)
def test_a_warp_takes_the_same_pixels_but_for_ties(library, form, name, arguments):
    assert np.mean(differences_on(form, library, name, arguments) > ROUNDING) < 0.002


@both_versions
@pytest.mark.parametrize("interpolation", [BILINEAR, BICUBIC])
def test_a_smooth_affine_warp_of_a_pillow_image_is_within_a_level(library, interpolation):
    arguments = WARPS[2][1] | {"interpolation": interpolation}
    assert differences_on("pillow", library, "RandomAffine", arguments).max() <= 1


@both_versions
@pytest.mark.parametrize(("form", "bound"), [("pillow", 1), ("bytes", 1), ("floats", ROUNDING)])
def test_a_blur_is_within_rounding(library, form, bound):
    arguments = {"kernel_size": 7, "sigma": 1.3}
    assert differences_on(form, library, "GaussianBlur", arguments).max() <= bound


@pytest.mark.parametrize(
    ("library", "form", "interpolation", "bound"),
    [
        (v1, "floats", BICUBIC, ROUNDING),
        (v2, "floats", BICUBIC, ROUNDING),
        (v2, "floats", "lanczos", ROUNDING),
        (v2, "bytes", "bicubic", 2),
        (v2, "bytes", LANCZOS, 2),
    ],
    ids=name_of,
)
def test_the_wider_filters_resize_tensors_alike(library, form, interpolation, bound):
    arguments = {"size": (24, 40), "interpolation": interpolation}
    assert differences_on(form, library, "Resize", arguments).max() <= bound


@both_versions
@pytest.mark.parametrize("size", [(30, 47), (47, 30), (17, 101), (30, 31)])
def test_max_size_is_honoured_where_the_size_is_known(library, size):
    transform = library.Compose([library.Resize(size), library.Resize(20, max_size=27)])
    assert differences(transform).max() == 0


def test_max_size_alone_sets_the_longer_side():
    assert differences(v2.Resize(None, max_size=25)).max() == 0


@pytest.mark.parametrize(
    ("form", "library"), [("pillow", v1), ("pillow", v2), ("bytes", v2)], ids=name_of
)
def test_a_fill_may_have_a_level_for_each_channel(form, library):
    assert differences(given(form, library, library.Pad(2, fill=(10, 20, 30)))).max() == 0


@pytest.mark.parametrize("start", [v2.Identity(), v2.ToImage(), v2.PILToTensor()], ids=name_of)
def test_a_fill_is_looked_up_by_the_images_type(start):
    fill = {Image.Image: 10, tv_tensors.Image: (1, 2, 3), tv_tensors.Mask: 255, "others": 40}
    assert differences(v2.Compose([start, v2.Pad(2, fill=fill)])).max() == 0


@pytest.mark.parametrize(
    "shrink",
    [
        v2.Resize(8),
        v2.Resize(None, max_size=16),
        v2.CenterCrop(8),
        v2.RandomApply([v2.Resize(8)], 1),
    ],
    ids=name_of,
)
def test_a_crop_pads_again_once_an_image_has_shrunk(shrink):
    assert differences(v2.Compose([v2.Resize(40), shrink, v2.CenterCrop(20)])).max() == 0


@both_modes
@pytest.mark.parametrize(
    "transforms",
    [
        [v1.ToTensor()],
        [v1.ToTensor(), v1.Normalize(0.1307, 0.3081, inplace=True)],
        [v1.ToTensor(), v1.Normalize(np.array([0.5]), torch.tensor([0.25]))],
        [v1.ToTensor(), v1.Normalize([0.5], [0.5]), v1.CenterCrop(40), v1.Pad(1, fill=1)],
        [v1.ToTensor(), v1.ToPILImage(), v1.Resize(9, NEAREST)],
        [v1.PILToTensor(), v1.ConvertImageDtype(torch.float32)],
        [v1.PILToTensor(), v1.ToPILImage()],
        [v2.PILToTensor(), v2.PILToTensor(), v2.ToDtype(torch.int64)],
        [v2.ToPILImage(), v2.ToPureTensor(), v2.ToDtype(torch.float32), v2.ConvertImageDtype()],
        [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.ToPureTensor()],
        [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v1.Normalize([0.5], [0.5])],
        [v2.ToImage(), v2.ToDtype(torch.float32), v2.Normalize([0.5], [1])],
        [v2.ToImage(), v2.ToDtype(torch.float32), v2.ToDtype(torch.float32, scale=True)],
        [v2.ToImage(), v2.ToDtype(torch.float64, scale=True), v2.RandomHorizontalFlip(1)],
        [v2.ToImage(), v2.ToDtype(torch.float16)],
        [v2.ToImage(), v2.ToDtype({tv_tensors.Image: torch.float32, "others": None}, scale=True)],
        [v2.PILToTensor(), v2.ToDtype({tv_tensors.Image: torch.float32, "others": None})],
        [v1.ToTensor(), v2.ToImage(), v2.ToDtype(torch.uint8, scale=True)],
        [v2.RGB(), v1.ToTensor(), v2.Normalize(MEAN, STD)],
        [v1.ToTensor(), v2.RGB(), v1.Normalize(MEAN, STD)],
        [v1.Grayscale(3), timm.MaybeToTensor(), timm.MaybeToTensor(), timm.MaybePILToTensor()],
        [timm.CenterCropOrPad((40, 33), padding_mode="reflect"), timm.ToTensor()],
        [v1.Compose([]), torch.nn.Sequential(v1.Resize(9), torch.nn.Identity(), v1.Pad(1))],
        [v1.RandomApply(torch.nn.ModuleList([v1.Pad(1)]), p=1), v2.RandomApply([v2.Pad(2)], p=0)],
        [v1.RandomChoice([v1.Pad(1), v1.Pad(2)], p=[0, 3]), v2.RandAugment(num_ops=0)],
        [v1.ColorJitter(), v2.ColorJitter()],
    ],
    ids=lambda transforms: "-".join(type(transform).__name__ for transform in transforms),
)
def test_types_and_scales_are_followed_from_step_to_step(transforms, mode):
    assert differences(v1.Compose(transforms), mode).max() < ROUNDING


def test_the_deprecated_to_tensor_of_v2_passes_a_tensor_on():
    assert differences(v2.Compose([v2.ToTensor(), v2.ToTensor()])).max() < ROUNDING


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_floats_are_within_their_rounding(dtype):
    transform = v2.Compose([v2.ToImage(), v2.ToDtype(dtype, scale=True)])
    image = noise(20, 20)
    (ours,) = native_results(f"{convert(transform)} | cast(float32)", [image])
    np.testing.assert_allclose(ours, transform(image).float(), rtol=torch.finfo(dtype).eps)
    assert str(convert(transform)).endswith(f"cast({str(dtype).removeprefix('torch.')})")


@pytest.mark.parametrize(
    "transform",
    [
        models.ResNet50_Weights.IMAGENET1K_V2.transforms(),
        models.Swin_T_Weights.IMAGENET1K_V1.transforms(crop_size=31, resize_size=28),
        models.segmentation.FCN_ResNet50_Weights.DEFAULT.transforms(resize_size=32),
        models.detection.FasterRCNN_ResNet50_FPN_Weights.DEFAULT.transforms(),
        create_transform(32, interpolation="bicubic", crop_pct=0.95),
        create_transform((3, 24, 32), crop_mode="squash"),
        create_transform(32, use_prefetcher=True),
        create_transform(32, normalize=False),
        create_transform(32, is_training=True, no_aug=True, interpolation="random"),
    ],
    ids=name_of,
)
def test_the_presets_for_evaluation_give_their_values(transform):
    assert differences(transform).max() < ROUNDING
