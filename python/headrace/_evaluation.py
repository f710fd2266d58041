"""What a trainer has measured."""

from dataclasses import dataclass, field

import numpy as np

from headrace import _core
from headrace._arrays import Array


@dataclass(frozen=True, kw_only=True)
class ClassFigures:
    """How well a model tells one class from the others. A share of no examples counts as 0.

    `precision` is the share of the examples predicted as the class that belong to it, `recall` is
    the share of its examples that are predicted as it, and `f1` is their harmonic mean. `support`
    counts its examples.
    """

    name: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True, kw_only=True, slots=True)
class ConfusionCell:
    """How many examples of the class numbered `actual` were predicted as `predicted`."""

    actual: int
    predicted: int
    count: int


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A model's figures on some examples. Those that do not apply are `None` or empty.

    >>> result = hr.train("adult.data", valid_fraction=0.2, epochs=1)
    >>> evaluation = result.epochs[-1].valid
    >>> evaluation.confusion_matrix().shape
    (2, 2)

    `loss` is the mean over the examples, in the units that the model learns in. It leaves out label
    smoothing and class weights, so runs that differ in those can be compared. Tags and the loss
    "mean" have no other figure.

    With classes, an example whose target is shares belongs to the class with the largest, and the
    lower class number wins any tie.

    - `accuracy` is the share of examples whose own class scores highest.
    - `top_k_accuracy[k - 1]` is the share whose own class is among the `k` highest, for `k` up to
      10 or the number of classes.
    - `auc` is the area under the ROC curve, for two classes that both occur.
    - `macro_f1` is the mean F1 of the classes that occur or are predicted.
    - `classes` has each one's figures in label order, and `confusion` has the matrix's cells that
      are not zero.

    The losses "mse" and "mae" give these:

    - `rmse` and `mae` are over all examples and outputs. They undo the pipeline's
      `StandardizeTargets`, but no other change to the targets, such as a logarithm.
    - `r2` is the share of the targets' variance that the model explains. For several outputs, it is
      the mean over those whose targets vary.

    `print` shows the report that `headrace evaluate` does. With over 20 classes, that has the 10
    with the lowest F1 and the 10 commonest mistakes. A profile's `to_html(evaluation=...)` puts the
    figures on its page, which with over 30 classes shows 30 of each.
    """

    loss: float
    examples: int
    accuracy: float | None
    auc: float | None
    top_k_accuracy: list[float] = field(default_factory=list, hash=False)
    macro_f1: float | None = None
    classes: list[ClassFigures] = field(default_factory=list, hash=False, repr=False)
    confusion: list[ConfusionCell] = field(default_factory=list, hash=False, repr=False)
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None

    def confusion_matrix(self) -> Array:
        """Int64 counts, with a row for each actual class and a column for each predicted one."""
        matrix = np.zeros((len(self.classes), len(self.classes)), np.int64)
        for cell in self.confusion:
            matrix[cell.actual, cell.predicted] = cell.count
        return matrix

    def metrics(self) -> dict[str, float]:
        """The figures that are single numbers, by name, for a log."""
        return dict(_core.evaluation_metrics(self))

    def __str__(self) -> str:
        return _core.evaluation_text(self).removesuffix("\n")
