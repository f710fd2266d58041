"""Streams of a data set's batches or examples."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import headrace as hr
from headrace.fuel import schemes
from headrace.fuel._dataset import AbstractDataset
from headrace.fuel._plan import AxisLabels, Data, Plan, Runner

__all__ = ["AbstractDataStream", "DataStream"]


class AbstractDataStream:
    """The base of streams and transformers. A subclass of your own defines `get_data`."""

    iteration_scheme: schemes.IterationScheme | None = None
    _plan: Plan | None = None
    _runner: Runner | None = None
    _produces_examples: bool | None = None
    _sources: tuple[str, ...] | None = None

    def __init__(
        self,
        iteration_scheme: schemes.IterationScheme | None = None,
        axis_labels: AxisLabels | None = None,
    ) -> None:
        self.iteration_scheme = iteration_scheme
        self.axis_labels = axis_labels

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the values in each batch or example."""
        return self._inherited_sources() if self._sources is None else self._sources

    @sources.setter
    def sources(self, names: Sequence[str]) -> None:
        self._sources = tuple(names)

    @property
    def produces_examples(self) -> bool:
        """Whether it gives single examples, and not batches."""
        if self.iteration_scheme is not None:
            return self.iteration_scheme.requests_examples
        if self._produces_examples is None:
            raise hr.UsageError(f"{type(self).__name__}: set produces_examples to True or False")
        return self._produces_examples

    @produces_examples.setter
    def produces_examples(self, value: bool) -> None:
        if self.iteration_scheme is not None:
            raise hr.UsageError(f"{type(self).__name__}: its scheme decides produces_examples")
        self._produces_examples = value

    @property
    def is_fused(self) -> bool:
        """Whether all of it runs on the engine's workers. Fuel has no such property."""
        return self._plan is not None

    def profile(self) -> hr.Profile:
        """The profile of the part that is fused. Fuel has no such method."""
        if self._plan is None:
            raise hr.UsageError(f"{type(self).__name__}: no part of this stream is fused")
        return self._running(self._plan).loader.profile()

    def get_data(self, request: Any = None) -> Data:
        """The next batch or example of a stream that is not fused."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_data")

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        """The next epoch, as tuples in the order of `sources`, or as dictionaries."""
        epoch = self._ask_for_epoch() if self._plan is None else self._running(self._plan).epoch()
        if as_dict:
            return (dict(zip(self.sources, data, strict=True)) for data in epoch)
        return epoch

    def iterate_epochs(self, as_dict: bool = False) -> Iterator[Iterator[Any]]:
        """One epoch's iterator after another, without end."""
        return (self.get_epoch_iterator(as_dict=as_dict) for _ in itertools.count())

    def close(self) -> None:
        """Gives up the workers and the batches made ahead."""
        self._runner = None

    def reset(self) -> None:
        """Puts a data set that has a state back to its start."""

    def next_epoch(self) -> None:
        """Moves a data set that has a state on to its next epoch."""

    def _inherited_sources(self) -> tuple[str, ...]:
        raise AttributeError(f"{type(self).__name__} has set no sources")

    def _running(self, plan: Plan) -> Runner:
        self._runner = self._runner or Runner(plan)
        return self._runner

    def _ask_for_epoch(self) -> Iterator[Data]:
        # Neither is a generator, since `get_data` ends an epoch by raising StopIteration.
        if self.iteration_scheme is None:
            return map(lambda _: self.get_data(), itertools.count())  # noqa: C417
        return map(self.get_data, self.iteration_scheme.get_request_iterator())


class DataStream(AbstractDataStream):
    """A data set's examples, as `iteration_scheme` asks for them.

    >>> from headrace.fuel.datasets import IndexableDataset
    >>> from headrace.fuel.schemes import SequentialScheme
    >>> from headrace.fuel.streams import DataStream
    >>> data = IndexableDataset({"features": np.arange(4)})
    >>> stream = DataStream(data, iteration_scheme=SequentialScheme(4, 2))
    >>> [features.tolist() for (features,) in stream.get_epoch_iterator()]
    [[0, 1], [2, 3]]
    """

    def __init__(
        self,
        dataset: AbstractDataset,
        *,
        iteration_scheme: schemes.IterationScheme | None = None,
        axis_labels: AxisLabels | None = None,
    ) -> None:
        super().__init__(iteration_scheme, axis_labels or dataset.axis_labels)
        self.dataset = dataset
        self._produces_examples = True
        if self.axis_labels:
            dropped = "batch" if self.produces_examples else None
            self.axis_labels = {
                source: labels and tuple(label for label in labels if label != dropped)
                for source, labels in self.axis_labels.items()
            }
        self.data_state = dataset.open()
        self._has_begun = False
        # A subclass may change what is delivered in ways that the engine cannot know.
        plan = dataset._fuse() if type(self) is DataStream else None
        self._plan = plan and schemes._fuse(plan, iteration_scheme)

    @classmethod
    def default_stream(cls, dataset: AbstractDataset, **kwargs: Any) -> AbstractDataStream:
        """A stream with the data set's `default_transformers`."""
        stream: AbstractDataStream = dataset.apply_default_transformers(cls(dataset, **kwargs))
        return stream

    def get_data(self, request: Any = None) -> Data:
        return self.dataset.get_data(self.data_state, request)

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        if self._has_begun:
            self.next_epoch()
        self._has_begun = True
        return super().get_epoch_iterator(as_dict)

    def close(self) -> None:
        super().close()
        self.dataset.close(self.data_state)

    def reset(self) -> None:
        self.data_state = self.dataset.reset(self.data_state)
        self._has_begun = False

    def next_epoch(self) -> None:
        self.data_state = self.dataset.next_epoch(self.data_state)

    def _inherited_sources(self) -> tuple[str, ...]:
        return self.dataset.sources
