"""Values for a data set's `default_transformers`."""

from collections.abc import Sequence
from typing import Any

from headrace.fuel.transformers import Cast, ScaleAndShift

__all__ = ["uint8_pixels_to_floatX"]


def uint8_pixels_to_floatX(which_sources: Sequence[str]) -> tuple[Any, ...]:
    """Makes bytes floats from 0 to 1."""
    chosen = {"which_sources": which_sources}
    return (ScaleAndShift, [1 / 255, 0], chosen), (Cast, ["floatX"], chosen)
