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

    `name` is a parameter's, or the start of some up to a dot: "wide" holds "wide.weight". A
    parameter goes to the longest name that fits it, and takes nothing from shorter ones. A group
    that fits no parameter is a `UsageError`. Without an `optimizer`, the group has the trainer's. A
    multiplier of 0 freezes it.

    >>> frozen = hr.ParameterGroup("embedding", learning_rate_multiplier=0)
    >>> result = hr.train("adult.data", groups=[frozen], epochs=1)
    """

    name: str
    _: KW_ONLY
    optimizer: Optimizer | str | None = None
    learning_rate_multiplier: float = 1


@dataclass(frozen=True)
class StageOptions:
    """Cuts a model into stages, which work on different parts of a batch at once.

    `devices` has one for each stage, in order and all different: "cpu:K" or "cuda:K". The CPU's
    stages share the trainer's threads, and have at least one each.

    `microbatches` is the number of parts, whose sizes differ by one at most; 0 means four for each
    stage. A batch with fewer examples has a part for each. `first_core` pins the first stage's
    thread to that core, and each later one to the next that the process may use, starting again
    after the last.

    Without a `placement`, the stages are balanced by cost. A placement maps layers, which it names
    as a `ParameterGroup` does, to devices. Each stage must get a layer.

    - A layer that is named may not come before a layer that it reads.
    - Another layer with parameters goes to the latest stage among those that it reads, or else to
      the first.
    - An activation or a bias stays with its layer, and a block that is computed as one stays
      together.
    - Any other layer goes to the first stage that reads it.
    - The output goes to the last stage, with the loss.

    >>> stages = hr.StageOptions(["cpu:0", "cpu:1"], placement={"2": "cpu:1"})
    >>> result = hr.train("adult.data", model="mlp(64, 64)", stages=stages, epochs=1)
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

    >>> weights = hr.balanced_class_weights(hr.open("adult.data"))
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

    >>> x = np.linspace(-1, 1, 64, dtype=np.float32)[:, None]
    >>> data = hr.ArrayDataset({"features": x, "targets": 2 * x})
    >>> loader = hr.Loader(hr.DataStream(data, hr.ShuffledScheme(8)))
    >>> trainer = hr.Trainer("linear", data.schema, optimizer=hr.Sgd(0.5))
    >>> for epoch in range(5):
    ...     report = trainer.train_epoch(loader)
    >>> round(trainer.parameter("0.weight").item(), 2)
    2.0

    The model, the optimizer and the schedule may be text. `seed` decides the initial weights and
    dropout. `device` is "cpu", "cuda:K" or "auto", unless `stages` name devices. `tf32` lets a
    GPU's matrix products round their inputs to TF32. `max_gradient_norm` scales a step's gradients
    down until their joint L2 norm is at most that; they must then be stored, so the step is slower.
    With several `ranks`, `train_epoch`, `step` and `evaluate` are joint calls, which treat the
    ranks' batches as one.

    `threads` never changes a result, and 0 means one for each core. Small products stay on the
    calling thread. If other programs keep the cores busy, a small model can be faster with 1.

    The `loss` is by default "cross_entropy" where the schema has classes, and otherwise "mse". Each
    is a mean over the examples and, but for "cross_entropy", over the outputs.

    - "cross_entropy" takes an int64 class number, or a float32 share for each class, and has an
      output for each class.
    - "binary_cross_entropy" takes the same targets for two classes, with one output. For tags, or
      without classes, it takes float32 targets from 0 to 1, with an output for each.
    - "mse" and "mae" take float32 targets of any fixed shape, without classes.
    - "mean" takes no targets, and minimizes the outputs themselves, of which there is one by
      default.

    `label_smoothing` and `class_weights` need one of the two cross-entropies, and do not change
    `evaluate`. They give the loss and the gradients of PyTorch's `cross_entropy`, which divides by
    the sum of the examples' weights for class numbers, and by the number of examples for shares.
    That sum is over the whole batch, also in stages and across ranks; where it is 0, so are the
    loss and the gradients. Tags take no weights, and a smoothing of s makes each tag t into (1 - s)
    t + s / 2. The weights come in label order, as from `balanced_class_weights`, or as a mapping
    such as `{"fraud": 20}`, which leaves the other classes at 1.

    A batch may be any mapping of source names to arrays. Every loader must have the trainer's
    classes, in the same order. Data that does not suit the model or the loss is a `UsageError` with
    the remedy. A label outside the classes, an id outside its table or a target that is not finite
    is a `DataError` that names the example. A loss that is not finite is an `Error`, or a
    `DataError` if one of the batch's features is not finite either. A step that raises any of these
    changes nothing.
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
        """Float32 (examples, outputs) for a batch, which needs no targets.

        They are each class's probability where there are classes, each target's probability for
        tags, and otherwise the model's outputs.
        """
        return self._native.predict(native_batch(batch, self._schema))

    @property
    def model(self) -> Model:
        """The network that it trains."""
        return self._model

    @property
    def loss(self) -> Loss:
        """The loss that was asked for, or else the one that was chosen from the schema."""
        return self._native.loss()

    def describe(self) -> list[ParameterDescription]:
        """How each parameter learns, in the order of `parameter_names`."""
        return self._native.describe()

    def parameter_names(self) -> list[str]:
        """The names that PyTorch would give them: "0.weight", "0.bias", "2.weight" and so on."""
        return self._native.parameter_names()

    def parameter(self, name: str) -> Array:
        """A float32 copy of a parameter, in PyTorch's layout."""
        return self._native.parameter(name)

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Copies `values`, which need the parameter's shape; the optimizer's state stays."""
        self._native.set_parameter(name, as_array(values, np.dtype(np.float32)))

    def __repr__(self) -> str:
        return f"<Trainer of {self._model}>"
