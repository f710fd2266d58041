"""The transformers that change an example's values, type or layout."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import DTypeLike

from headrace._geometry import Bounds, PerChannel
from headrace._handle import Names
from headrace._pipeline import Transformer


@dataclass(frozen=True)
class ColorJitter(Transformer):
    """Changes a uint8 image's brightness, contrast, saturation and hue, in a random order.

    Each is how far from no change a draw may go either way, or its bounds. The first three are
    factors, and `hue` is a share of the colour circle, from -0.5 to 0.5.
    """

    _name = "color_jitter"
    brightness: Bounds = 0
    contrast: Bounds = 0
    saturation: Bounds = 0
    hue: Bounds = 0
    _: KW_ONLY
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class Grayscale(Transformer):
    """Replaces an RGB image by its luma, in 1 channel or 3.

    By default it is 1, unless some images are left as they are.
    """

    _name = "grayscale"
    channels: int | None = None
    _: KW_ONLY
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class GaussianBlur(Transformer):
    """Blurs an image with a square kernel whose side is odd; `sigma` is in pixels."""

    _name = "gaussian_blur"
    kernel_size: int
    _: KW_ONLY
    sigma: Bounds = (0.1, 2)
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class RandomErasing(Transformer):
    """Overwrites a rectangle of random size, shape and place, as torchvision does.

    `scale` bounds its share of the image's area, and `ratio` its height over its width. `noise`
    puts random values in place of `fill`.
    """

    _name = "random_erasing"
    probability: float = 0.5
    _: KW_ONLY
    scale: Bounds = (0.02, 0.33)
    ratio: Bounds = (0.3, 3.3)
    fill: PerChannel = 0
    noise: bool = False
    which_sources: Names = ()


@dataclass(frozen=True)
class ScaleAndShift(Transformer):
    """Gives `value * scale + shift` as float32, computed in double and rounded once."""

    _name = "scale_and_shift"
    scale: float
    shift: float
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Normalize(Transformer):
    """Gives `(value - mean) / std` as float32, computed in double and rounded once."""

    _name = "normalize"
    mean: PerChannel
    std: PerChannel
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Cast(Transformer):
    """Converts the elements.

    To an integer type, fractions are dropped, values out of range become the nearest limit, and NaN
    becomes 0.
    """

    _name = "cast"
    dtype: DTypeLike
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True, kw_only=True)
class Flatten(Transformer):
    """Makes each example a vector, in row-major order."""

    _name = "flatten"
    which_sources: Names = ()


@dataclass(frozen=True, kw_only=True)
class ChannelsLast(Transformer):
    """Makes an image (height, width, channel). Nothing that needs an image may follow it."""

    _name = "channels_last"
    which_sources: Names = ()


@dataclass(frozen=True)
class OneHot(Transformer):
    """Makes each class number a float32 vector of zeros with a one at that place.

    Unlike the other transformers, it changes `targets` by default.
    """

    _name = "one_hot"
    classes: int
    _: KW_ONLY
    which_sources: Names = ()
