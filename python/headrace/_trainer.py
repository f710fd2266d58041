"""Holds a model's weights and fits them to batches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from headrace import _core
from headrace._arrays import Array, ExampleLike, as_array
from headrace._batch import native_batch
from headrace._datasets import Dataset, native_dataset
from headrace._errors import UsageError
from headrace._evaluation import Evaluation
from headrace._handle import callback, checked, native_of
from headrace._loader import Loader, native_loader
from headrace._models import Model, parse_model
from headrace._optimizers import LearningRateSchedule, Optimizer
from headrace._profile import Trace, native_trace
from headrace._ranks import Ranks
from headrace._schema import Schema
from headrace._stream import DataStream
from headrace._tables import TargetScale

Loss = Literal["cross_entropy", "binary_cross_entropy", "mse", "mae", "mean"]
ClassWeights = ArrayLike | Mapping[str, float] | Mapping[int, float]


@dataclass(frozen=True)
class ParameterGroup:
    """Parameters that learn in a way of their own.

    `name` is a parameter's, or the start of some up to a dot: "wide" holds "wide.weight". Without
    an `optimizer`, they have the trainer's. A multiplier of 0 freezes them.
    """

    name: str
    _: KW_ONLY
    optimizer: Optimizer | str | None = None
    learning_rate_multiplier: float = 1


@dataclass(frozen=True)
class StageOptions:
    """Cuts a model into stages, which work on different parts of a batch at once.

    `devices` has one for each stage: "cpu:K" or "cuda:K". `placement` gives the device for some
    layers; without it, the stages are balanced by cost. 0 `microbatches` means four for each stage.
    `first_core` pins the stages' threads, from that core on.
    """

    devices: Sequence[str] = ()
    _: KW_ONLY
    placement: Mapping[str, str] = field(default_factory=dict)
    microbatches: int = 0
    schedule: Literal["gpipe", "1f1b", "zero-bubble"] = "1f1b"
    first_core: int | None = None


@dataclass(frozen=True, kw_only=True)
class ParameterDescription:
    """How one parameter learns. If `sparse`, a step updates only the rows that it looked up."""

    name: str
    shape: tuple[int, ...]
    optimizer: str
    learning_rate_multiplier: float
    sparse: bool
    device: str


@dataclass(frozen=True, kw_only=True)
class PhaseTime:
    """The time of "forward", "backward", "optimizer" or among ranks "exchange", on a device."""

    name: str
    device: str
    seconds: float


@dataclass(frozen=True, kw_only=True)
class EpochReport:
    """An epoch of training, or the part of it done so far. `seconds` includes `wait_seconds`."""

    loss: float
    examples: int
    batches: int
    seconds: float
    wait_seconds: float
    phases: list[PhaseTime]


def balanced_class_weights(data: Dataset | DataStream) -> list[float]:
    """The `class_weights` that give each class the same part in the loss.

    Each is examples / (classes * the class's examples). A class without examples gets 1, and is not
    counted. A stream stands for its whole data set, whatever its scheme, shard and pipeline.
    """
    if isinstance(data, DataStream):
        return _core.balanced_class_weights_of_stream(data._native)
    return _core.balanced_class_weights(native_dataset(data))


def in_label_order(weights: ClassWeights | None, schema: Schema) -> ArrayLike:
    if isinstance(weights, str):
        raise UsageError(
            f"class_weights: expected numbers, got {weights!r}; a trainer has no data to count, so "
            "for balanced ones give balanced_class_weights(data)"
        )
    if not isinstance(weights, Mapping):
        return () if weights is None else weights
    classes = checked(Schema, schema, "schema").classes
    labels: dict[str | int, int] = {name: label for label, name in enumerate(classes)}
    labels |= {label: label for label in range(len(classes))}
    ordered = [1.0] * len(classes)
    for key, weight in weights.items():
        if key not in labels:
            raise UsageError(f"class_weights: {key!r} is not the name or the number of a class")
        ordered[labels[key]] = weight
    return ordered


class Trainer:
    """Holds a model's weights and fits them to batches. One thread at a time may use it.

    The model, the optimizer (by default `Adam`) and the schedule may be text. The `loss` is by
    default "cross_entropy" where the schema has classes, and otherwise "mse". `seed` decides the
    initial weights and dropout. `threads` never changes a result; 0 means one for each core.
    `device` is "cpu", "cuda:K" or "auto", unless `stages` name devices. With several `ranks`,
    `train_epoch`, `step` and `evaluate` are joint calls, which treat the ranks' batches as one.

    `label_smoothing` and `class_weights` are as in PyTorch's `cross_entropy`, and do not change
    `evaluate`. The weights come in label order, as from `balanced_class_weights`, or as a mapping
    from some classes' names or numbers, which leaves the others at 1. `tf32` lets a GPU's matrix
    products round their inputs to TF32.

    A batch may be any mapping of source names to arrays.
    """

    def __init__(
        self,
        model: Model | str,
        schema: Schema,
        *,
        optimizer: Optimizer | str = "adam",
        seed: int = 1,
        threads: int = 0,
        trace: Trace | None = None,
        loss: Loss | None = None,
        groups: Sequence[ParameterGroup] = (),
        learning_rate_schedule: LearningRateSchedule | str = "constant",
        max_gradient_norm: float | None = None,
        device: str = "cpu",
        stages: StageOptions | None = None,
        ranks: Ranks | None = None,
        label_smoothing: float = 0,
        class_weights: ClassWeights | None = None,
        tf32: bool = False,
    ) -> None:
        options = {
            "optimizer": optimizer,
            "seed": seed,
            "threads": threads,
            "trace": native_trace(trace),
            "loss": loss,
            "groups": groups,
            "learning_rate_schedule": learning_rate_schedule,
            "max_gradient_norm": max_gradient_norm,
            "device": device,
            "stages": stages or StageOptions(),
            "ranks": native_of(Ranks, ranks or Ranks(), "ranks"),
            "label_smoothing": label_smoothing,
            "class_weights": in_label_order(class_weights, schema),
            "tf32": tf32,
        }
        self._model = model if isinstance(model, Model) else parse_model(model)
        self._schema = schema
        self._native = _core.trainer(str(self._model), schema, options)

    def train_epoch(
        self, loader: Loader, *, on_batch: Callable[[EpochReport], object] | None = None
    ) -> EpochReport:
        """Takes a step on each batch of the loader's next epoch.

        `on_batch` is called after each step; what it raises ends the epoch.
        """
        return self._native.train_epoch(native_loader(loader), {"on_batch": callback(on_batch)})

    def step(self, batch: ExampleLike) -> None:
        """Updates the weights once, by the batch's mean loss; batches may differ in size."""
        self._native.step(native_batch(batch, self._schema))

    def take_loss(self) -> float | None:
        """The mean loss of the steps since this was last called or an epoch ended, if any."""
        return self._native.take_loss()

    def evaluate(
        self, data: Loader | ExampleLike, *, target_scale: TargetScale | None = None
    ) -> Evaluation:
        """Measures the model on a loader's next epoch, or on one batch, and changes no weight.

        A regression's errors are in the units that the targets had before `StandardizeTargets`. A
        loader knows those from its pipeline; with a batch, give the pipeline's `target_scale`.
        """
        if not isinstance(data, Loader):
            return self._native.evaluate_batch(native_batch(data, self._schema), target_scale)
        if target_scale is not None:
            raise UsageError("evaluate: target_scale is for a batch; a loader has its pipeline's")
        return self._native.evaluate_epoch(native_loader(data))

    def predict(self, batch: ExampleLike) -> Array:
        """Float32 (examples, outputs): probabilities under a cross-entropy, or else values."""
        return self._native.predict(native_batch(batch, self._schema))

    @property
    def model(self) -> Model:
        """The network that it trains."""
        return self._model

    @property
    def loss(self) -> Loss:
        """The one that was asked for, or chosen from the schema."""
        return self._native.loss()

    def describe(self) -> list[ParameterDescription]:
        """Each parameter, in the order of `parameter_names`."""
        return self._native.describe()

    def parameter_names(self) -> list[str]:
        """As PyTorch would name them: "0.weight", "0.bias", "2.weight" and so on."""
        return self._native.parameter_names()

    def parameter(self, name: str) -> Array:
        """A float32 copy in PyTorch's layout."""
        return self._native.parameter(name)

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Copies `values`, which need the parameter's shape; the optimizer's state stays."""
        self._native.set_parameter(name, as_array(values, np.dtype(np.float32)))

    def __repr__(self) -> str:
        return f"<Trainer of {self._model}>"
