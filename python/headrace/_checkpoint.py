"""Saves and restores a run."""

import dataclasses
from dataclasses import dataclass, field

from headrace import _core
from headrace._arrays import Array, as_array
from headrace._handle import PathLike
from headrace._loader import Loader, native_loader
from headrace._schema import Schema
from headrace._trainer import Loss, Trainer


@dataclass(kw_only=True, eq=False)
class Checkpoint:
    """A run at one moment, as plain values that share nothing with the trainer.

    Any part may be empty. `weights` are named and laid out as in PyTorch. `model` and `pipeline`
    are text, and `loader_state` is for `Loader.restore`. `notes` is yours.
    """

    weights: dict[str, Array] = field(default_factory=dict, repr=False)
    optimizer_state: dict[str, Array] = field(default_factory=dict, repr=False)
    model: str = ""
    loss: Loss | None = None
    schema: Schema = field(default_factory=Schema)
    pipeline: str = ""
    loader_state: str = ""
    notes: dict[str, str] = field(default_factory=dict)


def row_major(checkpoint: Checkpoint) -> Checkpoint:
    weights, state = (
        {name: as_array(values) for name, values in arrays.items()}
        for arrays in (checkpoint.weights, checkpoint.optimizer_state)
    )
    return dataclasses.replace(checkpoint, weights=weights, optimizer_state=state)


def take_checkpoint(trainer: Trainer, loader: Loader) -> Checkpoint:
    """Copies the state after the latest step. A weight that is not finite is an `Error`.

    >>> x = np.linspace(-1, 1, 64, dtype=np.float32)[:, None]
    >>> data = hr.ArrayDataset({"features": x, "targets": 2 * x})
    >>> loader = hr.Loader(hr.DataStream(data, hr.ShuffledScheme(8)))
    >>> trainer = hr.Trainer("linear", data.schema, optimizer=hr.Sgd(0.5))
    >>> report = trainer.train_epoch(loader)
    >>> hr.save_checkpoint(hr.take_checkpoint(trainer, loader), "line.safetensors")
    >>> hr.restore(trainer, hr.load_checkpoint("line.safetensors"), loader=loader)
    """
    return trainer._native.take_checkpoint(native_loader(loader))


def restore(trainer: Trainer, checkpoint: Checkpoint, *, loader: Loader | None = None) -> None:
    """Sets the weights and any optimizer state, and takes a `loader` to its saved place.

    If they are another model's or another optimizer's, it is a `UsageError` and nothing changes. To
    start another optimizer from the weights, clear the checkpoint's `optimizer_state` first.
    `take_checkpoint` has an example.
    """
    if loader is None:
        trainer._native.restore(row_major(checkpoint))
    else:
        trainer._native.restore_with(native_loader(loader), row_major(checkpoint))


def start_from(trainer: Trainer, checkpoint: Checkpoint) -> list[str]:
    """Sets the weights alone, for a new training.

    If the classes differ in number, name or order, the layers that give the outputs keep the
    weights that they have, and their parameters' names are returned. `WideDeep` has such a layer in
    each part. A file from another program names no classes, so there only a difference in shape
    counts. Any other parameter that is missing, extra or of another shape is a `UsageError`, and
    nothing changes.
    """
    return _core.start_from(trainer._native, trainer._schema, row_major(checkpoint))


def save_checkpoint(checkpoint: Checkpoint, path: PathLike) -> None:
    """Writes one safetensors file, which appears whole or not at all."""
    _core.save_checkpoint(row_major(checkpoint), path)


def load_checkpoint(path: PathLike) -> Checkpoint:
    """Reads a safetensors file. One that is cut off or fails its checksum is a `DataError`.

    A file from another program, of integers, float32 and float64, gives only weights. `restore`
    takes those if they are float32, with the model's names and shapes.
    """
    return _core.load_checkpoint(path)
