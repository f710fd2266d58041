"""The transformers that work across examples or across sources."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from numpy.typing import DTypeLike

from headrace._handle import Names
from headrace._pipeline import Transformer


@dataclass(frozen=True)
class _Mix(Transformer):
    alpha: float = 1
    _: KW_ONLY
    probability: float = 1
    classes: int = 0
    which_sources: Names = ()


class Mixup(_Mix):
    """Blends each example of a batch with the one before it, and `targets` in the same proportion.

    The share that an example keeps is drawn from Beta(alpha, alpha), once a batch. Class numbers
    become float32 vectors of probabilities; `classes` is their number, where the data names none.
    """

    _name = "mixup"


class CutMix(_Mix):
    """Pastes a box from the image before it into each image of a batch.

    It blends `targets` by the box's area, as `Mixup` does.
    """

    _name = "cut_mix"


@dataclass(frozen=True)
class Padding(Transformer):
    """Makes a ragged source dense, by filling each varying axis up to the batch's longest.

    It adds `<source>_mask`, over the varying axes: 1 for data and 0 for padding.
    """

    _name = "padding"
    value: float = 0
    _: KW_ONLY
    mask_dtype: DTypeLike = "float32"
    which_sources: Names = ()


@dataclass(frozen=True)
class Batching(Transformer):
    """Fuel's `Batch`: deals the examples into batches of another size.

    The stream becomes sequential.
    """

    _name = "batch"
    batch_size: int
    _: KW_ONLY
    drop_last: bool = False


@dataclass(frozen=True)
class Unpack(Transformer):
    """Delivers the examples one at a time, as batches of one. The stream becomes sequential."""

    _name = "unpack"


class Rename(Transformer):
    """Gives sources new names; `names` goes from old to new."""

    _name = "rename"

    def __init__(self, names: Mapping[str, str]) -> None:
        self._build({"sources": names.keys(), "names": names.values()})


@dataclass(frozen=True)
class FilterSources(Transformer):
    """Keeps these sources, in the stream's order. The others are not even read."""

    _name = "filter_sources"
    sources: Names
