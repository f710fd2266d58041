"""The transformers that hold pipelines. scripts/write_transformers.py writes their docstrings."""

from collections.abc import Sequence

from headrace import _core
from headrace._handle import Names, kept_by
from headrace._pipeline import Pipeline, Transformer, as_pipeline


class Views(Transformer):
    """Replaces an image by several results, each with its own draws.

    All come from one read, and from one decode of the window that holds them. They are called
    `features_0`, `features_1` and so on, or by the `names`. A pipeline named `local` with a count
    above 1 gives `local_0`, `local_1` and so on. There may be 256 views in all.

    Each view gets its own copy of the image's masks, boxes and points, such as `boxes_0` or
    `boxes_local_0`. Inside its pipeline, sources keep their own names. A transformer that follows
    gives all views the same draws, so put what should differ inside. Validation data gets the same
    views, each in its form for validation.

    >>> pipeline = hr.Views(
    ...     hr.RandomResizedCrop(224, 224), hr.RandomResizedCrop(96, 96), names=("large", "small"),
    ...     counts=(2, 8)
    ... )

    Args:
        names: What the result of each pipeline is called.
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
    """Draws one of several pipelines for each example.

    The pipelines must give the same sources, types and numbers of axes. Where their sizes differ,
    the source becomes ragged. An example decodes only the window that its own branch needs. In
    text, `[]` is the empty pipeline.

    `OneOf(Mixup(), CutMix())` draws one of the two for each batch. No other transformer on batches
    can be inside it.

    Validation data gets nothing if a branch is empty. Otherwise it gets the likeliest branch in its
    form for validation, without flips, rotations and changes of look.

    >>> pipeline = hr.OneOf(
    ...     hr.Grayscale(3), hr.Solarize(128), hr.GaussianBlur(13), weights=(2, 1, 1)
    ... )

    Args:
        weights: In proportion to the chance of each pipeline; by default equal.
    """

    def __init__(self, *pipelines: Pipeline | str, weights: Sequence[float] = ()) -> None:
        parts = [as_pipeline(pipeline) for pipeline in pipelines]
        natives = [part._native for part in parts]
        self._adopt(_core.one_of(natives, {"weights": weights}), kept_by(parts))


class Sometimes(Transformer):
    """Runs a pipeline with some probability.

    It is `OneOf` that pipeline and nothing, and validation data gets nothing.

    >>> pipeline = hr.Sometimes(0.3, hr.RandomAffine(15) | hr.GaussianBlur(5))
    """

    def __init__(self, probability: float, pipeline: Pipeline | str) -> None:
        part = as_pipeline(pipeline)
        self._adopt(_core.sometimes(probability, part._native), kept_by([part]))
