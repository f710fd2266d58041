"""What a transform is given, and the native steps that make it."""

from dataclasses import dataclass, replace
from typing import Literal

import headrace as hr

Form = Literal["pillow", "tensor", "image"]


@dataclass(frozen=True)
class Value:
    """An image part of the way through a `Compose`.

    Attributes:
        steps: What makes it from the source's bytes.
        form: Its type in torchvision: a Pillow image, a plain tensor or a `tv_tensors.Image`.
        dtype: The name of its elements' type in torchvision.
        is_deferred: Whether it is float32 from 0 to 1 in torchvision, while `steps` still give
            the bytes. Crops and changes of colour after `ToTensor` can then work on bytes.
        least_size: No image is lower or narrower, so a crop within this needs no padding.
    """

    channels: int
    steps: tuple[hr.Pipeline, ...] = ()
    form: Form = "pillow"
    dtype: str = "uint8"
    is_deferred: bool = False
    least_size: tuple[int, int] = (1, 1)

    @property
    def is_pillow(self) -> bool:
        return self.form == "pillow"

    def then(self, *steps: hr.Pipeline) -> "Value":
        return replace(self, steps=self.steps + steps)

    def at_least(self, height: int, width: int) -> "Value":
        return replace(self, least_size=(height, width))

    def computed(self) -> "Value":
        """The same value, with steps that give its own `dtype`."""
        if not self.is_deferred:
            return self
        return replace(self.then(hr.ScaleAndShift(1 / 255, 0)), is_deferred=False)
