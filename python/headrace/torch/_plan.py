"""Decides which part of a loader's work is native, and puts that into words."""

import functools
import inspect
from dataclasses import dataclass
from typing import Any

import headrace as hr
from headrace.torch._compile import Compiler, called_in_python
from headrace.torch._engine import Settings
from headrace.torch._requests import Work
from headrace.torch._transforms import NotConvertible

# With one of these, a data set that cannot be compiled is called by the engine.
_NEED_THE_ENGINE = {"cache_bytes", "on_bad_example", "on_batch", "on_collapse", "trace"}

_FRAMEWORKS = ("lightning.", "lightning_fabric.", "timm.", "transformers.")
_SEEDING = {
    *("torch", "utils", "data", "np", "numpy", "random", "int", "get_worker_info", "id"),
    *("seed", "initial_seed", "manual_seed", "get_state"),
}


@dataclass(frozen=True)
class Plan:
    """Without `work`, PyTorch does everything. `left_to_pytorch` names what its iterator calls."""

    work: Work | None
    obstacle: NotConvertible | None = None
    left_to_pytorch: tuple[str, ...] = ()

    def text(self, num_workers: int) -> str:
        places = {0: "on the loop's thread", 1: "in 1 worker process"}
        processes = places.get(num_workers, f"in {num_workers} worker processes")
        lines = []
        if self.work is None:
            lines += ["Native: nothing", f"PyTorch: everything, {processes}"]
        else:
            reading = ["reading"] if self.obstacle is None else []
            steps = [str(self.work.pipeline)] if str(self.work.pipeline) else []
            batching = [] if self.left_to_pytorch else ["batching"]
            lines.append(f"Native: {', '.join(reading + steps + batching) or 'nothing'}")
            if self.obstacle is not None:
                lines.append("Python: the data set, which is called on one thread at a time")
            if self.left_to_pytorch:
                lines.append(f"PyTorch: {' and '.join(self.left_to_pytorch)}, {processes}")
        if self.obstacle is not None:
            lines += [f"Stopped by: {self.obstacle.obstacle}", f"Change: {self.obstacle.advice}"]
        elif self.left_to_pytorch:
            lines.append("Change: do that to each batch in the training loop, which saves copies")
        return "\n".join(lines)


class Planner:
    """Plans each loop anew, since a script may change its transforms between epochs."""

    def __init__(self, dataset: Any, settings: Settings, has_scheme: bool) -> None:
        self._dataset, self._settings = dataset, settings
        self._compiler = Compiler(dataset)
        self.is_own = isinstance(dataset, hr.DataStream) or self._compiler.own() is not None
        arguments = {
            "`transform`": str(settings.transform) or None,
            "`sources`": settings.sources,
            "`seed`, `shard` or a scheme": has_scheme or None,
        }
        self._own_arguments = [name for name, value in arguments.items() if value is not None]

    def plan(self, loader: Any) -> Plan:
        if self.is_own:
            return self._with_pytorchs_part(loader, self.work(), None)
        if self._own_arguments:
            obstacle = NotConvertible(
                f"the loader has {self._own_arguments[0]}, for Headrace's own data sets",
                "open the data with headrace.open, or leave that out",
            )
            return self._with_pytorchs_part(loader, self.work(), obstacle)
        try:
            _check_worker_init(loader)
            return self._with_pytorchs_part(loader, self._compiled_work(), None)
        except NotConvertible as error:
            # Not the error itself, whose traceback would keep the loader and its workers alive.
            obstacle = NotConvertible(error.obstacle, error.advice)
            skips = self._settings.on_error not in (None, "fail")
            if skips or _NEED_THE_ENGINE & self._settings.options.keys():
                return self._with_pytorchs_part(loader, self.work(), obstacle)
            return Plan(None, obstacle)

    def work(self) -> Work:
        """For Headrace's own data, or for another data set as the engine's threads call it."""
        settings, data = self._settings, self._dataset
        if isinstance(data, hr.DataStream):
            if not isinstance(data._source, hr.Dataset):
                raise hr.UsageError("DataLoader: a sequential stream cannot follow a sampler")
            options = data._options | {"shard": hr.Shard()}
            return self._checked(data._source, data.pipeline | settings.transform, options)
        dataset = self._compiler.own() if self.is_own else self._in_python
        assert dataset is not None
        return self._checked(dataset, settings.transform, settings.stream_options())

    @functools.cached_property
    def _in_python(self) -> hr.Dataset:
        return called_in_python(self._dataset)

    def _checked(self, data: hr.Dataset, pipeline: hr.Pipeline, options: dict[str, Any]) -> Work:
        stream = hr.DataStream(data, hr.SequentialScheme(1), **options) | pipeline
        sources = self._settings.sources_of(stream.schema)
        return Work(data, pipeline, options, sources, keeps_batches=not stream.is_sequential)

    def _compiled_work(self) -> Work:
        compiled = self._compiler.compile()
        stands_in = self._settings.on_error in (None, "fail")
        work = Work(
            compiled.dataset,
            compiled.translation.pipeline,
            self._settings.stream_options(),
            ("features", "targets"),
            compiled=compiled,
            original=self._dataset if stands_in else None,
        )
        try:
            work.stream(1)
        except hr.UsageError as error:
            raise NotConvertible(str(error), "change the transform, or the data") from None
        return work

    def _with_pytorchs_part(self, loader: Any, work: Work, obstacle: NotConvertible | None) -> Plan:
        left = []
        if work.compiled is not None and work.compiled.target_transform is not None:
            left.append("`target_transform`")
        if not loader._collates_as_usual():
            left.append("`collate_fn`")
        return Plan(work, obstacle, tuple(left))


def _check_worker_init(loader: Any) -> None:
    """The engine has no use for one that seeds, but any other may change its worker's data set."""
    if loader.worker_init_fn and loader.num_workers and not _only_seeds(loader.worker_init_fn):
        raise NotConvertible(
            "`worker_init_fn` may do more than set seeds",
            "leave it out: native transforms follow PyTorch's seed by themselves",
        )


def _only_seeds(function: Any) -> bool:
    """Whether it is a framework's, or its code names nothing but seeds and numbers."""
    if isinstance(function, functools.partial):
        given = [*function.args, *function.keywords.values()]
        return _only_seeds(function.func) and all(isinstance(each, int | str) for each in given)
    if not inspect.isfunction(function):
        return False
    if function.__module__.startswith(_FRAMEWORKS):
        return True
    numbers = {name for name, value in function.__globals__.items() if isinstance(value, int)}
    captured = inspect.getclosurevars(function).nonlocals.values()
    has_inner_code = any(inspect.iscode(each) for each in function.__code__.co_consts)
    names = set(function.__code__.co_names) - numbers
    return names <= _SEEDING and not has_inner_code and not any(map(callable, captured))
