"""Which examples an epoch has, in which order, and how many to a batch."""

from dataclasses import KW_ONLY, dataclass, field

from numpy.typing import ArrayLike

from headrace import _core


@dataclass(frozen=True)
class Scheme:
    """The base of the schemes. `drop_last` leaves out an epoch's last batch when it is short."""

    batch_size: int = 128
    _: KW_ONLY
    drop_last: bool = False

    def _native(self) -> _core.Scheme:
        raise TypeError("Scheme is only a base; use SequentialScheme or ShuffledScheme")


@dataclass(frozen=True)
class SequentialScheme(Scheme):
    """Every example once an epoch, in the data set's order."""

    def _native(self) -> _core.Scheme:
        return _core.sequential_scheme(self)


@dataclass(frozen=True)
class ShuffledScheme(Scheme):
    """Every example once an epoch, in a new order each time."""

    def _native(self) -> _core.Scheme:
        return _core.shuffled_scheme(self)


@dataclass(frozen=True, kw_only=True)
class BlockShuffledScheme(Scheme):
    """Every example once an epoch, for storage where seeks dominate.

    Blocks of `block_size` neighbours come in a new order, and `blocks_mixed` of them at a time are
    mixed. Those should fit in half of the memory budget. Data that is sorted by its labels is a
    `UsageError` unless you `allow_sorted`, since a model would learn less from it; `pack` it with
    `shuffle` first.
    """

    block_size: int = 64
    blocks_mixed: int = 16
    allow_sorted: bool = False

    def _native(self) -> _core.Scheme:
        return _core.block_shuffled_scheme(self)


@dataclass(frozen=True, kw_only=True)
class WeightedScheme(Scheme):
    """Examples drawn with replacement, each with a chance in proportion to its weight.

    An `examples_per_epoch` of 0 means as many as the data set has.
    """

    weights: ArrayLike = field(repr=False)
    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.weighted_scheme(self)


@dataclass(frozen=True, kw_only=True)
class ClassBalancedScheme(Scheme):
    """The classes that occur in `targets` take turns, in shuffled rounds.

    Building a stream with it reads every label. An `examples_per_epoch` of 0 means as many as the
    data set has.
    """

    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.class_balanced_scheme(self)


@dataclass(frozen=True, kw_only=True)
class RepeatedScheme(Scheme):
    """Repeated augmentation: a shuffled order in which each example comes `repeats` times in a row.

    Each time has its own draws. `examples_per_epoch` counts the repeats, and 0 means as many as the
    data set has, so that an epoch has only some of the examples.
    """

    repeats: int = 3
    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.repeated_scheme(self)


@dataclass(frozen=True)
class RequestedScheme(Scheme):
    """Batches of up to `batch_size` examples, which you choose with `Loader.request`.

    The stream is sequential.
    """

    def _native(self) -> _core.Scheme:
        return _core.requested_scheme(self)
