"""Runs a transform and its pipeline on the same images."""

import random

import headrace as hr
import numpy as np
import torch
from headrace.torch._transforms import translate
from PIL import Image
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

torch.set_num_threads(1)

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NEAREST = v1.InterpolationMode.NEAREST
NEAREST_EXACT = v1.InterpolationMode.NEAREST_EXACT
BILINEAR = v1.InterpolationMode.BILINEAR
BICUBIC = v1.InterpolationMode.BICUBIC
LANCZOS = v1.InterpolationMode.LANCZOS


def noise(height, width, mode="RGB"):
    """Neighbours are unrelated, so a pixel from the wrong place shows."""
    levels = np.random.default_rng([height, width]).integers(12, 240, (height, width, 3), np.uint8)
    return Image.fromarray(levels).convert(mode)


def given(form, library, *transforms):
    """A `Compose` that hands `transforms` a Pillow image, a tensor of bytes or one of floats."""
    starts = {
        (v1, "bytes"): [v1.PILToTensor()],
        (v1, "floats"): [v1.ToTensor()],
        (v2, "bytes"): [v2.ToImage()],
        (v2, "floats"): [v2.ToImage(), v2.ToDtype(torch.float32, scale=True)],
    }
    start = [] if form == "pillow" else starts[library, form]
    return library.Compose([*start, *transforms])


def as_array(result):
    """With the channels first."""
    if isinstance(result, Image.Image):
        return np.atleast_3d(np.asarray(result)).transpose(2, 0, 1)
    return result.numpy()


def form_of(result):
    forms = {Image.Image: "pillow", torch.Tensor: "tensor", tv_tensors.Image: "image"}
    return forms[type(result)]


def stream_of(images):
    features = hr.RaggedArray.from_rows([as_array(image) for image in images])
    data = hr.ArrayDataset({"features": features, "targets": np.arange(len(images))})
    return hr.DataStream(data, hr.SequentialScheme(len(images)))


def native_results(pipeline, images):
    with hr.Loader(stream_of(images) | pipeline, workers=1) as loader:
        batch = next(iter(loader))
        np.testing.assert_array_equal(batch["targets"], np.arange(len(images)), strict=True)
        return [np.array(row) for row in batch["features"]]


def library_results(transform, images):
    random.seed(1)
    np.random.seed(1)
    torch.manual_seed(1)
    return [transform(image) for image in images]


def differences(transform, mode="RGB", sizes=((37, 53), (48, 30), (21, 21))):
    """How far each native value is from the library's, once types and shapes have agreed."""
    images = [noise(*size, mode) for size in sizes]
    translation = translate(transform, mode)
    ours = native_results(translation.pipeline, images)
    found = []
    for native, result in zip(ours, library_results(transform, images), strict=True):
        theirs = as_array(result)
        assert translation.gives == form_of(result)
        assert (native.dtype, native.shape) == (theirs.dtype, theirs.shape)
        found.append(np.abs(native.astype(float) - theirs).ravel())
    return np.concatenate(found)


def name_of(value):
    """For pytest's ids."""
    if value in (v1, v2):
        return "v1" if value is v1 else "v2"
    if isinstance(value, v1.Compose | v2.Compose) and isinstance(value.transforms, list):
        return "+".join(type(member).__name__ for member in value.transforms)
    return type(value).__name__ if callable(value) else None
