"""Why a transform has no pipeline."""

from typing import Any

import headrace as hr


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
    """What a rule raises. `apply` puts the transform's name before `predicate`."""

    def __init__(self, predicate: str, advice: str) -> None:
        super().__init__(predicate, advice)
        self.predicate = predicate
        self.advice = advice
