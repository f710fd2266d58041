"""What a loader has done. docs/profiler.md says how to read each figure."""

import html
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

from headrace import _core
from headrace._errors import BadExample
from headrace._evaluation import Evaluation
from headrace._handle import Handle, PathLike, native_of

Cause = Literal[
    "unknown", "storage", "decode", "transformer", "consumer", "budget", "dataset", "loader"
]


@dataclass(frozen=True, kw_only=True)
class HistogramBin:
    """The times from `low_ms` up to `high_ms`."""

    low_ms: float
    high_ms: float
    count: int


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """How one of the batches' times is spread, in milliseconds. Percentiles are within 2%."""

    p50: float
    p90: float
    p99: float
    max: float
    total: float
    histogram: list[HistogramBin]


@dataclass(frozen=True, kw_only=True)
class EpochProfile:
    """What one loop over a loader delivered; the consumer's time counts in `seconds`."""

    epoch: int
    examples: int
    batches: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class SlowExample:
    """An example, what reading and transforming it took, and the stage that took the longest."""

    key: str
    ms: float
    stage: str


@dataclass(frozen=True, kw_only=True)
class BatchProfile:
    """One batch, or in a long run's timeline the mean of some neighbours."""

    number: int
    epoch: int
    batches: int
    seconds: float
    examples: float
    wait_ms: float
    longest_wait_ms: float
    ready_ms: float
    consumer_ms: float
    ready_batches: float
    pending_reads: float
    held_bytes: float
    bytes_read: float
    storage_reads: float
    cache_hits: float
    slowest: SlowExample


@dataclass(frozen=True, kw_only=True)
class StageProfile:
    """The times of "read", "decode", a transformer or "consumer", summed over its threads.

    It is starved for want of input, and blocked for want of room for its output.
    """

    name: str
    busy_seconds: float
    starved_seconds: float
    blocked_seconds: float


@dataclass(frozen=True, kw_only=True)
class ReadProfile:
    """The bytes read, and the examples by where they came from."""

    bytes: int
    from_page_cache: int
    from_storage: int


@dataclass(frozen=True, kw_only=True)
class CacheProfile:
    """The cache's bytes, and the examples that it had and lacked.

    `refused` names a `CustomDataset` that is not cached, because it is not deterministic.
    """

    capacity: int
    bytes: int
    hits: int
    misses: int
    refused: str = ""


@dataclass(frozen=True, kw_only=True)
class ThroughputChange:
    """A lasting rise or fall by at least a factor of two, in examples a second."""

    batch: int
    before: float
    after: float
    cause: Cause

    @property
    def is_collapse(self) -> bool:
        """Whether it is a fall."""
        return self.after < self.before


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What limits throughput now. `finding` and `advice` are for people: do not parse them."""

    cause: Cause
    bottleneck: str
    finding: str
    advice: str
    changes: list[ThroughputChange]


@dataclass(frozen=True)
class Curve:
    """A value for each epoch, such as a loss. Curves with one `plot` title share a plot."""

    name: str
    values: Sequence[float]
    _: KW_ONLY
    plot: str = ""


@dataclass(frozen=True, repr=False, kw_only=True)
class Profile:
    """What a loader has done so far. It prints as a short report, and a notebook shows plots.

    One that `is_from_outside` has only the verdict, the epochs, the waits and the consumer's times.
    """

    verdict: Verdict
    epochs: list[EpochProfile]
    batch_wait_ms: Distribution
    batch_ready_ms: Distribution
    consumer_ms: Distribution
    timeline: list[BatchProfile]
    stages: list[StageProfile]
    slowest: list[SlowExample]
    reads: ReadProfile
    cache: CacheProfile
    workers: int
    memory_budget: int
    peak_bytes: int
    oversized_count: int
    oversized_keys: list[str]
    bad_count: int
    bad: list[BadExample]
    plan: str
    lock_seconds: float
    is_from_outside: bool = False

    def to_html(
        self,
        *,
        title: str = "Headrace profile",
        curves: Sequence[Curve] = (),
        evaluation: Evaluation | None = None,
    ) -> str:
        """A whole page, with plots, that needs no network and no scripts.

        An `evaluation` adds its metrics, its classes' figures and its confusion matrix.
        """
        options = {"title": title, "curves": curves, "evaluation": evaluation}
        return _core.profile_html(self, options)

    def __repr__(self) -> str:
        return _core.profile_text(self)

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


class Trace(Handle[_core.Trace]):
    """Collects what each thread did when, from the loaders and trainers that are given it.

    Beyond `most_events`, the oldest are dropped.
    """

    def __init__(self, *, most_events: int = 500_000) -> None:
        self._adopt(_core.trace({"most_events": most_events}))

    def write_json(self, path: PathLike) -> None:
        """Writes the events so far as Chrome's trace JSON, which Perfetto opens."""
        Path(path).write_bytes(self._native.json())


def native_trace(trace: Trace | None) -> _core.Trace | None:
    return None if trace is None else native_of(Trace, trace, "trace")
