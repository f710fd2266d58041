"""What a stream asks of its data set. `datasets.Dataset` adds what needs a stream in turn."""

from collections.abc import Mapping, Sequence
from typing import Any

from headrace.fuel._plan import AxisLabels, Data, Plan

# A class, and the arguments and keywords that follow the stream.
_DefaultTransformers = Sequence[tuple[type[Any], Sequence[Any], Mapping[str, Any]]]


class AbstractDataset:
    provides_sources: tuple[str, ...] = ()
    default_transformers: _DefaultTransformers = ()
    axis_labels: AxisLabels | None = None
    _sources: tuple[str, ...] | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the values that `get_data` gives."""
        return self.provides_sources if self._sources is None else self._sources

    @sources.setter
    def sources(self, names: Sequence[str]) -> None:
        self._sources = tuple(names)

    def get_data(self, state: Any = None, request: Any = None) -> Data:
        """What a scheme's request asks for. `state` is what `open` gave."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_data")

    def open(self) -> Any:
        """The state that one stream keeps."""
        return None

    def close(self, state: Any) -> None:
        """Gives up what `open` took."""

    def reset(self, state: Any) -> Any:
        """A state for starting again."""
        self.close(state)
        return self.open()

    def next_epoch(self, state: Any) -> Any:
        """A state for the next epoch."""
        return self.reset(state)

    def apply_default_transformers(self, stream: Any) -> Any:
        """Wraps the stream in each of `default_transformers`."""
        for kind, arguments, keywords in self.default_transformers:
            stream = kind(stream, *arguments, **keywords)
        return stream

    def _fuse(self) -> Plan | None:
        """The plan that gives what `get_data` would, if there is one."""
        return None
