"""Optimizers and learning-rate schedules."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from headrace import _core
from headrace._text import Written, build, fields_of, written


class Optimizer(Written):
    """A way to move weights along their gradients. A `Trainer` holds the state.

    The rules and the defaults are those of PyTorch's optimizers of the same names. `Ftrl` has
    TensorFlow's rule, but a default rate of its own. Except in `AdamW`, `weight_decay` adds that
    much of each weight to its gradient.

    On a sparse table, a step sums the gradients of a repeated id in the batch's order, updates each
    row that was looked up once, and touches no other. Momentum and weight decay therefore act on a
    row only in the steps that look it up.
    """

    _name: ClassVar[str]

    def __init__(self) -> None:
        raise TypeError("Optimizer is only a base; use one such as Adam")

    def __post_init__(self) -> None:
        self._keep(build(_core.parse_optimizer, self._name, fields_of(self)))


def parse_optimizer(text: str) -> Optimizer:
    """Reads an optimizer's text, which has the names of the classes and their options.

    Text also takes `lr`, `eps` and `lr_power`, for `learning_rate`, `epsilon` and
    `learning_rate_power`, and prints those.

    >>> print(hr.parse_optimizer("adam(learning_rate=0.01, epsilon=1e-6)"))
    adam(lr=0.01, eps=1e-06)
    """
    return written(Optimizer, _core.parse_optimizer(text))


@dataclass(frozen=True)
class Sgd(Optimizer):
    """Stochastic gradient descent, as `torch.optim.SGD`. `nesterov` needs a `momentum`.

    >>> print(hr.Sgd(learning_rate=0.1, momentum=0.9))
    sgd(lr=0.1, momentum=0.9)
    """

    _name = "sgd"
    learning_rate: float = 1e-3
    _: KW_ONLY
    momentum: float = 0
    weight_decay: float = 0
    nesterov: bool = False


@dataclass(frozen=True)
class Adagrad(Optimizer):
    """Divides each step by the root of the sum of that weight's squared gradients so far.

    That sum starts at `initial_accumulator`.

    >>> print(hr.Adagrad(learning_rate=0.1))
    adagrad(lr=0.1)
    """

    _name = "adagrad"
    learning_rate: float = 1e-2
    _: KW_ONLY
    initial_accumulator: float = 0
    epsilon: float = 1e-10
    weight_decay: float = 0


@dataclass(frozen=True)
class RmsProp(Optimizer):
    """Divides each step by the gradient's root mean square, as `torch.optim.RMSprop`.

    If `centered`, it divides by the gradient's standard deviation. `alpha` is how much of the
    averages each step keeps.

    >>> print(hr.RmsProp(learning_rate=0.001, momentum=0.9))
    rmsprop(lr=0.001, momentum=0.9)
    """

    _name = "rmsprop"
    learning_rate: float = 1e-2
    _: KW_ONLY
    alpha: float = 0.99
    epsilon: float = 1e-8
    weight_decay: float = 0
    momentum: float = 0
    centered: bool = False


@dataclass(frozen=True)
class Adam(Optimizer):
    """Adam, as `torch.optim.Adam`, or on a sparse table as `torch.optim.SparseAdam`.

    >>> print(hr.Adam(learning_rate=0.01))
    adam(lr=0.01)
    """

    _name = "adam"
    learning_rate: float = 1e-3
    _: KW_ONLY
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0


@dataclass(frozen=True)
class AdamW(Optimizer):
    """Adam whose steps take the share `weight_decay`, times the learning rate, off each weight.

    >>> print(hr.AdamW(learning_rate=0.003, weight_decay=0.05))
    adamw(lr=0.003, weight_decay=0.05)
    """

    _name = "adamw"
    learning_rate: float = 1e-3
    _: KW_ONLY
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 1e-2


@dataclass(frozen=True)
class Ftrl(Optimizer):
    """Follow the regularized leader, in its proximal form, as TensorFlow's `FtrlOptimizer`.

    It works out each weight afresh from the sum of its gradients, and holds the weight at exactly
    zero until that sum exceeds `l1`. In a linear part the sum starts at zero, as in TensorFlow, so
    the part forgets most of its random initial values. In a layer that comes before or after other
    weights, and for a weight that you set or restore, the sum starts at a value that matches the
    weight.

    The sum is kept multiplied by the learning rate. At a constant rate that changes nothing. Under
    a schedule it slows the weights down, where the plain form would scale them towards zero, and
    `l1` and `l2` fall with the rate.

    >>> print(hr.Ftrl(l1=0.001))
    ftrl(lr=0.1, l1=0.001)
    """

    _name = "ftrl"
    learning_rate: float = 0.1
    _: KW_ONLY
    l1: float = 0
    l2: float = 0
    l2_shrinkage: float = 0
    beta: float = 0
    learning_rate_power: float = -0.5
    initial_accumulator: float = 0.1


def _parse_schedule(text: str) -> str:
    return _core.parse_schedule(text, None)


class LearningRateSchedule(Written):
    """A factor on every learning rate that depends on the step. This base is always 1.

    A warm-up of N steps gives them the factors 1/N, 2/N, ... 1, and any decay starts after it.
    """

    _name: ClassVar[str]
    _text = "constant"

    def __post_init__(self) -> None:
        self._keep(build(_parse_schedule, self._name, fields_of(self)))

    def factor(self, steps_taken: int) -> float:
        """The factor for the step that follows `steps_taken` others."""
        return _core.schedule_factor(self._text, steps_taken)


def parse_learning_rate_schedule(
    text: str, *, total_steps: int | None = None
) -> LearningRateSchedule:
    """Reads a schedule's text. With `total_steps`, "cosine" needs no length of its own.

    `CosineDecay` is "cosine_decay" or "cosine", and `StepDecay` is "step_decay" or "step".

    >>> print(hr.parse_learning_rate_schedule("cosine(warmup=100)", total_steps=5000))
    cosine(steps=5000, final_factor=0, warmup=100)
    """
    return written(LearningRateSchedule, _core.parse_schedule(text, total_steps))


@dataclass(frozen=True)
class Warmup(LearningRateSchedule):
    """Raises the factor to 1 over `steps` steps, and then holds it.

    >>> [hr.Warmup(4).factor(step) for step in range(5)]
    [0.25, 0.5, 0.75, 1.0, 1.0]
    """

    _name = "warmup"
    steps: int


@dataclass(frozen=True)
class CosineDecay(LearningRateSchedule):
    """Lowers the factor along half a wave of the cosine, to `final_factor`.

    That holds after `steps` steps, which include those of the `warmup`.

    >>> [round(hr.CosineDecay(100).factor(step), 2) for step in (0, 50, 100)]
    [1.0, 0.5, 0.0]
    """

    _name = "cosine"
    steps: int
    _: KW_ONLY
    final_factor: float = 0
    warmup: int = 0


class StepDecay(LearningRateSchedule):
    """Multiplies the learning rate by `factor` after each `every` steps that follow the `warmup`.

    >>> [hr.StepDecay(10, 0.5).factor(step) for step in (0, 10, 20)]
    [1.0, 0.5, 0.25]
    """

    _name = "step"

    def __init__(self, every: int, factor: float = 0.1, *, warmup: int = 0) -> None:
        options = {"every": every, "factor": factor, "warmup": warmup}
        self._keep(build(_parse_schedule, self._name, options))
