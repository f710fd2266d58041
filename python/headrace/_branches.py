"""The transformers that hold pipelines of their own."""

from collections.abc import Sequence

from headrace import _core
from headrace._handle import Names, kept_by
from headrace._pipeline import Pipeline, Transformer, as_pipeline


class Views(Transformer):
    """Replaces an image by several differently drawn results, from one read and one decode.

    Each view gets its own copy of the image's masks, boxes and points.

    Args:
        names: What the result of each pipeline is called; by default `features_0` and so on.
        counts: How many views each pipeline gives; by default one.
        which_sources: The image, where there are several.
    """

    def __init__(
        self,
        *pipelines: Pipeline | str,
        names: Names = (),
        counts: Sequence[int] = (),
        which_sources: Names = (),
    ) -> None:
        parts = [as_pipeline(pipeline) for pipeline in pipelines]
        options = {"names": names, "counts": counts, "which_sources": which_sources}
        self._adopt(_core.views([part._native for part in parts], options), kept_by(parts))


class OneOf(Transformer):
    """Draws one of the pipelines for each example, or `Mixup` or `CutMix` for each batch.

    They must give the same sources, types and numbers of axes.

    Args:
        weights: In proportion to the chance of each pipeline; by default equal.
    """

    def __init__(self, *pipelines: Pipeline | str, weights: Sequence[float] = ()) -> None:
        parts = [as_pipeline(pipeline) for pipeline in pipelines]
        natives = [part._native for part in parts]
        self._adopt(_core.one_of(natives, {"weights": weights}), kept_by(parts))


class Sometimes(Transformer):
    """Runs a pipeline with some probability: `OneOf` it and nothing."""

    def __init__(self, probability: float, pipeline: Pipeline | str) -> None:
        part = as_pipeline(pipeline)
        self._adopt(_core.sometimes(probability, part._native), kept_by([part]))
