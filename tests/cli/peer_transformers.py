"""Runs torchvision's, timm's and OpenCV's transforms, in the peer's own environment.

usage: python peer_transformers.py INPUT.npz OUTPUT.npz

Each result is saved under its kind and the pipeline text that says the same in Headrace.
"""

import json
import random
import sys
from unittest import mock

import cv2
import numpy as np
import torch
from PIL import Image
from pycocotools import mask as coco
from timm.data import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD, create_transform, rand_augment_transform
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional

BILINEAR, BICUBIC = InterpolationMode.BILINEAR, InterpolationMode.BICUBIC
DRAWS = 2000


def planes(image):
    return np.asarray(image).transpose(2, 0, 1)


def timm_policy(config):
    return rand_augment_transform(config, {"interpolation": Image.BILINEAR})


def exact_linspace(first, last, count):
    """PyTorch's own makes a shift of 16 pixels 15.999999, and so 15, on some processors."""
    steps = torch.arange(count, dtype=torch.float64)
    return (first * (count - 1 - steps) + last * steps) / (count - 1)


# These have few enough results to meet them all.
FINITE = {
    "trivial_augment(bilinear)": (v2.TrivialAugmentWide(interpolation=BILINEAR), 12000),
    "rand_augment(1, 17, fill=9)": (v2.RandAugment(1, 17, fill=9), 600),
    'rand_augment("rand-m7-n1-p1-inc0")': (timm_policy("rand-m7-n1-p1-inc0"), 600),
    'rand_augment("rand-m13-mmax20-n1-inc1")': (timm_policy("rand-m13-mmax20-n1-inc1"), 1200),
}
ENDLESS = {
    "rand_augment": v2.RandAugment(),
    'rand_augment("rand-m9-mstd0.5-inc1")': timm_policy("rand-m9-mstd0.5-inc1"),
    'rand_augment("rand-m8-mstd101-n3")': timm_policy("rand-m8-mstd101-n3"),
    **{f"auto_augment({each.value})": v2.AutoAugment(each) for each in v2.AutoAugmentPolicy},
    "aug_mix": v2.AugMix(),
    "aug_mix(9, chains=2, depth=2, alpha=0.3, all_operations=false)": v2.AugMix(
        9, 2, 2, 0.3, False
    ),
}
ON_BOXES = {
    "random_affine(20, [0.1, 0.2], [0.7, 1.2], 10, [0, 15])": v2.RandomAffine(
        20, (0.1, 0.2), (0.7, 1.2), (-10, 10, 0, 15)
    ),
    "random_perspective": v2.RandomPerspective(),
    "random_zoom_out": v2.RandomZoomOut(),
    "random_iou_crop": v2.RandomIoUCrop(),
    "scale_jitter(90, 90)": v2.ScaleJitter((90, 90)),
    "random_resize(30, 99)": v2.RandomResize(30, 100),
    "random_resize(30, 90, step=30, longest_side=100)": v2.RandomShortestSize([30, 60, 90], 100),
}


def affine(resample, *parts):
    return lambda image: functional.affine(image, *parts, interpolation=resample, fill=7)


FIXED = {
    "resize_longest_side(50)": v2.Resize(None, max_size=50),
    "random_resize(41, 41, longest_side=53)": v2.RandomShortestSize([41], 53),
    "pad_to_size(70, 101, center, fill=3)": v2.Pad((10, 5, 11, 5), 3),
    "pad_if_smaller(10, 99, mode=reflect)": v2.Pad((0, 0, 19, 0), padding_mode="reflect"),
    "pad_to_multiple(32)": v2.Pad((0, 0, 16, 4)),
    **{
        f"random_affine([33, 33], 0, 1.3, [9, 9], [-14, -14], {each.value}, fill=7)": affine(
            each, 33, [0, 0], 1.3, [9, -14]
        )
        for each in (InterpolationMode.NEAREST, BILINEAR, BICUBIC)
    },
    "random_affine(scale=0.73, fill=7)": affine(InterpolationMode.NEAREST, 0, [0, 0], 0.73, [0, 0]),
}
EVALUATION = {
    "timm": create_transform(32),
    "deit3": create_transform(32, interpolation="bicubic", crop_pct=1),
    "mae": create_transform(32, interpolation="bicubic"),
    "clip": create_transform(
        32,
        interpolation="bicubic",
        crop_pct=1,
        mean=OPENAI_CLIP_MEAN,
        std=OPENAI_CLIP_STD,
    ),
}


def clahe(pixels, limit, tiles):
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(limit, (tiles, tiles)).apply(lab[..., 0].copy())
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def with_opencv(data):
    pixels = np.ascontiguousarray(data["picture"].transpose(1, 2, 0))
    rising = np.eye(11, dtype=np.float32)[::-1] / 11
    results = {
        "clahe(2.5, 4)": clahe(pixels, 2.5, 4),
        "median_blur(3)": cv2.medianBlur(pixels, 3),
        "median_blur(9)": cv2.medianBlur(pixels, 9),
        "motion_blur(7, 0)": cv2.blur(pixels, (7, 1)),
        "motion_blur(15, 45)": cv2.filter2D(pixels, -1, rising),
    }
    results = {f"opencv:{text}": planes(result) for text, result in results.items()}
    for name in ("elastic", "grid"):
        results[name] = planes(cv2.remap(pixels, *data[name], cv2.INTER_LINEAR))
    noise = np.random.default_rng(0).uniform(-1, 1, (50, 60, 80))
    results["smooth_noise"] = np.stack([cv2.GaussianBlur(each, (0, 0), 4) for each in noise])
    return results


def with_coco(data):
    encoded = coco.encode(np.asfortranarray(data["blobs"]))["counts"].decode()
    polygons = coco.merge(coco.frPyObjects(json.loads(str(data["polygons"])), 60, 80))
    return {"runs": encoded, "polygons": coco.decode(polygons)}


def main(given, made):
    for seed in (torch.manual_seed, random.seed, np.random.seed):
        seed(0)
    torch.set_num_threads(1)
    data = np.load(given)
    picture, small = (
        Image.fromarray(data[name].transpose(1, 2, 0)) for name in ("picture", "small")
    )
    results = with_opencv(data) | with_coco(data)
    with mock.patch("torch.linspace", exact_linspace):
        for text, (policy, count) in FINITE.items():
            results[f"finite:{text}"] = [planes(policy(small)) for _ in range(count)]
    for text, policy in ENDLESS.items():
        results[f"endless:{text}"] = [planes(policy(small)) for _ in range(DRAWS)]
    boxes = tv_tensors.BoundingBoxes(data["box"], format="XYXY", canvas_size=(60, 80))
    for text, step in ON_BOXES.items():
        parameters = (step.make_params([boxes]) for _ in range(DRAWS))
        moved = [
            step.transform(boxes, each) if random.random() < getattr(step, "p", 1) else boxes
            for each in parameters
        ]
        results[f"boxes:{text}"] = [
            functional.clamp_bounding_boxes(each)[0].numpy() for each in moved
        ]
    results |= {f"fixed:{text}": planes(step(picture)) for text, step in FIXED.items()}
    results |= {f"recipe:{name}": step(picture).numpy() for name, step in EVALUATION.items()}
    results["ten_crop"] = [planes(each) for each in functional.ten_crop(picture, (21, 33))]
    corners = [[0, 0], [79, 0], [79, 59], [0, 59]]
    results["perspective"] = [
        planes(functional.perspective(picture, corners, moved.tolist()))
        for moved in data["corners"]
    ]
    np.savez(made, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
