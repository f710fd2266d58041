"""The transformers. scripts/write_transformers.py writes this file from their tables in C++."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import DTypeLike

from headrace._handle import Names
from headrace._pipeline import Transformer
from headrace._schema import BoxFormat, SourceKind

Resample = Literal["nearest", "bilinear", "bicubic"]
# A number is drawn from low to high. One number stands for both.
Bounds = tuple[float, float] | float


@dataclass(frozen=True)
class Batching(Transformer):
    """Deals the examples into batches of another size, as Fuel's `Batch` does.

    The stream becomes sequential.

    Args:
        drop_last: Leaves out an epoch's last batch when it is short.
    """

    _name = "batch"
    batch_size: int
    _: KW_ONLY
    drop_last: bool = False


@dataclass(frozen=True)
class Bucketize(Transformer):
    """Adds an id for each column: one for a missing cell, and then one for each bucket.

    Args:
        columns: Left empty, all that hold numbers.
        buckets: The most buckets that `fit` makes for a column.
        boundaries: Learnt: for each column, where each bucket but the first starts.
        into: The sources that get the ids.
    """

    _name = "bucketize"
    columns: Names = ()
    _: KW_ONLY
    buckets: int = 16
    boundaries: Sequence[Sequence[float]] = ()
    into: Names = ("wide",)


@dataclass(frozen=True)
class Cast(Transformer):
    """Converts the elements.

    To an integer type, fractions are dropped, values out of range become the nearest limit, and NaN
    becomes 0. To a float, values are rounded to the nearest, and a tie to the even one. To bool,
    all but 0 is true.

    Args:
        which_sources: The sources to change.
    """

    _name = "cast"
    dtype: DTypeLike
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class CenterCrop(Transformer):
    """Cuts out the middle of an image.

    Args:
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "center_crop"
    height: int
    width: int
    _: KW_ONLY
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class CenterResizedCrop(Transformer):
    """Cuts out the largest centred window with the result's proportions, and resamples it.

    Args:
        resample: Pillow's filter. When shrinking, all but nearest are antialiased.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first.
    """

    _name = "center_resized_crop"
    height: int
    width: int
    _: KW_ONLY
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()
    reduced_decode: bool = False


@dataclass(frozen=True)
class ChannelsFirst(Transformer):
    """Makes an image (channel, height, width).

    Args:
        which_sources: The sources to change.
    """

    _name = "channels_first"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ChannelsLast(Transformer):
    """Makes an image (height, width, channel).

    Nothing that needs an image may follow it.

    Args:
        which_sources: The sources to change.
    """

    _name = "channels_last"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ColorJitter(Transformer):
    """Changes a uint8 image's brightness, contrast, saturation and hue, in a random order.

    Each is how far from no change a draw may go either way, or its bounds. The first three are
    factors, and `hue` is a share of the colour circle, from -0.5 to 0.5.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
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
class ConvertBoxes(Transformer):
    """Writes boxes in another format.

    Args:
        box_format: What the four numbers of a box are to be.
        which_sources: The boxes to convert; left empty, all.
    """

    _name = "convert_boxes"
    box_format: BoxFormat
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Cross(Transformer):
    """Adds one of `buckets` ids, by a hash of two or more columns together.

    Args:
        into: The sources that get the ids.
    """

    _name = "cross"
    columns: Names
    buckets: int
    _: KW_ONLY
    into: Names = ("wide",)


@dataclass(frozen=True)
class CutMix(Transformer):
    """Pastes a box from the image before it into each image of a batch.

    It blends `targets` by the box's area, as `Mixup` does.

    Args:
        alpha: The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.
        probability: The chance that a batch is mixed.
        classes: The number of classes, where the data does not name them.
        which_sources: The sources to change.
    """

    _name = "cut_mix"
    alpha: float = 1
    _: KW_ONLY
    probability: float = 1
    classes: int = 0
    which_sources: Names = ()


@dataclass(frozen=True)
class Declare(Transformer):
    """Says what a stored source is.

    It goes at the start of the pipeline.

    Args:
        kind: What it is.
        box_format: What the four numbers of a box are, as they are stored.
        belongs_to: The image that it annotates, or the boxes for which it has a row each.
        is_upright: Whether it was made on the image as that is shown, after its EXIF turn.
    """

    _name = "declare"
    source: str
    kind: SourceKind | None = None
    _: KW_ONLY
    box_format: BoxFormat | None = None
    belongs_to: str = ""
    is_upright: bool | None = None


@dataclass(frozen=True)
class Decode(Transformer):
    """Says what image files are decoded to.

    It goes at the start of the pipeline.

    Args:
        channels: 1 for grey, 3 for RGB or 4 for RGBA.
        dtype: For an image, uint8 or uint16.
        background: What shows through transparent pixels: a grey, or red, green and blue.
        which_sources: The sources to decode; left empty, the images.
    """

    _name = "decode"
    _: KW_ONLY
    channels: int | None = None
    dtype: DTypeLike | None = None
    background: float | Sequence[float] | None = None
    which_sources: Names = ()


@dataclass(frozen=True)
class FilterSources(Transformer):
    """Keeps these sources, in the stream's order.

    The others are not even read.
    """

    _name = "filter_sources"
    sources: Names


@dataclass(frozen=True)
class Flatten(Transformer):
    """Makes each example a vector, in row-major order.

    Args:
        which_sources: The sources to change.
    """

    _name = "flatten"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class GaussianBlur(Transformer):
    """Blurs an image with a square kernel, reflecting it at the edges.

    Args:
        kernel_size: The kernel's side, which is odd.
        sigma: The standard deviation, in pixels.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "gaussian_blur"
    kernel_size: int
    _: KW_ONLY
    sigma: Bounds = (0.1, 2)
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class Grayscale(Transformer):
    """Replaces an RGB image by its luma.

    Args:
        channels: The result's: 1, or 3 that are equal. By default 1, unless some images are left as
            they are.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "grayscale"
    channels: int | None = None
    _: KW_ONLY
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class HashBuckets(Transformer):
    """Adds an id for each column: one for a missing cell, or else one of `buckets` by a hash.

    Args:
        into: The sources that get the ids.
    """

    _name = "hash_buckets"
    columns: Names
    buckets: int
    _: KW_ONLY
    into: Names = ("categories", "wide")


@dataclass(frozen=True)
class MinimumImageDimensions(Transformer):
    """Enlarges an image, keeping its proportions, until it is at least `height` by `width`.

    Args:
        resample: Pillow's filter. When shrinking, all but nearest are antialiased.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "minimum_image_dimensions"
    height: int
    width: int
    _: KW_ONLY
    resample: Resample = "nearest"
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class Mixup(Transformer):
    """Blends each example of a batch with the one before it, and `targets` in the same proportion.

    Class numbers become float32 vectors of probabilities.

    Args:
        alpha: The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.
        probability: The chance that a batch is mixed.
        classes: The number of classes, where the data does not name them.
        which_sources: The sources to change.
    """

    _name = "mixup"
    alpha: float = 1
    _: KW_ONLY
    probability: float = 1
    classes: int = 0
    which_sources: Names = ()


@dataclass(frozen=True)
class Normalize(Transformer):
    """Gives `(value - mean) / std` as float32, computed in double and rounded once.

    Args:
        mean: One number, or one for each channel.
        std: One number, or one for each channel.
        which_sources: The sources to change.
    """

    _name = "normalize"
    mean: float | Sequence[float]
    std: float | Sequence[float]
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class OneHot(Transformer):
    """Makes each class number a float32 vector of zeros with a one at that place.

    Args:
        which_sources: The sources to change; left empty, `targets` or else the only label.
    """

    _name = "one_hot"
    classes: int
    _: KW_ONLY
    which_sources: Names = ()


class Pad(Transformer):
    """Adds margins around an image.

    Call `Pad(margin)` or `Pad(vertical, horizontal)` or `Pad(top, bottom, left, right)`.

    Args:
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "pad"

    def __init__(
        self,
        *values: int,
        margin: int | None = None,
        vertical: int | None = None,
        horizontal: int | None = None,
        top: int | None = None,
        bottom: int | None = None,
        left: int | None = None,
        right: int | None = None,
        mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant",
        fill: float | Sequence[float] = 0,
        mask_fill: float = 0,
        which_sources: Names = (),
        masks: Names = (),
    ) -> None:
        options = {
            "margin": margin,
            "vertical": vertical,
            "horizontal": horizontal,
            "top": top,
            "bottom": bottom,
            "left": left,
            "right": right,
            "mode": mode,
            "fill": fill,
            "mask_fill": mask_fill,
            "which_sources": which_sources,
            "masks": masks,
        }
        self._build(options, values)


@dataclass(frozen=True)
class Padding(Transformer):
    """Makes a ragged source dense, by filling each varying axis up to the batch's longest.

    It adds `<source>_mask`, over the varying axes: 1 for data and 0 for padding.

    Args:
        which_sources: The sources to pad; left empty, all ragged ones.
    """

    _name = "padding"
    value: float = 0
    _: KW_ONLY
    mask_dtype: DTypeLike = "float32"
    which_sources: Names = ()


@dataclass(frozen=True)
class Random2DRotation(Transformer):
    """Turns an image about its centre by a random angle, and keeps its size.

    Args:
        maximum_rotation: In radians, and anticlockwise.
        resample: Pillow's filter. When shrinking, all but nearest are antialiased.
        minimum_rotation: By default, as far the other way.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_2d_rotation"
    maximum_rotation: float = 3.141592653589793
    _: KW_ONLY
    resample: Resample = "nearest"
    minimum_rotation: float | None = None
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomErasing(Transformer):
    """Overwrites a rectangle of random size, shape and place, as torchvision does.

    Args:
        probability: The chance that an image is changed.
        scale: The rectangle's share of the image's area.
        ratio: Its height over its width; the logarithm is drawn uniformly.
        fill: One value, or one for each channel.
        noise: Puts random values in place of `fill`.
        which_sources: The sources to change.
    """

    _name = "random_erasing"
    probability: float = 0.5
    _: KW_ONLY
    scale: Bounds = (0.02, 0.33)
    ratio: Bounds = (0.3, 3.3)
    fill: float | Sequence[float] = 0
    noise: bool = False
    which_sources: Names = ()


@dataclass(frozen=True)
class RandomFixedSizeCrop(Transformer):
    """Cuts out a window; every position that fits is equally likely.

    Args:
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_fixed_size_crop"
    height: int
    width: int
    _: KW_ONLY
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomFlip(Transformer):
    """Mirrors an image at random.

    Args:
        probability: The chance that an image is changed.
        direction: `horizontal` swaps left and right.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_flip"
    probability: float = 0.5
    _: KW_ONLY
    direction: Literal["horizontal", "vertical"] = "horizontal"
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomResizedCrop(Transformer):
    """Cuts out a window of random size, shape and place, as torchvision does, and resamples it.

    Args:
        scale: The window's share of the image's area.
        ratio: Its width over its height; the logarithm is drawn uniformly.
        resample: Pillow's filter. When shrinking, all but nearest are antialiased.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first.
    """

    _name = "random_resized_crop"
    height: int
    width: int
    _: KW_ONLY
    scale: Bounds = (0.08, 1)
    ratio: Bounds = (0.75, 4 / 3)
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()
    reduced_decode: bool = False


class Resize(Transformer):
    """Resamples an image to a size, or so that its shorter side has a length.

    Call `Resize(height, width)` or `Resize(shorter_side)`.

    Args:
        shorter_side: Keeps the proportions; the longer side is rounded down.
        resample: Pillow's filter. When shrinking, all but nearest are antialiased.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first.
    """

    _name = "resize"

    def __init__(
        self,
        *values: int,
        height: int | None = None,
        width: int | None = None,
        shorter_side: int | None = None,
        resample: Resample = "bilinear",
        which_sources: Names = (),
        masks: Names = (),
        reduced_decode: bool = False,
    ) -> None:
        options = {
            "height": height,
            "width": width,
            "shorter_side": shorter_side,
            "resample": resample,
            "which_sources": which_sources,
            "masks": masks,
            "reduced_decode": reduced_decode,
        }
        self._build(options, values)


@dataclass(frozen=True)
class ScaleAndShift(Transformer):
    """Gives `value * scale + shift` as float32, computed in double and rounded once.

    Args:
        which_sources: The sources to change.
    """

    _name = "scale_and_shift"
    scale: float
    shift: float
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Standardize(Transformer):
    """Adds (x - mean) / deviation to the float32 `features`, or 0 for a missing cell.

    Args:
        columns: Left empty, all that hold numbers.
        means: Learnt: one for each column.
        deviations: Learnt: one for each column.
    """

    _name = "standardize"
    columns: Names = ()
    _: KW_ONLY
    means: Sequence[float] = ()
    deviations: Sequence[float] = ()


@dataclass(frozen=True)
class StandardizeTargets(Transformer):
    """Standardizes float32 `targets`.

    Data without them passes unchanged.

    Args:
        mean: Learnt.
        deviation: Learnt.
    """

    _name = "standardize_targets"
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True)
class Unpack(Transformer):
    """Delivers the examples one at a time, as batches of one.

    The stream becomes sequential.
    """

    _name = "unpack"


@dataclass(frozen=True)
class Vocabulary(Transformer):
    """Adds an id for each column: for a missing cell, for an unknown word, or for its word.

    Args:
        columns: Left empty, all that hold text.
        min_count: `fit` keeps only the words that come this often.
        max_words: Of those, it keeps this many of the commonest.
        words: Learnt: for each column, in the order of their ids.
        into: The sources that get the ids.
    """

    _name = "vocabulary"
    columns: Names = ()
    _: KW_ONLY
    min_count: int = 1
    max_words: int = 100000
    words: Sequence[Sequence[str]] = ()
    into: Names = ("categories", "wide")
