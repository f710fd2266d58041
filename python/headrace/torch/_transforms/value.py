"""What a transform is given, and the native steps that make it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import headrace as hr
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal

Form = Literal["pillow", "tensor", "image"]


@dataclass(frozen=True)
class Value:
    """An image part of the way through a `Compose`.

    Attributes:
        stream: Images of any size, with `steps` applied. It is never read: it checks each step as
            that is added, and its schema has the shape.
        steps: What makes the value from the source's bytes.
        form: Its type in torchvision: a Pillow image, a plain tensor or a `tv_tensors.Image`.
        dtype: The name of its elements' type in torchvision.
        is_deferred: Whether it is float32 from 0 to 1 in torchvision, while `steps` still give
            the bytes. Crops and changes of color after `ToTensor` can then work on bytes.
        least_size: No image is lower or narrower, so a crop within this needs no padding.
    """

    stream: hr.DataStream
    steps: tuple[hr.Pipeline, ...] = ()
    form: Form = "pillow"
    dtype: str = "uint8"
    is_deferred: bool = False
    least_size: tuple[int, int] = (1, 1)

    @staticmethod
    def pillow(channels: int) -> "Value":
        """A Pillow image of any size, as a data set gives it to its transform."""
        images = [np.zeros((channels, side, side), np.uint8) for side in (5, 6)]
        data = hr.ArrayDataset({"features": hr.RaggedArray.from_rows(images)})
        return Value(hr.DataStream(data, hr.SequentialScheme(1)))

    @property
    def is_pillow(self) -> bool:
        return self.form == "pillow"

    @property
    def channels(self) -> int:
        return self.stream.schema["features"].shape[0]

    @property
    def size(self) -> tuple[int, int] | None:
        """The height and width, if all images have the same."""
        _, height, width = self.stream.schema["features"].shape
        return None if hr.varying in (height, width) else (height, width)

    def holds(self, height: int, width: int) -> bool:
        """Whether a window of that size fits in every image."""
        return height <= self.least_size[0] and width <= self.least_size[1]

    def then(self, step: hr.Pipeline) -> "Value":
        return replace(self, stream=self.stream | step, steps=(*self.steps, step))

    def at_least(self, height: int, width: int) -> "Value":
        return replace(self, least_size=(height, width))

    def computed(self) -> "Value":
        """The same value, with steps that give its own `dtype`."""
        if not self.is_deferred:
            return self
        return replace(self.then(hr.ScaleAndShift(1 / 255, 0)), is_deferred=False)

    def require_bytes(self) -> None:
        if self.dtype != "uint8":
            raise Refusal(f"is given {self.dtype}, and Headrace's takes bytes", WHILE_PILLOW)

    def require_bytes_or_float32(self) -> None:
        if self.dtype not in ("uint8", "float32"):
            raise Refusal(
                f"is given {self.dtype}, in which Headrace does not compute",
                f"work in float32, and convert to {self.dtype} last",
            )

    def require_tensor(self) -> None:
        if self.is_pillow:
            raise Refusal("is given a Pillow image, and needs a tensor", "put ToTensor() before it")
