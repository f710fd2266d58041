"""The transformers. scripts/write_transformers.py writes this file from their tables in C++."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import DTypeLike

from headrace._handle import Names
from headrace._pipeline import Transformer
from headrace._schema import BoxFormat, SourceKind

Resample = Literal["nearest", "bilinear", "bicubic", "lanczos"]
# A number is drawn from low to high. One number stands for both.
Bounds = tuple[float, float] | float


@dataclass(frozen=True)
class AugMix(Transformer):
    """Blends an image with the results of several chains of changes, as torchvision does.

    Args:
        severity: From 1 to 10.
        depth: The changes in each chain.
        alpha: Of the distributions that the shares are drawn from.
        all_operations: Whether brightness, saturation, contrast and sharpness are among the
            changes.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: For the bare pixels: one value, or one for each channel.
        which_sources: The sources to change.
    """

    _name = "aug_mix"
    severity: int = 3
    _: KW_ONLY
    chains: int = 3
    depth: Bounds = (1, 3)
    alpha: float = 1
    all_operations: bool = True
    resample: Resample = "bilinear"
    fill: float | Sequence[float] = 0
    which_sources: Names = ()


@dataclass(frozen=True)
class AutoAugment(Transformer):
    """Makes one of 25 learnt pairs of changes, as torchvision does.

    Args:
        policy: The data set for which it was learnt.
        resample: For shears, shifts and turns. By default nearest; or for timm's policies,
            bilinear.
        fill: For the pixels that those leave bare. By default 0; or for timm's policies, 128.
        mask_fill: For those of masks.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "auto_augment"
    policy: Literal["imagenet", "cifar10", "svhn"] = "imagenet"
    _: KW_ONLY
    resample: Resample | None = None
    fill: float | Sequence[float] = ()
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class Autocontrast(Transformer):
    """Stretches each channel so that it goes from 0 to 255.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "autocontrast"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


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
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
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
class Clahe(Transformer):
    """OpenCV's contrast-limited equalization of each tile.

    Of RGB, it changes the lightness in CIELAB.

    Args:
        clip_limit: How many times its even share a level may count.
        tiles: Down, and across.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "clahe"
    clip_limit: Bounds = (1, 4)
    tiles: int = 8
    _: KW_ONLY
    probability: float = 1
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
        label_smoothing: The share of each class number's probability that is spread evenly over all
            classes.
    """

    _name = "cut_mix"
    alpha: float = 1
    _: KW_ONLY
    probability: float = 1
    classes: int = 0
    which_sources: Names = ()
    label_smoothing: float = 0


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
class ElasticDistortion(Transformer):
    """Displaces each pixel by `alpha` times uniform noise from -1 to 1 that is blurred by `sigma`.

    Args:
        alpha: The pixels for each unit of the blurred noise.
        sigma: The blur's standard deviation, in pixels.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "elastic_distortion"
    alpha: float
    sigma: float
    _: KW_ONLY
    probability: float = 1
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class Equalize(Transformer):
    """Spreads each channel's levels so that all are about equally common.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "equalize"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class FilterSources(Transformer):
    """Keeps these sources, in the stream's order.

    The others are not even read.
    """

    _name = "filter_sources"
    sources: Names


@dataclass(frozen=True)
class FiveCrop(Transformer):
    """Replaces an image by five views: its top left, top right, bottom left and bottom right
    corners, and its middle.

    Args:
        which_sources: The image, where there are several.
    """

    _name = "five_crop"
    height: int
    width: int
    _: KW_ONLY
    which_sources: Names = ()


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
class GridDistortion(Transformer):
    """Cuts an image into rows and columns, and stretches each at random.

    Args:
        cells: Down, and across.
        limit: The share by which each may stretch, up to 0.5.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "grid_distortion"
    cells: int
    limit: float
    _: KW_ONLY
    probability: float = 1
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()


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
class Invert(Transformer):
    """Makes an image its negative.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "invert"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class MedianBlur(Transformer):
    """Gives each pixel the median of a square.

    Args:
        kernel_size: The square's side, which is odd.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "median_blur"
    kernel_size: int
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class MinimumImageDimensions(Transformer):
    """Enlarges an image, keeping its proportions, until it is at least `height` by `width`.

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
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
        label_smoothing: The share of each class number's probability that is spread evenly over all
            classes.
    """

    _name = "mixup"
    alpha: float = 1
    _: KW_ONLY
    probability: float = 1
    classes: int = 0
    which_sources: Names = ()
    label_smoothing: float = 0


@dataclass(frozen=True)
class MotionBlur(Transformer):
    """Gives each pixel the mean along a line.

    Args:
        length: The line's, in pixels, which is odd.
        degrees: Its direction, anticlockwise from the horizontal.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "motion_blur"
    length: int
    _: KW_ONLY
    degrees: Bounds = (0, 180)
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class Normalize(Transformer):
    """Gives `(value - mean) / std` as float32, computed in double and rounded once.

    Without those two, `fit` finds them for each channel.

    Args:
        mean: One number, or one for each channel.
        std: One number, or one for each channel.
        which_sources: The sources to change.
    """

    _name = "normalize"
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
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
class PadIfSmaller(Transformer):
    """Pads each side of an image that is shorter than the size's.

    Args:
        placement: Where the image lies.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "pad_if_smaller"
    height: int
    width: int
    _: KW_ONLY
    placement: Literal["top_left", "center"] = "top_left"
    mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant"
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class PadToMultiple(Transformer):
    """Pads each side of an image to the next multiple of a length.

    Args:
        placement: Where the image lies.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "pad_to_multiple"
    length: int
    _: KW_ONLY
    placement: Literal["top_left", "center"] = "top_left"
    mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant"
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class PadToSize(Transformer):
    """Pads an image to a size.

    A larger one is an error.

    Args:
        placement: Where the image lies.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "pad_to_size"
    height: int
    width: int
    _: KW_ONLY
    placement: Literal["top_left", "center"] = "top_left"
    mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant"
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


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
class Posterize(Transformer):
    """Keeps the highest `bits` of each level.

    Args:
        bits: From 0 to 8.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "posterize"
    bits: int
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


class RandAugment(Transformer):
    """Makes several changes of one strength: as torchvision does, or given timm's text, as timm
    does.

    Call `RandAugment(operations, magnitude)` or `RandAugment(config)`.

    Args:
        operations: How many changes an image gets.
        magnitude: Their strength, from 0 to 30.
        config: timm's text, such as rand-m9-mstd0.5-inc1.
        resample: For shears, shifts and turns. By default nearest; or for timm's policies,
            bilinear.
        fill: For the pixels that those leave bare. By default 0; or for timm's policies, 128.
        mask_fill: For those of masks.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "rand_augment"

    def __init__(
        self,
        *values: int | str,
        operations: int | None = None,
        magnitude: int | None = None,
        config: str | None = None,
        resample: Resample | None = None,
        fill: float | Sequence[float] = (),
        mask_fill: float = 0,
        which_sources: Names = (),
        masks: Names = (),
    ) -> None:
        options = {
            "operations": operations,
            "magnitude": magnitude,
            "config": config,
            "resample": resample,
            "fill": fill,
            "mask_fill": mask_fill,
            "which_sources": which_sources,
            "masks": masks,
        }
        self._build(options, values)


@dataclass(frozen=True)
class Random2DRotation(Transformer):
    """Turns an image about its centre by a random angle, and keeps its size.

    Args:
        maximum_rotation: In radians, and anticlockwise.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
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
class RandomAffine(Transformer):
    """Shears, scales and turns an image about its centre, shifts it, and keeps its size.

    Args:
        degrees: Clockwise. One number is a reach either way.
        translate: The furthest shift, as shares of the width and the height.
        shear_x: In degrees. One number is a reach either way.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_affine"
    degrees: Bounds = 0
    translate: float | Sequence[float] = 0
    scale: Bounds = (1, 1)
    shear_x: Bounds = 0
    shear_y: Bounds = 0
    _: KW_ONLY
    resample: Resample = "nearest"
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
class RandomIouCrop(Transformer):
    """SSD's crop: a window that overlaps one of the image's boxes well enough.

    Boxes whose centres lie outside it are removed.

    Args:
        scale: Each of the window's sides over the image's.
        ratio: Its width over its height.
        overlaps: One is drawn, and some box's intersection over union with the window must reach
            it. With 1, the image stays whole.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_iou_crop"
    _: KW_ONLY
    scale: Bounds = (0.3, 1)
    ratio: Bounds = (0.5, 2)
    overlaps: float | Sequence[float] = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomPerspective(Transformer):
    """Shows an image as if from another side, and keeps its size.

    Args:
        distortion: How far each corner may move inwards, as a share of the way to the middle.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_perspective"
    distortion: float = 0.5
    probability: float = 0.5
    _: KW_ONLY
    resample: Resample = "bilinear"
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomResize(Transformer):
    """Resamples an image so that its shorter side has a length from `minimum` to `maximum`.

    Args:
        step: The lengths that can be drawn are this far apart.
        longest_side: The image is made smaller where its longer side would pass this.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_resize"
    minimum: int
    maximum: int
    _: KW_ONLY
    step: int = 1
    longest_side: int | None = None
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class RandomResizedCrop(Transformer):
    """Cuts out a window of random size, shape and place, as torchvision does, and resamples it.

    Args:
        scale: The window's share of the image's area.
        ratio: Its width over its height; the logarithm is drawn uniformly.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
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


@dataclass(frozen=True)
class RandomZoomOut(Transformer):
    """Puts an image at a random place on a larger canvas.

    Args:
        probability: The chance that an image is changed.
        scale: The result's sides over the image's.
        fill: For the bare pixels: one value, or one for each channel.
        mask_fill: For those of masks, such as the class that the loss ignores.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "random_zoom_out"
    probability: float = 0.5
    _: KW_ONLY
    scale: Bounds = (1, 4)
    fill: float | Sequence[float] = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


class Resize(Transformer):
    """Resamples an image to a size, or so that its shorter side has a length.

    Call `Resize(height, width)` or `Resize(shorter_side)`.

    Args:
        shorter_side: Keeps the proportions; the longer side is rounded down.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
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
class ResizeLongestSide(Transformer):
    """Resamples an image so that its longer side has a length.

    The other is rounded down.

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first.
    """

    _name = "resize_longest_side"
    length: int
    _: KW_ONLY
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()
    reduced_decode: bool = False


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
class ScaleJitter(Transformer):
    """Resamples an image to a random multiple of the size at which it just fits `height` by
    `width`.

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "scale_jitter"
    height: int
    width: int
    _: KW_ONLY
    scale: Bounds = (0.1, 2)
    resample: Resample = "bilinear"
    which_sources: Names = ()
    masks: Names = ()


@dataclass(frozen=True)
class Sharpness(Transformer):
    """A `factor` of 0 smooths an image, 1 leaves it, and more sharpens it.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "sharpness"
    factor: Bounds
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ShuffleChannels(Transformer):
    """Puts the channels in a random order.

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "shuffle_channels"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Solarize(Transformer):
    """Inverts the levels from `threshold` on.

    Args:
        threshold: From 0 to 256.
        probability: The chance that an image is changed.
        which_sources: The sources to change.
    """

    _name = "solarize"
    threshold: float
    probability: float = 1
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
class TenCrop(Transformer):
    """The views of `FiveCrop`, and then those of the mirrored image.

    Args:
        which_sources: The image, where there are several.
    """

    _name = "ten_crop"
    height: int
    width: int
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class TrivialAugment(Transformer):
    """torchvision's `TrivialAugmentWide`: one change, of any strength.

    Args:
        resample: For shears, shifts and turns. By default nearest; or for timm's policies,
            bilinear.
        fill: For the pixels that those leave bare. By default 0; or for timm's policies, 128.
        mask_fill: For those of masks.
        which_sources: The sources to change.
        masks: More sources that move with the images, and are never blended.
    """

    _name = "trivial_augment"
    _: KW_ONLY
    resample: Resample | None = None
    fill: float | Sequence[float] = ()
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()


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


@dataclass(frozen=True)
class Whiten(Transformer):
    """Decorrelates the values of each patch, or of a vector, by ZCA.

    It gives `matrix @ (values - mean)` as float32 in the input's shape, and `fit` finds those two.

    Args:
        patch_size: The side of the squares that an image is cut into. A vector is taken whole.
        epsilon: This share of the mean variance is added to each direction's.
        mean: Learnt: one for each value of a patch.
        matrix: Learnt: a row for each value of the result.
        which_sources: The sources to change.
    """

    _name = "whiten"
    patch_size: int = 1
    _: KW_ONLY
    epsilon: float = 0.001
    mean: float | Sequence[float] = ()
    matrix: Sequence[Sequence[float]] = ()
    which_sources: Names = ()
