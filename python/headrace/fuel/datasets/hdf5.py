"""Data sets in files."""

import functools
import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import headrace as hr
from headrace._location import is_url
from headrace.fuel._plan import AxisLabels, Data, Plan, plan_of, select
from headrace.fuel.datasets.base import Dataset
from headrace.fuel.schemes import SequentialExampleScheme
from headrace.fuel.utils import find_in_data_path

__all__ = ["H5PYDataset"]


class H5PYDataset(Dataset):
    """The splits `which_sets` of one of Fuel's HDF5 files, or of whatever else Headrace opens.

    A relative path that leads nowhere is looked for in the data path. `subset` is a slice or a list
    of the splits' examples. `load_in_memory`, `driver` and `sort_indices` have no effect.
    """

    def __init__(
        self,
        file_or_path: Any,
        which_sets: Iterable[str],
        subset: slice | Sequence[int] | None = None,
        load_in_memory: bool = False,
        driver: str | None = None,
        sort_indices: bool = True,
        *,
        sources: Sequence[str] | None = None,
        axis_labels: AxisLabels | None = None,
    ) -> None:
        self.which_sets = _splits_of(which_sets)
        self.path = _find(getattr(file_or_path, "filename", file_or_path))
        self.load_in_memory = load_in_memory
        plan, self.provides_sources = self._open()
        if subset is not None:
            # As in Fuel, a list picks each example once, and in the file's order.
            indices = _span(subset, plan) if isinstance(subset, slice) else sorted(set(subset))
            plan = plan.but(dataset=select(plan.dataset, indices))
        self._whole = plan
        self.num_examples = len(plan.dataset)
        self.example_iteration_scheme = SequentialExampleScheme(self.num_examples)
        specs = dict(zip(self.provides_sources, map(plan.spec, plan.names), strict=True))
        self.vlen_sources = [name for name, spec in specs.items() if spec.is_ragged]
        labels = {name: ("batch", *_axis_labels(spec)) for name, spec in specs.items()}
        super().__init__(sources, axis_labels or labels)

    @functools.cached_property
    def data_sources(self) -> Data:
        """All the examples of each source, in memory."""
        return self._chosen().read_all()

    def get_data(self, state: Any = None, request: Any = None) -> Data:
        """One example for an index, and a batch for a slice or a list of them."""
        if request is None:
            raise hr.UsageError("H5PYDataset: it needs a request, as from an iteration_scheme")
        plan = self._chosen()
        is_single = not isinstance(request, slice | Iterable)
        indices = _span(request, plan) if isinstance(request, slice) else request
        data = plan.but(
            dataset=select(plan.dataset, [request] if is_single else indices)
        ).read_all()
        return tuple(source[0] for source in data) if is_single else data

    def _open(self) -> tuple[Plan, tuple[str, ...]]:
        """All the examples of `which_sets`, and the names of their sources."""
        dataset = self._read_splits()
        plan = plan_of(dataset)
        # Fuel's converters give each label an axis. An HDF5 file says for itself whether it has.
        if "targets" in plan.names and not plan.spec("targets").shape and not _is_hdf5(self.path):
            plan = plan.then(hr.Flatten(which_sources="targets"))
        return plan, dataset.schema.names

    def _read_splits(self) -> hr.Dataset:
        if _is_hdf5(self.path):
            return hr.H5PYDataset(self.path, split="+".join(self.which_sets))
        return hr.concatenate([hr.open(self.path, split=split) for split in self.which_sets])

    def _chosen(self) -> Plan:
        names = dict(zip(self.provides_sources, self._whole.names, strict=True))
        if self.sources == self.provides_sources:
            return self._whole
        return self._whole.keeping([names[source] for source in self.sources])

    def _fuse(self) -> Plan | None:
        return self._chosen() if type(self).get_data is H5PYDataset.get_data else None


def _splits_of(which_sets: Iterable[str]) -> tuple[str, ...]:
    splits = tuple(which_sets)
    if isinstance(which_sets, str) or not splits or not all(type(name) is str for name in splits):
        raise hr.UsageError(f"which_sets: expected a tuple such as ('train',), got {which_sets!r}")
    return splits


def _is_hdf5(path: str) -> bool:
    if Path(path).suffix in (".hdf5", ".h5"):
        return True
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x89HDF"


def _find(path: str | os.PathLike[str]) -> str:
    if os.path.exists(path) or os.path.isabs(path) or is_url(os.fspath(path)):
        return os.fspath(path)
    try:
        return find_in_data_path(path)
    except hr.UsageError as no_data_path:
        raise hr.IoError(f"{path}: there is no such file, and {no_data_path}") from None


def _span(part: slice, plan: Plan) -> range:
    """The slice is not cut to fit, as a list's would be, since that would hide missing data."""
    size = len(plan.dataset)
    start = operator.index(part.start or 0)
    stop = size if part.stop is None else operator.index(part.stop)
    if not 0 <= start < stop <= size or part.step not in (None, 1):
        raise hr.UsageError(f"{part}: expected some of the {size} examples, with a step of 1")
    return range(start, stop)


def _axis_labels(spec: hr.SourceSpec) -> tuple[str, ...]:
    """What Fuel's converters would call such axes."""
    if len(spec.shape) == 3:
        is_interleaved = spec.shape[2] in (1, 3, 4) and spec.shape[0] not in (1, 3, 4)
        return ("height", "width", "channel") if is_interleaved else ("channel", "height", "width")
    if len(spec.shape) == 1:
        return ("index",) if spec.shape == (1,) else ("feature",)
    return ("",) * len(spec.shape)
