"""Transformers of images, which are (channel, height, width)."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import headrace as hr
from headrace.fuel._plan import Plan, Rng, draw_seed, object_array, plan_of
from headrace.fuel.config_parser import config
from headrace.fuel.streams import AbstractDataStream
from headrace.fuel.transformers._bases import ExpectsAxisLabels, SourcewiseTransformer, like

__all__ = ["ImagesFromBytes", "MinimumImageDimensions", "Random2DRotation", "RandomFixedSizeCrop"]


class ImagesFromBytes(SourcewiseTransformer):
    """Decodes image files from `bytes`, as "RGB" or as "L" (grey).

    The files in an HDF5 source come decoded already, and only get that mode.
    """

    def __init__(
        self, data_stream: AbstractDataStream, color_mode: str = "RGB", **kwargs: Any
    ) -> None:
        if color_mode not in ("RGB", "L"):
            raise hr.UsageError(f"ImagesFromBytes: color_mode is 'RGB' or 'L', not {color_mode!r}")
        self.color_mode = color_mode
        super().__init__(data_stream, **like(data_stream, kwargs))
        if "axis_labels" not in kwargs:
            chosen = (name for name in self.sources if name in self.which_sources)
            labels = dict.fromkeys(chosen, _image_axes(data_stream))
            self.axis_labels = {**(data_stream.axis_labels or {}), **labels}

    def transform_source_batch(self, source_batch: Any, source_name: str, /) -> Any:
        return self._decode(source_batch, source_name)

    def transform_source_example(self, source_example: Any, source_name: str, /) -> Any:
        return self._decode([source_example], source_name)[0]

    def _decode(self, files: Any, name: str) -> Any:
        schema = hr.Schema([hr.SourceSpec(name, np.uint8, (3, None, None))])
        plan = plan_of(hr.CustomDataset(list(files), schema, blocks=False))
        return self._in_mode(plan, plan.names).read_all()[0]

    def _in_mode(self, plan: Plan, names: Sequence[str]) -> Plan:
        if self.color_mode == "L" and names:
            plan = plan.then(hr.Grayscale(which_sources=names))
        return plan.listing(names, as_lists=True)

    def _fuse(self, plan: Plan) -> Plan | None:
        names = self._chosen_in(plan)
        is_decoded = all(len(plan.spec(name).shape) == 3 for name in names)
        return self._in_mode(plan, names) if is_decoded else None


def _image_axes(stream: AbstractDataStream) -> tuple[str, ...]:
    axes = ("channel", "height", "width")
    return axes if stream.produces_examples else ("batch", *axes)


class _ImageTransformer(SourcewiseTransformer, ExpectsAxisLabels):
    _gives_one_size = False
    # Whether images of different sizes come out in a list, even if they came in an array.
    _gives_lists = True

    def __init__(
        self, data_stream: AbstractDataStream, rng: Rng | None = None, **kwargs: Any
    ) -> None:
        self._has_own_rng = rng is not None
        self.rng = rng or np.random.RandomState(config.default_seed)
        self._build(["images"])  # It checks the arguments.
        chosen = kwargs.get("which_sources")
        for name, axes in (data_stream.axis_labels or {}).items():
            if name in data_stream.sources and (chosen is None or name in chosen):
                self.verify_axis_labels(_image_axes(data_stream), axes, name)
        super().__init__(data_stream, **like(data_stream, kwargs))

    def transform_source_batch(self, source_batch: Any, source_name: str, /) -> Any:
        images = self._transform(self._checked(source_batch, source_name), source_name)
        is_dense = isinstance(source_batch, np.ndarray) and source_batch.dtype != object
        if is_dense or self._gives_one_size:
            return np.stack(images)
        is_listed = self._gives_lists or isinstance(source_batch, list)
        return images if is_listed else object_array(images)

    def transform_source_example(self, source_example: Any, source_name: str, /) -> Any:
        return self._transform(self._checked([source_example], source_name), source_name)[0]

    def _checked(self, rows: Any, name: str) -> list[Any]:
        images = [np.asarray(row) for row in rows]
        for image in images:
            if image.ndim not in (2, 3):
                raise hr.UsageError(
                    f"{type(self).__name__}: {name!r} has the shape {image.shape}, not (channel, "
                    "height, width); name the sources to change in which_sources"
                )
        return images

    def _transform(self, images: list[Any], name: str) -> list[Any]:
        """Where it is not fused, the images make a trip of their own through the engine."""
        plan = plan_of(hr.ArrayDataset({name: hr.RaggedArray.from_rows(images)}))
        plan = plan.but(seed=draw_seed(self.rng)).then(self._build(plan.names))
        return list(plan.read_all()[0])

    def _build(self, names: Sequence[str]) -> hr.Pipeline:
        raise NotImplementedError

    def _extend(self, plan: Plan) -> Plan:
        names = self._chosen_in(plan)
        # The engine has one seed, and the order of a shuffle must stay the scheme's to decide.
        if self._has_own_rng and isinstance(plan.scheme, hr.SequentialScheme):
            plan = plan.but(seed=plan.seed ^ draw_seed(self.rng))
        if self._gives_lists:
            plan = plan.listing(names, as_lists=True)
        return plan.then(self._build(names)) if names else plan


class MinimumImageDimensions(_ImageTransformer):
    """Enlarges images, keeping their proportions, to at least `minimum_shape`: (height, width).

    `resample` is "nearest", "bilinear" or "bicubic".
    """

    def __init__(
        self,
        data_stream: AbstractDataStream,
        minimum_shape: Sequence[int],
        resample: str = "nearest",
        **kwargs: Any,
    ) -> None:
        self.minimum_shape = minimum_shape
        self.resample: Any = resample.lower()
        super().__init__(data_stream, **kwargs)

    def _build(self, names: Sequence[str]) -> hr.Pipeline:
        height, width = self.minimum_shape
        return hr.MinimumImageDimensions(height, width, resample=self.resample, which_sources=names)

    def _transform(self, images: list[Any], name: str) -> list[Any]:
        height, width = self.minimum_shape
        is_small = [image.shape[-2] < height or image.shape[-1] < width for image in images]
        if not any(is_small):
            return images
        enlarged = iter(super()._transform(list(itertools.compress(images, is_small)), name))
        pairs = zip(images, is_small, strict=True)
        return [next(enlarged) if small else image for image, small in pairs]

    _fuse = _ImageTransformer._extend


class RandomFixedSizeCrop(_ImageTransformer):
    """Cuts a window of `window_shape`, (height, width), from a random place in each image."""

    _gives_one_size = True

    def __init__(
        self, data_stream: AbstractDataStream, window_shape: Sequence[int], **kwargs: Any
    ) -> None:
        self.window_shape = window_shape
        super().__init__(data_stream, **kwargs)

    def _build(self, names: Sequence[str]) -> hr.Pipeline:
        height, width = self.window_shape
        return hr.RandomFixedSizeCrop(height, width, which_sources=names)

    def _transform(self, images: list[Any], name: str) -> list[Any]:
        return [self._crop(image, name) for image in images]

    def _crop(self, image: Any, name: str) -> Any:
        height, width = self.window_shape
        rows, columns = image.shape[-2:]
        if rows < height or columns < width:
            raise hr.DataError(
                f"RandomFixedSizeCrop: an image of {name!r} is {rows}x{columns}, smaller than the "
                f"{height}x{width} window; put MinimumImageDimensions before it"
            )
        top = int(self.rng.random() * (rows - height + 1))
        left = int(self.rng.random() * (columns - width + 1))
        return image[..., top : top + height, left : left + width]

    _fuse = _ImageTransformer._extend


class Random2DRotation(_ImageTransformer):
    """Turns each image by up to `maximum_rotation` radians either way, and keeps its size."""

    _gives_lists = False

    def __init__(
        self,
        data_stream: AbstractDataStream,
        maximum_rotation: float = math.pi,
        resample: str = "nearest",
        **kwargs: Any,
    ) -> None:
        if not 0 < maximum_rotation <= math.pi:
            raise hr.UsageError(
                f"Random2DRotation: expected radians above 0 and up to pi, got {maximum_rotation}"
            )
        self._radians = maximum_rotation
        self.resample: Any = resample.lower()
        super().__init__(data_stream, **kwargs)

    def _build(self, names: Sequence[str]) -> hr.Pipeline:
        return hr.Random2DRotation(self._radians, resample=self.resample, which_sources=names)

    _fuse = _ImageTransformer._extend
