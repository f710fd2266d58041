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
    """Every example once an epoch, in the data set's order.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> stream = hr.DataStream(data, hr.SequentialScheme(2, drop_last=True))
    >>> [batch["features"].tolist() for batch in hr.Loader(stream)]
    [[0, 1], [2, 3]]
    """

    def _native(self) -> _core.Scheme:
        return _core.sequential_scheme(self)


@dataclass(frozen=True)
class ShuffledScheme(Scheme):
    """Every example once an epoch, in a new order each time.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> stream = hr.DataStream(data, hr.ShuffledScheme(5), seed=7)
    >>> sorted(stream.indices(epoch=0, batch=0))
    [0, 1, 2, 3, 4]
    """

    def _native(self) -> _core.Scheme:
        return _core.shuffled_scheme(self)


@dataclass(frozen=True, kw_only=True)
class BlockShuffledScheme(Scheme):
    """Every example once an epoch, for storage where seeks dominate.

    >>> scheme = hr.BlockShuffledScheme(128, block_size=256, blocks_mixed=8)

    Each epoch cuts the data into blocks of `block_size` neighbours, at new places, and shuffles the
    blocks. It then mixes the examples of `blocks_mixed` blocks at a time. Where reads have to wait,
    a loader reads each block whole and in one go, up to 16 MiB and through gaps of up to 256 KiB.

    Data that is sorted by its labels is a `UsageError` unless you `allow_sorted`, since a model
    would learn less from it; `pack` it with `shuffle` first. Data that fits in the blocks that are
    mixed is fully shuffled, and is never refused.

    It works best with memory for twice the mixed blocks, which the default budget grows to. Of a
    budget that you give they take half, or more if the rest needs less, and a block that does not
    fit is read example by example. Ranks share each block's examples, so with many ranks each reads
    whole blocks for a part of their examples, or else example by example. An archive is read by
    blocks only if its members lie in the data's order.
    """

    block_size: int = 64
    blocks_mixed: int = 16
    allow_sorted: bool = False

    def _native(self) -> _core.Scheme:
        return _core.block_shuffled_scheme(self)


@dataclass(frozen=True, kw_only=True)
class WeightedScheme(Scheme):
    """Examples drawn with replacement, each with a chance in proportion to its weight.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> stream = hr.DataStream(data, hr.WeightedScheme(3, weights=[0, 0, 1, 0, 0]))
    >>> stream.indices(epoch=0, batch=0)
    [2, 2, 2]

    `weights` has one for each example. An `examples_per_epoch` of 0 means as many as the data set
    has.
    """

    weights: ArrayLike = field(repr=False)
    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.weighted_scheme(self)


@dataclass(frozen=True, kw_only=True)
class ClassBalancedScheme(Scheme):
    """The classes that occur in `targets` take turns, in shuffled rounds.

    >>> data = hr.ArrayDataset({"features": np.arange(4), "targets": [0, 0, 0, 1]})
    >>> batch = next(iter(hr.Loader(hr.DataStream(data, hr.ClassBalancedScheme(4)))))
    >>> sorted(batch["targets"].tolist())
    [0, 0, 1, 1]

    Within an epoch, no example comes again until all of its class have come. Building a stream with
    it reads every label, and a bad one is an error whatever `on_error` says. An
    `examples_per_epoch` of 0 means as many as the data set has.
    """

    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.class_balanced_scheme(self)


@dataclass(frozen=True, kw_only=True)
class RepeatedScheme(Scheme):
    """Repeated augmentation: each batch's examples come in `repeats` batches in a row.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> stream = hr.DataStream(data, hr.RepeatedScheme(2, repeats=2))
    >>> sorted(stream.indices(0, 0)) == sorted(stream.indices(0, 1))
    True

    The order is shuffled, and each time has its own draws. So ranks get the copies in one step, and
    a mix never pairs an image with itself. `examples_per_epoch` counts the repeats, and 0 means as
    many as the data set has, so that an epoch has only some of the examples.
    """

    repeats: int = 3
    examples_per_epoch: int = 0

    def _native(self) -> _core.Scheme:
        return _core.repeated_scheme(self)


@dataclass(frozen=True)
class RequestedScheme(Scheme):
    """Batches of up to `batch_size` examples, which you choose with `Loader.request`.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> loader = hr.Loader(hr.DataStream(data, hr.RequestedScheme(3)))
    >>> loop = iter(loader)
    >>> loader.request([4, 0, 4], draws=7)
    >>> next(loop)["features"].tolist()
    [4, 0, 4]

    The stream is sequential.
    """

    def _native(self) -> _core.Scheme:
        return _core.requested_scheme(self)
