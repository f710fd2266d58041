"""The stream that a loader's arguments stand for, where none of PyTorch's samplers is given."""

import os
from typing import Any

import headrace as hr
from headrace.torch._engine import Settings
from headrace.torch._plan import Planner
from headrace.torch._scheme_order import SchemeOrder, distributed_shard


def choose_order(
    dataset: Any,
    planner: Planner,
    settings: Settings,
    scheme: hr.Scheme | None,
    batch_size: int | None,
    shuffle: bool | None,
    drop_last: bool,
    generator: Any = None,
) -> SchemeOrder:
    size = None if batch_size == 1 else batch_size
    order = {"batch_size": size, "shuffle": shuffle, "drop_last": drop_last or None}
    if isinstance(dataset, hr.DataStream):
        own = {"sampler": scheme, "seed": settings.seed, "on_error": settings.on_error}
        _refuse("a DataStream", **order, **own)
        return _order_of_stream(dataset | settings.transform, settings)
    if scheme is None:
        kind = hr.ShuffledScheme if shuffle else hr.SequentialScheme
        scheme = kind(1 if size is None else size, drop_last=drop_last)
    else:
        _refuse("a sampler", **order)

    work = planner.work()
    options: dict[str, Any] = {**work.options, "shard": settings.shard}
    if settings.seed is None and generator is not None:
        options["seed"] = generator.initial_seed()
    elif settings.seed is None:
        # Lightning's `seed_everything` leaves it there, the same for every rank.
        options["seed"] = int(os.environ.get("PL_GLOBAL_SEED", 1))
    return SchemeOrder(
        hr.DataStream(work.dataset, scheme, **options) | work.pipeline,
        has_fixed_shard=settings.shard is not None,
        takes_saved_seed=settings.seed is None,
    )


def _order_of_stream(stream: hr.DataStream, settings: Settings) -> SchemeOrder:
    """A stream without a share of its own takes this process's, unless `shard` says not."""
    settings.sources_of(stream.schema)  # So that a wrong one is an error at once.
    is_whole = stream.shard.count == 1
    usual = stream.shard if is_whole else distributed_shard(stream.shard.remainder)
    wanted = settings.shard or usual
    if stream.shard != wanted:
        raise hr.UsageError(
            f"DataLoader: the stream has {stream.shard}, not {wanted}; build it with "
            "`shard=headrace.torch.distributed_shard()`, or pass its own `shard` here too"
        )
    return SchemeOrder(stream, has_fixed_shard=settings.shard is not None or not is_whole)


def _refuse(decider: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise hr.UsageError(f"DataLoader: {decider} decides `{name}`; leave that out")
