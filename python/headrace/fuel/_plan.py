"""What a chain of Fuel's streams comes to on the engine, and how its batches look in Fuel."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import headrace as hr

# A batch or an example: a value for each source.
Data = tuple[Any, ...]
# For each source, the names of its axes if they are known.
AxisLabels = Mapping[str, Any]
Rng = np.random.RandomState | np.random.Generator


@dataclasses.dataclass(frozen=True)
class Plan:
    dataset: hr.Dataset
    # The engine's name for each of the stream's sources, which Fuel tells apart by position.
    names: tuple[str, ...]
    pipeline: hr.Pipeline = dataclasses.field(default_factory=hr.Pipeline)
    scheme: hr.Scheme = dataclasses.field(default_factory=hr.SequentialScheme)
    seed: int = 1
    # The scheme's own, so that it shuffles anew for whichever stream asks.
    epochs: Iterator[int] = dataclasses.field(default_factory=itertools.count)
    # Whether batches are delivered an example at a time.
    singly: bool = False
    # The sources that Fuel gives as lists while they are ragged; others are arrays of objects.
    listed: frozenset[str] = frozenset()

    def but(self, **changes: Any) -> "Plan":
        return dataclasses.replace(self, **changes)

    def stream(self) -> hr.DataStream:
        return hr.DataStream(self.dataset, self.scheme, seed=self.seed) | self.pipeline

    def spec(self, name: str) -> hr.SourceSpec:
        return self.stream().schema[name]

    def then(self, transformer: hr.Pipeline) -> "Plan":
        longer = self.but(pipeline=self.pipeline | transformer)
        longer.stream()  # It raises now, and not in the loop, if the transformer does not fit.
        return longer

    def keeping(self, names: Sequence[str]) -> "Plan":
        return self.then(hr.FilterSources(names)).but(names=tuple(names))

    def renaming(self, old: str, new: str) -> "Plan":
        names = tuple(new if name == old else name for name in self.names)
        return self.then(hr.Rename({old: new})).but(names=names)

    def listing(self, names: Sequence[str], as_lists: bool) -> "Plan":
        return self.but(listed=self.listed | {*names} if as_lists else self.listed - {*names})

    def data_of(self, batch: hr.Batch) -> Data:
        return tuple(as_fuel_gives(batch[name], name in self.listed) for name in self.names)

    def read_all(self) -> Data:
        """Every example, in order, as one batch."""
        whole = self.but(scheme=hr.SequentialScheme(len(self.dataset)))
        with hr.Loader(whole.stream()) as loader:
            return self.data_of(next(iter(loader)))


def plan_of(dataset: hr.Dataset) -> Plan:
    plan = Plan(dataset, dataset.schema.names)
    # The engine would have such targets follow each crop, where Fuel has no special names.
    if "targets" in plan.names and len(dataset.schema["targets"].shape) > 1:
        return plan.renaming("targets", "targets (as images)")
    return plan


def as_fuel_gives(source: Any, is_listed: bool) -> Any:
    if not isinstance(source, hr.RaggedArray):
        return source
    return list(source) if is_listed else object_array(list(source))


def object_array(rows: Sequence[Any]) -> Any:
    return np.fromiter(rows, object, len(rows))


def select(dataset: hr.Dataset, indices: Any) -> hr.Dataset:
    """The examples at `indices`, in that order."""
    if isinstance(indices, range) and indices.step == 1 and indices.start >= 0 and indices:
        return hr.subset(dataset, indices.start, indices.stop)
    rows = np.asarray(indices)
    if rows.size == 0:
        raise hr.UsageError("no examples are asked for")
    if rows.ndim != 1 or rows.dtype.kind not in "iu":
        raise hr.UsageError(f"expected a list of examples' numbers, got {indices!r}")
    if rows.min() < 0 or rows.max() >= len(dataset):
        raise hr.UsageError(
            f"the examples {rows.min()} to {rows.max()} are not all among the {len(dataset)}"
        )
    return hr.subset(dataset, rows)


def is_fusable(dtype: np.dtype[Any]) -> bool:
    """Whether the engine's data sets and transformers take the type as Fuel's do."""
    return dtype.isnative and (dtype.kind in "iu" or dtype in (np.float32, np.float64))


def draw_seed(rng: Rng) -> int:
    return int.from_bytes(rng.bytes(8), "little")


class Runner:
    """Runs a plan. Its loader lasts from one epoch to the next, and so does the reading ahead."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._loader: hr.Loader | None = None
        self._is_busy = False

    @property
    def loader(self) -> hr.Loader:
        if self._loader is None:
            self._loader = hr.Loader(self._plan.stream())
        return self._loader

    def epoch(self) -> Iterator[Data]:
        return self._deliver(next(self._plan.epochs))

    def _deliver(self, epoch: int) -> Iterator[Data]:
        # A loader serves one loop at a time, where Fuel's streams serve any number.
        if self._is_busy:
            yield from Runner(self._plan)._deliver(epoch)
            return
        self._is_busy = True
        try:
            if self.loader.next_epoch != epoch:
                self.loader.set_epoch(epoch)
            for data in map(self._plan.data_of, self.loader):
                if self._plan.singly:
                    yield from zip(*data, strict=True)
                else:
                    yield data
        finally:
            self._is_busy = False
