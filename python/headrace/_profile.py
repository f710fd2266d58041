"""What a loader has done. docs/profiler.md says how to read a profile."""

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
    """One batch, or in a long run's timeline the mean of some neighbouring `batches`.

    - `number` counts all batches from 0, and `seconds` is when this one was delivered.
    - `wait_ms` is how long the loop waited for it, and `longest_wait_ms` the longest of neighbours.
    - `ready_ms` is the time from when the loader began it until it was ready.
    - `consumer_ms` is the loop's own time with the batch before.
    - `ready_batches`, `pending_reads` and `held_bytes` are, at its delivery, the batches ready
      behind it, the reads under way or queued, and the bytes held against the budget.
    - `bytes_read` is for its examples, of which `storage_reads` had to wait for storage and
      `cache_hits` came from the loader's cache.

    The command's `--csv` has these as columns, with `batch` for `number`.
    """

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

    It is starved for want of input, and blocked for want of room for its output. Decoding and the
    transformers share the workers, and so those two times. "read" is also busy while it waits for
    storage, and includes a `CustomDataset`'s calls, a generator and a queue. Where examples take
    under 2 µs, only a sample of them is timed.
    """

    name: str
    busy_seconds: float
    starved_seconds: float
    blocked_seconds: float


@dataclass(frozen=True, kw_only=True)
class ReadProfile:
    """The bytes read, and the examples by where they came from.

    An example is `from_storage` if its thread slept in opening or reading it. On a network mount,
    that can happen though its bytes are in the page cache.
    """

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
    """A lasting rise or fall by at least a factor of two, in examples a second.

    It lasts at least four batches, and adds up to a quarter of a second beyond that factor. The
    slowest batch, and the first after a start or a seek, are left out. `batch` is where the work
    became slower or faster, even if batches that were ready ahead hid that for a while.
    """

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
    """What limits throughput, since it last changed.

    `finding` and `advice` are sentences for people: do not parse them. `bottleneck` names the
    stage, the data set or the loader to look at, and `cause` is one of these:

    - "consumer": the loop waits less than a tenth of the time.
    - "storage": the workers are idle a quarter of the time or more, mostly for reads, or reading is
      their busiest stage. A generator or a queue counts as reads.
    - "dataset": as "storage", where the examples come from a `CustomDataset`. A cache or a pack is
      advised for it only if it is declared deterministic.
    - "budget": the workers are as idle, mostly for want of memory while no batch is ready.
    - "decode" or "transformer": otherwise, by the workers' busiest stage.
    - "loader": another library's loader, which `headrace.profile` watches.
    - "unknown": it is too early to tell.
    """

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

    >>> loader = hr.Loader(hr.DataStream(hr.ArrayDataset({"x": range(6)}), hr.ShuffledScheme(2)))
    >>> batches = list(loader)
    >>> profile = loader.profile()
    >>> profile.epochs[0].batches, profile.bad_count
    (3, 0)

    - `timeline` has all batches so far in at most 1,024 entries, and `slowest` up to ten examples.
    - `memory_budget` is what the budget came to, and `peak_bytes` the most held against it.
      `oversized_count` is how often an example ran alone past it, and `oversized_keys` has the
      first few.
    - `bad_count` is how often `on_error` left an example out, and `bad` has the first 1,000 of
      them.
    - `plan` has the passes that the planner chose. It is for people: do not parse it.
    - `lock_seconds` is how long the workers' shared lock has been held. Their busy time, divided by
      it, is about the number of workers at which that lock would set the pace.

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

    >>> trace = hr.Trace()
    >>> stream = hr.DataStream(hr.ArrayDataset({"x": range(6)}), hr.ShuffledScheme(2))
    >>> batches = list(hr.Loader(stream, trace=trace))
    >>> trace.write_json("trace.json")

    It has a track for each thread, and counters for ready batches, pending reads and memory. A
    worker's spans are sums over a few examples, since one for each would be too many. Beyond
    `most_events`, of 48 bytes each, the oldest are dropped.
    """

    def __init__(self, *, most_events: int = 500_000) -> None:
        self._adopt(_core.trace({"most_events": most_events}))

    def write_json(self, path: PathLike) -> None:
        """Writes the events so far as Chrome's trace JSON, which Perfetto opens."""
        Path(path).write_bytes(self._native.json())


def native_trace(trace: Trace | None) -> _core.Trace | None:
    return None if trace is None else native_of(Trace, trace, "trace")
