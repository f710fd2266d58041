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
    """Blends an image with the results of several chains of changes.

    It is torchvision's `AugMix`. It takes uint8 images of 1 or 3 channels. The copies move
    differently, so it refuses an image that has masks, boxes or points.

    >>> pipeline = hr.RandomResizedCrop(224, 224) | hr.AugMix(3)

    Args:
        severity: The strength of the changes, from 1 to 10.
        depth: The changes in each chain.
        alpha: The parameter of the Beta and Dirichlet distributions that the shares are drawn from.
        all_operations: Whether brightness, saturation, contrast and sharpness are among the
            changes.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: The value of bare pixels: one, or one for each channel.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Makes one of 25 learnt pairs of changes.

    It is torchvision's `AutoAugment`. It takes uint8 images of 1 or 3 channels. The changes are
    shears, shifts, turns and changes of color, each with Pillow's pixels. Masks, boxes and points
    follow the image.

    >>> pipeline = hr.AutoAugment("cifar10")

    Args:
        policy: The data set for which the pairs were learnt.
        resample: The filter for shears, shifts and turns. The default is nearest, or for timm's
            policies bilinear.
        fill: The value of bare pixels. The default is 0, or for timm's policies 128.
        mask_fill: The value of bare pixels in masks.
        which_sources: The sources to change; left empty, their kinds decide.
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

    It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.

    >>> pipeline = hr.Autocontrast(probability=0.5)

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "autocontrast"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Batching(Transformer):
    """Deals the examples into batches of another size.

    It is Fuel's `Batch`. The stream becomes sequential, so it has no length and cannot be sharded
    or resumed.

    `drop_last` goes by the examples that are left after the filters and skips that follow, up to
    the next transformer that works on batches. Validation data keeps its last batch.

    >>> pipeline = hr.Batching(32, drop_last=True)

    Args:
        drop_last: Leaves out an epoch's last batch when it is short.
    """

    _name = "batch"
    batch_size: int
    _: KW_ONLY
    drop_last: bool = False


@dataclass(frozen=True)
class Bucketize(Transformer):
    """Adds an id for the bucket that each column's number falls in.

    The id is 0 for a missing cell, or else 1 plus the number of boundaries at or below the cell.
    Each column's ids are moved past those that the source has already. `fit` learns boundaries that
    fill the buckets about equally, from a sample of up to 100,000 rows.

    >>> pipeline = hr.Bucketize("age", boundaries=((25, 40, 65),))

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
    """Converts the elements to another type.

    The types are uint8 to uint64, int8 to int64, float16, bfloat16, float32, float64 and bool. To a
    float, a value is rounded once to the nearest, and a tie to the even one. To an integer,
    fractions are dropped, values out of range become the nearest limit, and NaN becomes 0. To bool,
    all but 0 is true.

    >>> pipeline = hr.ScaleAndShift(1 / 255, 0) | hr.Cast("float16")

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "cast"
    dtype: DTypeLike
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class CenterCrop(Transformer):
    """Cuts out the middle of an image.

    An offset of half a pixel rounds to even, as in torchvision. It never pads, so a smaller image
    is an error. Put `MinimumImageDimensions` or `PadIfSmaller` before it.

    >>> pipeline = hr.Resize(256) | hr.CenterCrop(224, 224)

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Cuts out the largest centred window of a shape, and resamples it.

    The window has the proportions of `height` by `width`, so nothing is stretched.

    >>> pipeline = hr.CenterResizedCrop(224, 224)

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first, and cannot use nearest.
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

    You seldom need it. An image that is stored as (height, width, channel), with 1, 3 or 4 channels
    and at least 5 rows, gets its channels first before the first transformer that needs them so.
    Without such a transformer it stays as it is stored, except that NumPy files of uint8 are
    reordered as they are read.

    >>> pipeline = hr.ChannelsFirst() | hr.Flatten()

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "channels_first"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ChannelsLast(Transformer):
    """Makes an image (height, width, channel).

    A transformer after it that needs the channels first is an error, so put it last.

    >>> pipeline = hr.CenterResizedCrop(224, 224) | hr.ChannelsLast()

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "channels_last"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Clahe(Transformer):
    """Equalizes each tile of an image, with a limit on the contrast.

    It takes uint8 images of 1 or 3 channels, and uses OpenCV's CLAHE. Of RGB, it changes the
    lightness in CIELAB.

    >>> pipeline = hr.Clahe((1, 4), probability=0.5)

    Args:
        clip_limit: How many times its even share a level may count.
        tiles: How many tiles there are, down and across.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "clahe"
    clip_limit: Bounds = (1, 4)
    tiles: int = 8
    _: KW_ONLY
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class ColorJitter(Transformer):
    """Changes brightness, contrast, saturation and hue at random.

    One number is how far a draw may go either way: `brightness=0.4` draws a factor from 0.6 to 1.4,
    and `hue=0.1` a turn of the color circle from -0.1 to 0.1. Two numbers are the bounds
    themselves. Factors are from 0 to 1000, and turns from -0.5 to 0.5.

    It takes uint8 images of 1 or 3 channels. It makes the changes in a random order, with the bytes
    of Pillow's `ImageEnhance` and its HSV.

    >>> pipeline = hr.ColorJitter(0.4, 0.4, 0.4, 0.1, probability=0.8)

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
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

    A stream gives boxes as left, top, right and bottom in pixels, which is `xyxy`. Put this after
    the last geometric transformer if your model wants another format.

    - `xywh` is left, top, width and height, as in COCO.
    - `cxcywh` is the centre, width and height.
    - `yxyx` is top, left, bottom and right.
    - With `relative_` in front, each is in fractions of the image's width and height. YOLO's format
      is `relative_cxcywh`.

    >>> pipeline = hr.Resize(640, 640) | hr.ConvertBoxes("relative_cxcywh")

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
    """Adds one id for two or more columns together, by a hash.

    A missing cell is a value like any other, and a column that an earlier `Bucketize` took counts
    by its bucket. The ids are moved past those that the source has already.

    >>> pipeline = hr.Bucketize("age") | hr.Cross(("age", "job"), 1000)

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
    """Pastes into each image of a batch a box from the one before it.

    It follows torchvision, and takes images of one size and any type, with height and width last.
    The box has its centre anywhere, and is cut off at the edges. Masks and depth maps get the box
    too.

    It treats `targets` and other annotations as `Mixup` does, and weighs the targets by the area
    that the box leaves.

    >>> pipeline = hr.RandomResizedCrop(224, 224) | hr.CutMix(label_smoothing=0.1)

    Args:
        alpha: The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.
        probability: The chance that a batch is mixed.
        classes: The number of classes, where the data does not name them.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Says what a stored source is, such as a mask or boxes.

    Put it at the start of the pipeline, where a source's name does not tell its kind or tells it
    wrongly. Declare boxes before you declare what belongs to them.

    For a source that is not declared, the last of these words in its name decides. A picture is an
    array of (channel, height, width) or (height, width).

    - mask, masks, seg, segmentation or trimap makes it a mask.
    - depth or disparity makes a picture a depth map.
    - box or boxes makes (count, 4) or (4) boxes.
    - points, keypoints or landmarks makes it points, if the last axis has 2 numbers.
    - label, labels, target, targets, class, classes, cls or y makes it a label. A picture of whole
      numbers in one channel, with no side of 1, is a mask instead.
    - text, txt, caption, captions or json makes a vector of bytes text.
    - Failing those, features, image, images, img, pixels or x makes a picture an image.
    - With none of them, a picture of uint8, uint16 or floats is an image if it has three channels
      or is the only picture.

    Any other picture is of unknown kind, and the rest is of the kind `other`. `bbox` and `bboxes`
    are unknown too, since COCO's are a corner and a size and other people's are two corners. So is
    a grey or palette file beside a photograph in a shard, a flat vector of landmarks, and labels
    that could be a mask or a row for each box. A transformer that meets an unknown source stops
    with an error, unless it has `which_sources`.

    An annotation belongs to its image. A source belongs to the boxes if its first axis is like
    theirs and it is a label, a mask or points of three axes, or of no particular kind and varying
    in length. Among several images or boxes the name decides: `left_mask` goes with `left` or
    `left_image`, and `car_labels` with `car_boxes`. Where it does not, a mask or a depth map
    follows the first image, and anything else is an error that asks for `belongs_to`.

    A photograph is turned upright by its EXIF orientation, and `is_upright` says on which pixels an
    annotation was drawn. It holds for the image's other annotations too, unless they have their
    own. Without it:

    - Boxes and points are on the stored pixels, and so is a mask or a depth map beside them. One
      that fits only the upright picture is a bad example.
    - A mask or a depth map alone goes by its shape. Where that fits either way, as after a half
      turn, it is a bad example.
    - An image file with an orientation of its own goes by that.

    >>> pipeline = hr.Declare("gt", "mask") | hr.Declare("bbox", "boxes", box_format="xywh")

    Args:
        kind: What the source is.
        box_format: What the four numbers of a box are, as they are stored.
        belongs_to: The image that the source annotates, or the boxes for which it has a row each.
        is_upright: Whether the source was drawn on the image as that is shown, after its EXIF turn.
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
    """Says what image files are decoded to, in place of 8-bit RGB.

    Put it at the start of the pipeline. Grey and RGBA are those of Pillow's `convert`. uint8 keeps
    the high 8 of 16 bits, and uint16 has 8-bit levels times 257. Without a background or a fourth
    channel, alpha is dropped and the stored color stays.

    A file that the usual form would ruin, such as a drawing that exists only in alpha or a 12-bit
    scan, is a bad example. Asking for 3 channels or for uint8 accepts that loss.

    >>> pipeline = hr.Decode(channels=1) | hr.Resize(28, 28)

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
    """Displaces each pixel by smooth random noise.

    The displacement is `alpha` times uniform noise from -1 to 1 that is blurred by `sigma`. It uses
    OpenCV's `remap`, reflects the image at its edges, and takes sides of up to 32,766 pixels.

    A strong distortion folds the image. A box then covers all of its object's pixels, and a point
    goes to one of its places.

    >>> pipeline = hr.ElasticDistortion(60, 6, probability=0.5)

    Args:
        alpha: The pixels for each unit of the blurred noise.
        sigma: The blur's standard deviation, in pixels.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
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

    It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.

    >>> pipeline = hr.Equalize(probability=0.5)

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "equalize"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class FilterSources(Transformer):
    """Keeps the sources that you name, and reads no others.

    They stay in the stream's order. The schema's classes describe `targets`, so they go when that
    is dropped.

    >>> pipeline = hr.FilterSources(("features", "targets"))
    """

    _name = "filter_sources"
    sources: Names


@dataclass(frozen=True)
class FiveCrop(Transformer):
    """Replaces an image by five views: its corners and its middle.

    The views are the top left, top right, bottom left and bottom right corners, and then the
    middle. They are named as those of `Views` are, from `features_0` on. It never pads, so a
    smaller image is an error. Put `MinimumImageDimensions` or `PadIfSmaller` before it.

    >>> pipeline = hr.Resize(256) | hr.FiveCrop(224, 224)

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

    Nothing that needs an image may follow it.

    >>> pipeline = hr.CenterResizedCrop(64, 64) | hr.Flatten()

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "flatten"
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class GaussianBlur(Transformer):
    """Blurs an image with a Gaussian kernel.

    It takes uint8 or floats, and reflects the image at its edges. The kernel is square, with a side
    of up to 1023.

    >>> pipeline = hr.GaussianBlur(23, sigma=(0.1, 2), probability=0.5)

    Args:
        kernel_size: The kernel's side, which is odd.
        sigma: The standard deviation, in pixels.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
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

    It takes uint8 or floats, of 1 or 3 channels, and gives what Pillow's `convert("L")` gives.

    >>> pipeline = hr.Grayscale(probability=0.2)

    Args:
        channels: The result has 1 channel, or 3 that are equal. The default is 1, or 3 with a
            probability below 1.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "grayscale"
    channels: int | None = None
    _: KW_ONLY
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class GridDistortion(Transformer):
    """Cuts an image into rows and columns, and stretches each at random.

    It keeps the size. It uses OpenCV's `remap`, reflects the image at its edges, and takes sides of
    up to 32,766 pixels.

    >>> pipeline = hr.GridDistortion(5, 0.3, probability=0.5)

    Args:
        cells: How many rows and columns there are.
        limit: The share by which each row and column may stretch, up to 0.5.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Adds an id for each column, by a hash of its cell.

    The id is 0 for a missing cell, or else 1 plus the hash modulo `buckets`. Each column's ids are
    moved past those that the source has already. It takes words and numbers, has nothing to fit,
    and no release will change its hash.

    >>> pipeline = hr.HashBuckets("user", 65536)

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

    It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.

    >>> pipeline = hr.Invert(probability=0.1)

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "invert"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class MedianBlur(Transformer):
    """Gives each pixel the median of a square around it.

    It takes uint8 images of 1 or 3 channels, and uses OpenCV. The side is at most 101.

    >>> pipeline = hr.MedianBlur(5, probability=0.1)

    Args:
        kernel_size: The square's side, which is odd.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "median_blur"
    kernel_size: int
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class MinimumImageDimensions(Transformer):
    """Enlarges an image until it is at least `height` by `width`.

    It keeps the proportions. For an image of h by w, each side becomes `ceil(side * max(1, height /
    h, width / w))`, computed in double. As in Fuel, the rounding can give one pixel more than the
    minimum.

    >>> pipeline = hr.MinimumImageDimensions(224, 224) | hr.RandomFixedSizeCrop(224, 224)

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Blends each example of a batch with the one before it.

    It follows torchvision, and takes floats of one shape. Each example keeps the share that the
    batch drew, and takes the rest from the one before it. The first takes from the last.

    `targets`, or else the only label, is blended in the same proportion. Class numbers become
    float32 vectors of probabilities, also in a batch that is not mixed, and are smoothed before the
    mix. Targets that are floats already are blended as they are.

    Masks and depth maps of floats are blended too. Any other annotation, or a second label, is an
    error unless `which_sources` says what to mix.

    >>> pipeline = hr.RandomResizedCrop(224, 224) | hr.ScaleAndShift(1 / 255, 0) | hr.Mixup(0.2)

    Args:
        alpha: The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.
        probability: The chance that a batch is mixed.
        classes: The number of classes, where the data does not name them.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Gives each pixel the mean along a line through it.

    It takes uint8 images of 1 or 3 channels, and uses OpenCV. The length is at most 101.

    >>> pipeline = hr.MotionBlur(7, probability=0.2)

    Args:
        length: The line's length in pixels, which is odd.
        degrees: The line's direction, anticlockwise from the horizontal.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "motion_blur"
    length: int
    _: KW_ONLY
    degrees: Bounds = (0, 180)
    probability: float = 1
    which_sources: Names = ()


@dataclass(frozen=True)
class Normalize(Transformer):
    """Gives `(value - mean) / std` as float32.

    It computes in double and rounds once. It does not scale, so means and deviations of at most 1
    on raw bytes are an error: put `ScaleAndShift(1 / 255, 0)` before it.

    Without arguments, `fit` finds the mean and the deviation of each channel. A vector has one
    channel, and the deviation of a constant is 1. It reads a sample through the transformers before
    it: 2,048 examples, or more until it has 100,000 pixels or vectors, but at most 100,000
    examples. The sample does not depend on the seed or the workers, so every rank and every resumed
    run fits the same numbers. Bad examples and values that are not finite are passed over. Several
    sources, such as views, share one set of numbers.

    >>> pipeline = (
    ...     hr.ScaleAndShift(1 / 255, 0)
    ...     | hr.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    ... )

    Args:
        mean: One number, or one for each channel.
        std: One number, or one for each channel.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "normalize"
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class OneHot(Transformer):
    """Makes each class number a vector of zeros with a single one.

    The vectors are float32, along a new last axis. Fuel's labels of shape (1) become (classes). A
    number out of range is a `DataError`.

    >>> pipeline = hr.OneHot(10)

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

    The margins are those of `numpy.pad`. A side that you leave out, when you give others by name,
    gets none.

    >>> pipeline = hr.Pad(4, mode="reflect") | hr.RandomFixedSizeCrop(32, 32)

    Args:
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Pads the sides of an image that are shorter than a size.

    A side that is long enough stays as it is, so a crop of that size always fits afterwards.

    >>> pipeline = hr.PadIfSmaller(480, 480, mask_fill=255) | hr.RandomFixedSizeCrop(480, 480)

    Args:
        placement: Where the image lies within its padding.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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

    Use it for a network that halves its input several times.

    >>> pipeline = hr.Resize(512) | hr.PadToMultiple(32)

    Args:
        placement: Where the image lies within its padding.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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

    A larger image is a bad example. Put `ResizeLongestSide` before it, or use `PadIfSmaller`.

    >>> pipeline = hr.ResizeLongestSide(640) | hr.PadToSize(640, 640, placement="center", fill=114)

    Args:
        placement: Where the image lies within its padding.
        mode: As in `numpy.pad`. Only `constant` takes a fill.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Makes ragged sources dense, and adds a mask for each.

    It fills the end of each varying axis with `value`, up to the batch's longest. The mask
    `<source>_mask` has the batch axis and the varying axes, with 1 for data and 0 for padding. So
    images of (3, ?, ?) become (batch, 3, tallest, widest), with a mask of (batch, tallest, widest).
    In the schema the axes still vary, and `is_padded` is set.

    The filling keeps its value through later transformers such as `ScaleAndShift`, and `OneHot`
    gives it no class, but a `Mapping` may change it. Geometric transformers move an image's mask
    with it. A later transformer that may change shapes, a `Batching` or a `Filter` makes the source
    ragged again.

    >>> pipeline = hr.Padding(-1, which_sources=("boxes", "labels"))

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

    It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.

    >>> pipeline = hr.Posterize(4, probability=0.5)

    Args:
        bits: From 0 to 8.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "posterize"
    bits: int
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


class RandAugment(Transformer):
    """Makes several random changes of one strength.

    Call `RandAugment(operations, magnitude)` or `RandAugment(config)`.

    With numbers it is torchvision's `RandAugment`. With a text it is timm's, and takes the keys
    `m`, `n`, `p`, `mstd`, `mmax` and `inc`.

    It takes uint8 images of 1 or 3 channels. The changes are shears, shifts, turns and changes of
    color, each with Pillow's pixels. Masks, boxes and points follow the image.

    >>> pipeline = hr.RandomResizedCrop(224, 224) | hr.RandAugment("rand-m9-mstd0.5-inc1")

    Args:
        operations: How many changes an image gets.
        magnitude: The strength of the changes, from 0 to 30.
        config: timm's text, such as rand-m9-mstd0.5-inc1.
        resample: The filter for shears, shifts and turns. The default is nearest, or for timm's
            policies bilinear.
        fill: The value of bare pixels. The default is 0, or for timm's policies 128.
        mask_fill: The value of bare pixels in masks.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Turns an image about its centre by a random angle, in radians.

    It keeps the size, and gives the pixels of Pillow's `Image.rotate`. Angles are in radians and
    anticlockwise, as in Fuel, so 15 degrees are 0.26. For degrees, use `RandomAffine`.

    >>> pipeline = hr.Random2DRotation(0.26, resample="bilinear")

    Args:
        maximum_rotation: The largest angle.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        minimum_rotation: The smallest angle; by default `-maximum_rotation`.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Shears, scales, turns and shifts an image at random.

    It shears, scales and turns about the centre and then shifts, as torchvision does, and keeps the
    size. Angles are in degrees.

    >>> pipeline = hr.RandomAffine(15, 0.1, (0.9, 1.1), resample="bilinear")

    Args:
        degrees: The turn, clockwise. One number is how far it may go either way.
        translate: The furthest shift, as a share of each side, or as shares of the width and the
            height.
        shear_x: The shear across, in degrees. One number is how far it may go either way.
        shear_y: The shear down, in degrees.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Overwrites a rectangle of random size, shape and place.

    It draws as torchvision does, and takes any type. Noise is standard normal for floats, and
    uniform for uint8.

    >>> pipeline = hr.ScaleAndShift(1 / 255, 0) | hr.RandomErasing(0.25, noise=True)

    Args:
        probability: The chance that an image is changed.
        scale: The rectangle's share of the image's area.
        ratio: The rectangle's height over its width; the logarithm is drawn uniformly.
        fill: One value, or one for each channel.
        noise: Puts random values in place of `fill`.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Cuts out a window of one size at a random place.

    Every position that fits is equally likely. It never pads, so a smaller image is an error. Put
    `MinimumImageDimensions` or `PadIfSmaller` before it. Validation data gets `CenterCrop`.

    A small window of a large photograph often misses its subject, and a model then learns little.
    Resize first, or use `RandomResizedCrop`.

    >>> pipeline = hr.Resize(256) | hr.RandomFixedSizeCrop(224, 224)

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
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

    Boxes and points are mirrored with it, but left and right joints do not swap their places in a
    list of points.

    >>> pipeline = hr.RandomFlip() | hr.RandomFlip(0.1, direction="vertical")

    Args:
        probability: The chance that an image is changed.
        direction: `horizontal` swaps left and right.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Cuts out a window that overlaps one of the boxes, as SSD does.

    Boxes whose centres lie outside the window are removed, with their labels. The size of the
    result varies.

    >>> pipeline = hr.RandomZoomOut() | hr.RandomIouCrop() | hr.Resize(300, 300)

    Args:
        scale: Each of the window's sides over the image's.
        ratio: The window's width over its height.
        overlaps: One is drawn, and some box's intersection over union with the window must reach
            it. With 1, the image stays whole.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Shows an image as if from another side.

    It moves each corner inwards, as torchvision does, and keeps the size. Corners that no view of a
    rectangle can have are drawn again.

    >>> pipeline = hr.RandomPerspective(0.3)

    Args:
        distortion: How far each corner may move inwards, as a share of the way to the middle.
        probability: The chance that an image is changed.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Resamples an image so that its shorter side has a random length.

    It keeps the proportions, and draws the length in steps from `minimum` to `maximum`. Validation
    data gets the middle length.

    >>> pipeline = hr.RandomResize(480, 800, step=32, longest_side=1333)

    Args:
        step: The lengths that can be drawn are this far apart.
        longest_side: The image is made smaller where its longer side would pass this.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Cuts out a window of random size, shape and place, and resamples it.

    It draws as torchvision does. After ten windows that do not fit, it takes the largest centred
    one within `ratio`.

    Validation data gets `CenterResizedCrop`. Published ImageNet results usually come from
    `Resize(256) | CenterCrop(224, 224)`, which you must ask for.

    >>> pipeline = hr.RandomResizedCrop(224, 224) | hr.RandomFlip()

    Args:
        scale: The window's share of the image's area.
        ratio: The window's width over its height; the logarithm is drawn uniformly.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first, and cannot use nearest.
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

    It makes objects smaller for a detector, as SSD does. The size of the result varies.

    >>> pipeline = hr.RandomZoomOut(fill=(123, 117, 104)) | hr.Resize(300, 300)

    Args:
        probability: The chance that an image is changed.
        scale: The result's sides over the image's.
        fill: The value of bare pixels: one, or one for each channel.
        mask_fill: The value of bare pixels in masks, such as the class that the loss ignores.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Resamples an image to a size, or to a length of its shorter side.

    Call `Resize(height, width)` or `Resize(shorter_side)`.

    On uint8, every filter gives exactly the bytes of Pillow's `Image.resize`. Floats are resampled
    without rounding or clamping, uint16 is rounded, and other types take only the nearest filter.
    No transformer makes an image of more than 2^28 pixels.

    With `reduced_decode`, the window stays where it was, so a mask still lines up, and the bytes
    are the same from a folder, the cache and a pack. Grey, 4:4:4 and 4:2:0 JPEGs give the pixels of
    Pillow's `draft` followed by its resize with a box. Other formats, and JPEGs in CMYK, in RGB or
    with rare samplings, are decoded in full.

    >>> pipeline = hr.Resize(256) | hr.CenterCrop(224, 224)

    Args:
        shorter_side: Keeps the proportions; the longer side is rounded down.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first, and cannot use nearest.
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

    It keeps the proportions, and rounds the shorter side down. The filters are those of `Resize`.

    >>> pipeline = hr.ResizeLongestSide(640) | hr.PadToSize(640, 640)

    Args:
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
        masks: More sources that move with the images, and are never blended.
        reduced_decode: Decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
            the result. It is faster, and changes the pixels slightly. The transformer must be the
            source's first, and cannot use nearest.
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
    """Gives `value * scale + shift` as float32.

    It computes in double and rounds once. On uint8 it costs almost nothing after the last crop or
    resize, because it is done as the batch is written.

    >>> pipeline = hr.ScaleAndShift(1 / 255, 0)

    Args:
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "scale_and_shift"
    scale: float
    shift: float
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ScaleJitter(Transformer):
    """Resamples an image to a random multiple of a size.

    The size is the one at which the image just fits `height` by `width`, and the multiple is drawn
    from `scale`. Validation data gets a multiple of 1.

    >>> pipeline = (
    ...     hr.ScaleJitter(1024, 1024)
    ...     | hr.PadIfSmaller(1024, 1024)
    ...     | hr.RandomFixedSizeCrop(1024, 1024)
    ... )

    Args:
        scale: The multiple.
        resample: Pillow's filter. In a resize all but nearest are antialiased, and only a resize
            takes lanczos.
        which_sources: The sources to change; left empty, their kinds decide.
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
    """Sharpens or smooths an image.

    A `factor` of 0 smooths it, 1 changes nothing, and more sharpens it. It takes uint8 images of 1
    or 3 channels, and gives the bytes of Pillow's `ImageEnhance`.

    >>> pipeline = hr.Sharpness((0.5, 2))

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "sharpness"
    factor: Bounds
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class ShuffleChannels(Transformer):
    """Puts the channels in a random order.

    It takes uint8 images of 1 or 3 channels.

    >>> pipeline = hr.ShuffleChannels(probability=0.5)

    Args:
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "shuffle_channels"
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Solarize(Transformer):
    """Inverts the levels from `threshold` on.

    It takes uint8 images of 1 or 3 channels, and gives the bytes of Pillow's `ImageOps`.

    >>> pipeline = hr.Solarize(128, probability=0.2)

    Args:
        threshold: From 0 to 256.
        probability: The chance that an image is changed.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "solarize"
    threshold: float
    probability: float = 1
    _: KW_ONLY
    which_sources: Names = ()


@dataclass(frozen=True)
class Standardize(Transformer):
    """Adds columns of numbers to `features`, with mean 0 and deviation 1.

    For each column it adds `(x - mean) / deviation` as float32, or 0 for a missing cell. `fit`
    learns the means and the deviations, and the deviation of a constant is 1.

    Data that is no table has no columns. There it changes each value of a float32 vector `features`
    by its own mean and deviation.

    >>> pipeline = hr.Standardize(("age", "hours"))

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
    """Standardizes float32 `targets`, for a regression.

    `fit` learns the mean and the deviation. A model then predicts in deviations from the mean, and
    `target_scale` gives the two numbers that take a prediction back. Data without targets passes
    unchanged.

    >>> pipeline = hr.Standardize() | hr.StandardizeTargets()

    Args:
        mean: Learnt.
        deviation: Learnt.
    """

    _name = "standardize_targets"
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True)
class TenCrop(Transformer):
    """Replaces an image by ten views: five crops, and five mirrored ones.

    It gives the views of `FiveCrop`, and then those of the mirrored image.

    >>> pipeline = hr.Resize(256) | hr.TenCrop(224, 224)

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
    """Makes one random change, of any strength.

    It is torchvision's `TrivialAugmentWide`. It takes uint8 images of 1 or 3 channels. The changes
    are shears, shifts, turns and changes of color, each with Pillow's pixels. Masks, boxes and
    points follow the image.

    torchvision computes its strengths in float32, which can put a shift one pixel, or a threshold
    one level, beside the exact value that Headrace uses.

    >>> pipeline = hr.RandomResizedCrop(176, 176) | hr.TrivialAugment(resample="bilinear")

    Args:
        resample: The filter for shears, shifts and turns. The default is nearest, or for timm's
            policies bilinear.
        fill: The value of bare pixels. The default is 0, or for timm's policies 128.
        mask_fill: The value of bare pixels in masks.
        which_sources: The sources to change; left empty, their kinds decide.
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

    The stream becomes sequential, so it has no length and cannot be sharded or resumed.

    >>> pipeline = hr.Unpack()
    """

    _name = "unpack"


@dataclass(frozen=True)
class Vocabulary(Transformer):
    """Adds an id for the word in each column.

    The id is 0 for a missing cell, 1 for an unknown word, or else 2 plus the word's place. Each
    column's ids are moved past those that the source has already. `fit` learns the words, the
    commonest first. Numbers count as words too.

    >>> pipeline = hr.Vocabulary(("job", "country"), min_count=2)

    Args:
        columns: Left empty, all that hold text.
        min_count: `fit` keeps only the words that come this often.
        max_words: `fit` keeps at most this many of the commonest words.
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

    It gives `matrix @ (patch - mean)` as float32 in the input's shape, with a variance of about 1.
    Of all matrices that whiten, ZCA's changes the data least, so edges stay where they were. The
    patches are squares that do not overlap, and `patch_size` must divide the height and the width.
    A size of 1 only decorrelates the channels.

    A patch or a vector may have up to 256 values, such as 3x8x8, because the matrix is kept as
    pipeline text. So put it before `Flatten`. A direction with far less variance than `epsilon`
    adds stays small, so `Standardize` a table's columns first.

    `fit` finds `mean` and `matrix` from a sample as for `Normalize`, with 64 patches of each image,
    or up to 1,024 where the images are few. If you give them yourself, a patch's values are in the
    order channel, row, column.

    >>> pipeline = hr.RandomResizedCrop(64, 64) | hr.Normalize() | hr.Whiten(8)

    Args:
        patch_size: The side of the squares that an image is cut into. A vector is taken whole.
        epsilon: This share of the mean variance is added to the variance of each direction, so that
            noise is not blown up.
        mean: Learnt: one for each value of a patch.
        matrix: Learnt: a row for each value of the result.
        which_sources: The sources to change; left empty, their kinds decide.
    """

    _name = "whiten"
    patch_size: int = 1
    _: KW_ONLY
    epsilon: float = 0.001
    mean: float | Sequence[float] = ()
    matrix: Sequence[Sequence[float]] = ()
    which_sources: Names = ()
