"""Applies torchvision's v2 transforms to annotated images. It runs in the peer's own environment.

usage: python torchvision_v2.py INPUT.npz OUTPUT.npz

Each chain's results are saved under the pipeline text that says the same in Headrace.
"""

import math
import sys

import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2


class Resize(v2.Resize):
    """For a mask, torchvision otherwise takes the nearest pixel half a pixel off Pillow's."""

    def transform(self, source, params):
        if not isinstance(source, tv_tensors.Mask):
            return super().transform(source, params)
        image = source.as_subclass(torch.Tensor)
        exact = v2.functional.resize(image, self.size, InterpolationMode.NEAREST_EXACT)
        return tv_tensors.Mask(exact)


def turn(degrees):
    radians = math.radians(degrees)
    return f"random_2d_rotation({radians}, minimum_rotation={radians}, mask_fill=255)"


IGNORED = {tv_tensors.Mask: 255, "others": 0}
CHAINS = {
    "random_flip(1)": [v2.RandomHorizontalFlip(1)],
    "random_flip(1, direction=vertical)": [v2.RandomVerticalFlip(1)],
    "center_crop(21, 30)": [v2.CenterCrop((21, 30))],
    "resize(96, 32)": [Resize((96, 32))],
    "resize(96)": [Resize(96)],
    "resize(32, 128)": [Resize((32, 128))],
    "pad(1, 2, 3, 4, mask_fill=255)": [v2.Pad((3, 1, 4, 2), IGNORED)],
    "center_resized_crop(96, 96)": [v2.CenterCrop(48), Resize((96, 96))],
    turn(25): [v2.RandomRotation((25, 25), fill=IGNORED)],
    turn(-110): [v2.RandomRotation((-110, -110), fill=IGNORED)],
    "resize(96) | center_crop(50, 70) | random_flip(1) | pad(3)": [
        Resize(96),
        v2.CenterCrop((50, 70)),
        v2.RandomHorizontalFlip(1),
        v2.Pad(3),
    ],
}


def main(given, made):
    data = np.load(given)
    results = {}
    for text, steps in CHAINS.items():
        chain = v2.Compose([*steps, v2.ClampBoundingBoxes()])
        outputs = []
        for image, mask, boxes, points in zip(
            data["image"], data["mask"], data["boxes"], data["keypoints"], strict=True
        ):
            size = image.shape[1:]
            example = {
                "image": tv_tensors.Image(image),
                "mask": tv_tensors.Mask(mask),
                "boxes": tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=size),
                "keypoints": tv_tensors.KeyPoints(points, canvas_size=size),
            }
            outputs.append(chain(example))
        for name in ("mask", "boxes", "keypoints"):
            results[f"{text}:{name}"] = np.stack([output[name].numpy() for output in outputs])
    np.savez(made, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
