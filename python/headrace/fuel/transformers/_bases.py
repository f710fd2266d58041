"""The bases of transformers.

A built-in transformer extends its stream's plan, if that has one, and then never sees the data.
Otherwise it runs on the consumer's thread through the same methods that a user's own defines.
"""

from collections.abc import Container, Iterator, Sequence
from typing import Any

import headrace as hr
from headrace.fuel._plan import Data, Plan
from headrace.fuel.exceptions import AxisLabelsMismatchError
from headrace.fuel.streams import AbstractDataStream


class ExpectsAxisLabels:
    """A mixin for transformers that need certain axes."""

    def verify_axis_labels(
        self, expected: Sequence[str], actual: Sequence[str] | None, source_name: str
    ) -> None:
        """Raises `AxisLabelsMismatchError` if the axes are known, and are others."""
        if actual is not None and tuple(actual) != tuple(expected):
            raise AxisLabelsMismatchError(
                f"{type(self).__name__}: {source_name!r} has the axes {tuple(actual)}, not "
                f"{tuple(expected)}; name the sources to change in which_sources"
            )


class Transformer(AbstractDataStream):
    """A subclass defines `transform_batch` or `transform_example`, or else `get_data`.

    The last takes what it needs from `child_epoch_iterator`.
    """

    child_epoch_iterator: Iterator[Data]

    def __init__(
        self, data_stream: AbstractDataStream, produces_examples: bool | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.data_stream = data_stream
        if produces_examples is not None:
            self.produces_examples = produces_examples
        # Not inherited: a user's subclass may change the result in ways that a plan cannot show.
        can_fuse = "_fuse" in vars(type(self))
        plan = getattr(data_stream, "_plan", None)
        self._plan = self._fuse(plan) if can_fuse and plan else None

    def transform_batch(self, batch: Data) -> Data:
        """The result for one batch."""
        raise NotImplementedError(f"{type(self).__name__} does not take batches")

    def transform_example(self, example: Data) -> Data:
        """The result for one example."""
        raise NotImplementedError(f"{type(self).__name__} does not take single examples")

    def get_data(self, request: Any = None) -> Data:
        if request is not None:
            raise hr.UsageError(f"{type(self).__name__}: it takes no requests")
        if self.produces_examples != self.data_stream.produces_examples:
            raise NotImplementedError(
                f"{type(self).__name__}: going between batches and examples needs its own get_data"
            )
        transform = self.transform_example if self.produces_examples else self.transform_batch
        return transform(next(self.child_epoch_iterator))

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        if not self.is_fused:
            self.child_epoch_iterator = self.data_stream.get_epoch_iterator()
        return super().get_epoch_iterator(as_dict)

    def profile(self) -> hr.Profile:
        return super().profile() if self.is_fused else self.data_stream.profile()

    def close(self) -> None:
        super().close()
        self.data_stream.close()

    def reset(self) -> None:
        self.data_stream.reset()

    def next_epoch(self) -> None:
        self.data_stream.next_epoch()

    def _fuse(self, plan: Plan) -> Plan | None:
        """The wrapped stream's plan with this transformer in it, if the engine can do that."""
        return None

    def _inherited_sources(self) -> tuple[str, ...]:
        return self.data_stream.sources


class AgnosticTransformer(Transformer):
    """A subclass defines `transform_any`, for batches and examples alike."""

    def transform_any(self, data: Data) -> Data:
        """The result for one batch or example."""
        raise NotImplementedError(f"{type(self).__name__} does not define transform_any")

    def transform_batch(self, batch: Data) -> Data:
        return self.transform_any(batch)

    def transform_example(self, example: Data) -> Data:
        return self.transform_any(example)


class SourcewiseTransformer(Transformer):
    """A subclass defines `transform_source_batch` or `transform_source_example`.

    They are applied to each of `which_sources`, by default all, that the stream has.
    """

    def __init__(
        self,
        data_stream: AbstractDataStream,
        produces_examples: bool,
        which_sources: Container[str] | None = None,
        **kwargs: Any,
    ) -> None:
        self.which_sources = data_stream.sources if which_sources is None else which_sources
        super().__init__(data_stream, produces_examples, **kwargs)

    def transform_source_batch(self, source_batch: Any, source_name: str, /) -> Any:
        """The result for one source of a batch."""
        raise NotImplementedError(f"{type(self).__name__} does not take batches")

    def transform_source_example(self, source_example: Any, source_name: str, /) -> Any:
        """The result for one source of an example."""
        raise NotImplementedError(f"{type(self).__name__} does not take single examples")

    def transform_batch(self, batch: Data) -> Data:
        return self._on_chosen(self.transform_source_batch, batch)

    def transform_example(self, example: Data) -> Data:
        return self._on_chosen(self.transform_source_example, example)

    def _on_chosen(self, transform: Any, data: Data) -> Data:
        named = zip(self.data_stream.sources, data, strict=True)
        return tuple(
            transform(value, name) if name in self.which_sources else value for name, value in named
        )

    def _chosen_in(self, plan: Plan) -> list[str]:
        names = zip(self.data_stream.sources, plan.names, strict=True)
        return [in_plan for name, in_plan in names if name in self.which_sources]


class AgnosticSourcewiseTransformer(AgnosticTransformer, SourcewiseTransformer):
    """A subclass defines `transform_any_source`, for a source of a batch or an example alike."""

    def transform_any_source(self, source_data: Any, source_name: str, /) -> Any:
        """The result for one source."""
        raise NotImplementedError(f"{type(self).__name__} does not define transform_any_source")

    def transform_any(self, data: Data) -> Data:
        return self._on_chosen(self.transform_any_source, data)


def like(stream: AbstractDataStream, keywords: dict[str, Any]) -> dict[str, Any]:
    """A transformer's keywords, with the stream's kind and axes as the defaults."""
    labels = stream.axis_labels and dict(stream.axis_labels)
    return {"produces_examples": stream.produces_examples, "axis_labels": labels, **keywords}
