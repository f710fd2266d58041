"""Streams that wrap another, and the bases for your own."""

from headrace.fuel.transformers._bases import (
    AgnosticSourcewiseTransformer,
    AgnosticTransformer,
    ExpectsAxisLabels,
    SourcewiseTransformer,
    Transformer,
)
from headrace.fuel.transformers._batches import Batch, Cache, Padding, SortMapping, Unpack
from headrace.fuel.transformers._sources import (
    Filter,
    FilterSources,
    Mapping,
    Merge,
    MultiProcessing,
    Rename,
)
from headrace.fuel.transformers._values import Cast, Flatten, ForceFloatX, ScaleAndShift

__all__ = [
    "AgnosticSourcewiseTransformer",
    "AgnosticTransformer",
    "Batch",
    "Cache",
    "Cast",
    "ExpectsAxisLabels",
    "Filter",
    "FilterSources",
    "Flatten",
    "ForceFloatX",
    "Mapping",
    "Merge",
    "MultiProcessing",
    "Padding",
    "Rename",
    "ScaleAndShift",
    "SortMapping",
    "SourcewiseTransformer",
    "Transformer",
    "Unpack",
]
