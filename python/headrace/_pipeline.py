"""Transformers in the order in which they apply."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from headrace import _core, _text
from headrace._handle import kept_by, wrap
from headrace._pickling import Remade, made_by


class Pipeline(Remade[_core.Pipeline]):
    """Transformers in the order in which they apply. `|` joins them, and takes text too.

    `str` gives text that `parse_pipeline` reads back, unless it has your own functions.

    >>> print(hr.RandomResizedCrop(224, 224) | hr.RandomFlip() | "scale_and_shift(1/255, 0)")
    random_resized_crop(224, 224) | random_flip | scale_and_shift(1/255, 0)
    """

    def __init__(self, transformers: Iterable["Pipeline | str"] = ()) -> None:
        parts = [as_pipeline(part) for part in transformers]
        self._adopt(_core.join([part._native for part in parts]), kept_by(parts))
        made_by(self, Pipeline, parts if self._kept else ())

    def for_evaluation(self) -> "Pipeline":
        """The same pipeline for validation data.

        Random crops are centred, and other randomness is left out. Your functions stay as they are.

        >>> print((hr.RandomResizedCrop(224, 224) | hr.RandomFlip()).for_evaluation())
        center_resized_crop(224, 224)
        """
        pipeline = wrap(Pipeline, self._native.for_evaluation(), self)
        return made_by(pipeline, operator.call, operator.methodcaller("for_evaluation"), self)

    def __or__(self, following: "Pipeline | str") -> "Pipeline":
        return Pipeline([self, following])

    def __str__(self) -> str:
        return self._native.text()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return super().__reduce__() if self._kept else (parse_pipeline, (str(self),))


class Transformer(Pipeline):
    """One operation on examples: a pipeline of one.

    Left empty, `which_sources` goes by each source's kind: geometry and color change the images,
    and the transformers of values change `features` too. Masks, depth, boxes and points follow
    their image's geometry. `masks` names more sources that are masks.
    """

    # In pipeline text.
    _name: ClassVar[str]

    def __init__(self) -> None:
        raise TypeError("Transformer is only a base; a function of your own goes in a Mapping")

    def __post_init__(self) -> None:
        self._build(_text.fields_of(self))

    def _build(self, options: Mapping[str, object], positional: Iterable[object] = ()) -> None:
        self._adopt(_text.build(_core.parse_pipeline, self._name, options, positional))


class Rename(Transformer):
    """Gives sources new names; `names` goes from old to new.

    Two sources may swap their names. The schema's classes describe `targets`, so they go when that
    is renamed.

    >>> pipeline = hr.Rename({"features": "image"})
    """

    _name = "rename"

    def __init__(self, names: Mapping[str, str]) -> None:
        self._build({"sources": names.keys(), "names": names.values()})


def parse_pipeline(text: str) -> Pipeline:
    """Reads pipeline text. A mistake is a `UsageError` that shows its place.

    >>> print(hr.parse_pipeline("resize(64, 64, bicubic) | flatten"))
    resize(64, 64, resample=bicubic) | flatten
    """
    return wrap(Pipeline, _core.parse_pipeline(text))


def recipe(name: str, *, size: int | None = None, evaluation: bool = False) -> Pipeline:
    """A well-known recipe, such as "timm" or "dino", as an ordinary pipeline that `str` prints.

    `size` is the side of its images, and `evaluation` gives its pipeline for validation data.
    `headrace transformers recipe` lists the recipes, and says where they differ from the originals.

    >>> print(hr.recipe("detection"))
    random_flip | scale_and_shift(1/255, 0)
    """
    options = {"size": size, "evaluation": evaluation}
    return wrap(Pipeline, _text.build(_core.parse_pipeline, "recipe", options, [name]))


def as_pipeline(value: Pipeline | str) -> Pipeline:
    if isinstance(value, str):
        return parse_pipeline(value)
    if not isinstance(value, Pipeline):
        raise TypeError(
            f"expected a transformer, a pipeline or its text, got {value!r}; "
            "a function of your own goes in a Mapping"
        )
    return value
