"""Why a transform has no pipeline."""

from typing import Any

import headrace as hr

WHILE_PILLOW = "put it before the transform that makes a tensor"
ON_THE_BATCH = "leave it out, or apply it to each batch in the training loop"


class NotConvertible(hr.UsageError):
    """A transform has no native equal.

    Attributes:
        obstacle: What stopped the conversion, with the name of the transform.
        advice: What to change.
    """

    def __init__(self, obstacle: str, advice: str) -> None:
        super().__init__(f"{obstacle}; {advice}")
        self.obstacle = obstacle
        self.advice = advice

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.obstacle, self.advice)


class Refusal(Exception):
    """What a rule raises. `apply` makes it a `NotConvertible`, by naming the transform.

    `predicate` follows that name, as in "has a max_size".
    """

    def __init__(self, predicate: str, advice: str) -> None:
        super().__init__(predicate, advice)
        self.predicate = predicate
        self.advice = advice
