"""What a trainer has measured. docs/evaluation.md defines each figure."""

from dataclasses import dataclass, field

import numpy as np

from headrace import _core
from headrace._arrays import Array


@dataclass(frozen=True, kw_only=True)
class ClassFigures:
    """How well a model tells one class from the others; `support` counts the class's examples."""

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

    `loss` is the mean, without label smoothing or class weights. Classes have `accuracy`,
    `macro_f1`, `top_k_accuracy[k - 1]` for `k` up to 10, figures for each of the `classes`, and the
    cells of their `confusion` that are not zero; two classes have `auc` too. A regression has `r2`,
    and `rmse` and `mae` in the units that its targets had before any `StandardizeTargets`.

    `print` shows the report that `headrace evaluate` does.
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
