"""Optimizers and learning-rate schedules.

The rules and the defaults are those of PyTorch's optimizers of the same names, and FTRL's are
TensorFlow's. On a sparse table, a step leaves alone the rows that its batch did not look up.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from headrace import _core
from headrace._text import Written, build, fields_of, written

# The options that text spells differently.
SHORT_NAMES = {"learning_rate": "lr", "epsilon": "eps", "learning_rate_power": "lr_power"}


class Optimizer(Written):
    """A way to move weights along their gradients. A `Trainer` holds the state."""

    _name: ClassVar[str]

    def __init__(self) -> None:
        raise TypeError("Optimizer is only a base; use one such as Adam")

    def __post_init__(self) -> None:
        options = {SHORT_NAMES.get(name, name): value for name, value in fields_of(self).items()}
        self._keep(build(_core.parse_optimizer, self._name, options))


def parse_optimizer(text: str) -> Optimizer:
    """Reads text such as "adam(lr=1e-3)"."""
    return written(Optimizer, _core.parse_optimizer(text))


@dataclass(frozen=True)
class Sgd(Optimizer):
    """Stochastic gradient descent; `nesterov` needs a `momentum`."""

    _name = "sgd"
    learning_rate: float = 1e-3
    _: KW_ONLY
    momentum: float = 0
    weight_decay: float = 0
    nesterov: bool = False


@dataclass(frozen=True)
class Adagrad(Optimizer):
    """Divides by the root of each weight's squared gradients so far."""

    _name = "adagrad"
    learning_rate: float = 1e-2
    _: KW_ONLY
    initial_accumulator: float = 0
    epsilon: float = 1e-10
    weight_decay: float = 0


@dataclass(frozen=True)
class RmsProp(Optimizer):
    """Divides by the gradient's root mean square, or if `centered` by its standard deviation."""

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
    """On a sparse table, this is PyTorch's `SparseAdam`. `weight_decay` adds to the gradient."""

    _name = "adam"
    learning_rate: float = 1e-3
    _: KW_ONLY
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0


@dataclass(frozen=True)
class AdamW(Optimizer):
    """Adam whose steps take the share `weight_decay`, times the learning rate, off each weight."""

    _name = "adamw"
    learning_rate: float = 1e-3
    _: KW_ONLY
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 1e-2


@dataclass(frozen=True)
class Ftrl(Optimizer):
    """Follow the regularised leader, in its proximal form. `l1` holds weights at exactly zero."""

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
        """For the step that follows `steps_taken` others."""
        return _core.schedule_factor(self._text, steps_taken)


def parse_learning_rate_schedule(
    text: str, *, total_steps: int | None = None
) -> LearningRateSchedule:
    """Reads text such as "cosine(5000, warmup=100)". With `total_steps`, "cosine" is enough."""
    return written(LearningRateSchedule, _core.parse_schedule(text, total_steps))


@dataclass(frozen=True)
class Warmup(LearningRateSchedule):
    """A warm-up, and then the factor 1."""

    _name = "warmup"
    steps: int


@dataclass(frozen=True)
class CosineDecay(LearningRateSchedule):
    """Falls along half a wave of the cosine; `steps` includes the warm-up's."""

    _name = "cosine"
    steps: int
    _: KW_ONLY
    final_factor: float = 0
    warmup: int = 0


class StepDecay(LearningRateSchedule):
    """Multiplies by `factor` after `every` steps, again and again."""

    _name = "step"

    def __init__(self, every: int, factor: float = 0.1, *, warmup: int = 0) -> None:
        options = {"every": every, "factor": factor, "warmup": warmup}
        self._keep(build(_parse_schedule, self._name, options))
