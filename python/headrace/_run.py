"""A whole training, as `headrace train` does it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from headrace import _core, _datasets
from headrace._checkpoint import Checkpoint
from headrace._datasets import Dataset, TableOptions, native_dataset
from headrace._errors import BadExample, OnError, UsageError
from headrace._evaluation import Evaluation
from headrace._handle import PathLike, callback, checked, native_of, wrap
from headrace._models import Model, parse_model
from headrace._optimizers import LearningRateSchedule, Optimizer, parse_optimizer
from headrace._pipeline import Pipeline, as_pipeline
from headrace._ranks import Ranks
from headrace._saved_run import loader_options, stream_options
from headrace._schemes import Scheme
from headrace._tables import table_layout
from headrace._trainer import (
    ClassWeights,
    EpochReport,
    Loss,
    ParameterGroup,
    StageOptions,
    in_label_order,
)
from headrace._wording import in_python


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """The settings whose defaults depend on the data. The pipeline is still to be fitted."""

    model: Model
    pipeline: Pipeline
    optimizer: Optimizer
    learning_rate_schedule: str
    epochs: int
    batch_size: int


@dataclass(frozen=True, kw_only=True)
class EpochResult:
    """An epoch's training, and its validation if there is any."""

    train: EpochReport
    valid: Evaluation | None


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """Every complete epoch, those before a resume too, and the `model` for `SavedRun`.

    With `patience`, `best_epoch` is the index of the epoch whose weights those are.
    """

    epochs: list[EpochResult]
    best_epoch: int | None
    model: Checkpoint = field(repr=False)


def _native_pipeline(pipeline: Pipeline | str | None) -> _core.Pipeline | None:
    return None if pipeline is None else as_pipeline(pipeline)._native


def _given(
    model: Model | str | None,
    pipeline: Pipeline | str | None,
    optimizer: Optimizer | str | None,
    schedule: LearningRateSchedule | str | None,
    epochs: int | None,
    batch_size: int | None,
) -> dict[str, object]:
    return {
        "model": model,
        "pipeline": _native_pipeline(pipeline),
        "optimizer": optimizer,
        "learning_rate_schedule": None if schedule is None else str(schedule),
        "epochs": epochs,
        "batch_size": batch_size,
    }


def choose_settings(
    train: Dataset,
    *,
    model: Model | str | None = None,
    pipeline: Pipeline | str | None = None,
    optimizer: Optimizer | str | None = None,
    learning_rate_schedule: LearningRateSchedule | str | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
) -> RunSettings:
    """What you give, and for all else what `headrace.train` would choose for these examples.

    >>> print(hr.choose_settings(hr.open("adult.data")).model)
    mlp(256, 128)
    """
    given = _given(model, pipeline, optimizer, learning_rate_schedule, epochs, batch_size)
    chosen = _core.choose_settings(native_dataset(train), given)
    return RunSettings(
        model=parse_model(chosen[0]),
        pipeline=wrap(Pipeline, chosen[1]) if pipeline is None else as_pipeline(pipeline),
        optimizer=parse_optimizer(chosen[2]),
        learning_rate_schedule=chosen[3],
        epochs=chosen[4],
        batch_size=chosen[5],
    )


def _range_of(rows: range | None) -> dict[str, int] | None:
    if rows is None:
        return None
    if checked(range, rows, "valid_subset").step != 1:
        raise UsageError(f"valid_subset: expected a range without gaps, got {rows}")
    return {"begin": rows.start, "end": rows.stop}


def _warn_of(notice: str) -> None:
    if notice.startswith("warning: "):
        warnings.warn(notice.removeprefix("warning: "), stacklevel=4)


def _validation_data(valid: Dataset | PathLike, train: Dataset) -> Dataset:
    if isinstance(valid, Dataset):
        return valid
    table = TableOptions(layout=table_layout(train))
    return _datasets.open(valid, classes=train.schema.classes, table=table)


def train(
    data: Dataset | PathLike,
    *,
    model: Model | str | None = None,
    pipeline: Pipeline | str | None = None,
    optimizer: Optimizer | str | None = None,
    learning_rate_schedule: LearningRateSchedule | str | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    seed: int | None = None,
    valid: Dataset | PathLike | None = None,
    valid_fraction: float | None = None,
    valid_subset: range | None = None,
    valid_pipeline: Pipeline | str | None = None,
    patience: int | None = None,
    folder: PathLike = "",
    resume: bool = False,
    overwrite: bool = False,
    checkpoint_every: int = 0,
    checkpoint_seconds: float = 600,
    init: PathLike = "",
    tensorboard: PathLike = "",
    scheme: Scheme | None = None,
    loss: Loss | None = None,
    groups: Sequence[ParameterGroup] = (),
    max_gradient_norm: float | None = None,
    label_smoothing: float | None = None,
    class_weights: ClassWeights | Literal["balanced"] | None = None,
    device: str = "cpu",
    tf32: bool = False,
    stages: StageOptions | None = None,
    ranks: Ranks | None = None,
    workers: int = 0,
    memory_budget: int | str = 0,
    cache_bytes: int | str | None = None,
    on_error: OnError = "fail",
    on_bad_example: Callable[[BadExample], object] | None = None,
    on_batch: Callable[[EpochReport], object] | None = None,
    on_epoch: Callable[[EpochResult], object] | None = None,
    on_notice: Callable[[str], object] = _warn_of,
    should_stop: Callable[[], bool] | None = None,
) -> RunResult:
    """Trains a model on a data set: it validates, saves, resumes and stops early.

    >>> result = hr.train("adult.data", valid="adult.test", model="wide_deep(100, 50)", epochs=2)
    >>> accuracy = result.epochs[-1].valid.accuracy
    >>> predictions = hr.SavedRun(result.model).predict("adult.test")

    `data` and `valid` are data sets, or paths to open. A path in `valid` is read as `data` was,
    with its classes and columns.

    What is `None` comes from the run that is resumed, then from `init`, and then from
    `choose_settings`. The options that a `Trainer` has too mean the same here, and
    `class_weights="balanced"` counts the training examples. A `scheme` takes the place of
    shuffling, and of `batch_size`.

    Validation takes one of these: other data in `valid`, a random `valid_fraction` of `data`, or
    its `valid_subset`. It counts each good example once. `valid_pipeline` is by default the
    pipeline with crops centred and other randomness left out. `patience` stops after so many epochs
    without a lower validation loss, and keeps the best weights.

    `folder` gets the model, its checkpoint and the metrics: after each epoch, on Ctrl-C, and every
    `checkpoint_every` batches or else `checkpoint_seconds`. A sequential pipeline is saved only
    between epochs. An earlier run in the folder needs `resume` or `overwrite`, which replaces it at
    the first save. To `resume` where there is no checkpoint starts a new run, unless the folder has
    a model or metrics all the same. If another run is writing there, that is an error at the start,
    or where the file system's locks do not reach it, when the later of the two saves.

    `init` is a run's folder or a safetensors file to start from, as `start_from` does. The model
    and the pipeline are then by default the saved ones, with all that was fitted, so that a table's
    words keep their rows. `tensorboard` is a folder for each epoch's figures.

    With more than one epoch, the cache is by default a quarter of the memory available, and
    training and validation share it by their numbers of examples.

    `on_batch` and `on_epoch` get the results as they come. `on_notice` gets lines about what was
    chosen or resumed; by default, those that call for attention are warnings. If `should_stop` says
    so, the run saves and returns.
    """
    if scheme is not None:
        if batch_size is not None:
            raise UsageError("train: a scheme has its own batch size; leave out batch_size")
        batch_size = checked(Scheme, scheme, "scheme").batch_size
    balances = isinstance(class_weights, str) and class_weights == "balanced"
    if not isinstance(data, Dataset):
        data = _datasets.open(data)
    options = {
        "settings": _given(model, pipeline, optimizer, learning_rate_schedule, epochs, batch_size),
        "seed": seed,
        "valid": None if valid is None else native_dataset(_validation_data(valid, data)),
        "valid_fraction": valid_fraction,
        "valid_subset": _range_of(valid_subset),
        "valid_pipeline": _native_pipeline(valid_pipeline),
        "patience": patience,
        "label_smoothing": label_smoothing,
        "balances_class_weights": balances,
        "folder": folder,
        "resume": resume,
        "overwrite": overwrite,
        "checkpoint_every": checkpoint_every,
        "checkpoint_seconds": checkpoint_seconds,
        "init": init,
        "tensorboard": tensorboard,
        "scheme": None if scheme is None else scheme._native(),
        "cache_bytes": cache_bytes,
        # The run sets the optimizer, the seed, the schedule and the smoothing.
        "trainer": {
            "optimizer": "adam",
            "seed": 1,
            "threads": workers,
            "trace": None,
            "loss": loss,
            "groups": groups,
            "learning_rate_schedule": "constant",
            "max_gradient_norm": max_gradient_norm,
            "device": device,
            "stages": stages or StageOptions(),
            "ranks": native_of(Ranks, ranks or Ranks(), "ranks"),
            "label_smoothing": 0,
            "class_weights": () if balances else in_label_order(class_weights, data.schema),
            "tf32": tf32,
        },
        "stream": stream_options(on_error),
        "loader": loader_options(workers, memory_budget, on_bad_example),
        "on_notice": callback(lambda notice: on_notice(in_python(notice))),
    }
    callbacks = {
        "on_batch": callback(on_batch),
        "on_epoch": callback(on_epoch),
        "should_stop": callback(should_stop),
    }
    results, best_epoch, weights = _core.train(native_dataset(data), options, callbacks)
    return RunResult(epochs=results, best_epoch=best_epoch, model=weights)
