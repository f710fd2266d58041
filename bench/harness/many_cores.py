"""What would limit the loader on far more cores than this machine may have."""

from pathlib import Path

from harness import page_cache
from harness.programs import MIB, Run, Setting, consume, expect_same_bytes
from harness.report import cores, note, print_table
from harness.workloads import CROP32, PIPELINES


def many_workers(data: Path, workers: int, example_seconds: float, batches: int) -> Run:
    """A worker that sleeps needs no core, but holds its memory as one that computes does."""
    note(f"{workers} workers")
    imagenet = PIPELINES["imagenet"]
    # The sleep is where an augmentation would be: on the crop's bytes.
    cut = imagenet.index(" | scale_and_shift")
    sleeping: dict[str, Setting] = {
        "workers": workers,
        "example_seconds": example_seconds,
        "pipeline_after_sleep": imagenet[cut:].removeprefix(" | "),
    }
    warm_up = 1 + batches // 8
    page_cache.keep_warm(data)
    plain = consume(data, imagenet, batches=warm_up, checksums=True)
    checked = consume(data, imagenet[:cut], batches=warm_up, checksums=True, **sleeping)
    expect_same_bytes(f"{workers} workers", checked, plain)

    run = consume(data, imagenet[:cut], batches=warm_up + batches, **sleeping)
    rate, ideal = run.rate_over(warm_up, warm_up + batches), workers / example_seconds
    row = {
        "Workers": str(workers),
        "Examples/s": f"{rate:,.0f}",
        "Ideal": f"{ideal:,.0f}",
        "Of the ideal": f"{rate / ideal:.1%}",
        "Held against the budget (MiB)": f"{run.peak_bytes / MIB:,.0f}",
    }
    sleep = f"a step that sleeps {1000 * example_seconds:g} ms"
    print_table(f"imagenet with {sleep}, on the default budget", [row])
    return run


def shared_lock(pack: Path, seconds: float) -> dict[int, Run]:
    """The lock is never free once there are as many workers as its time goes into an example's."""

    def row(workers: int, run: Run) -> dict[str, str]:
        example = workers / run.examples_per_second
        locked = run.lock_seconds / sum(batch.examples for batch in run.batches)
        return {
            "Workers": str(workers),
            "A worker's time (ns)": f"{1e9 * example:,.0f}",
            "Under the lock (ns)": f"{1e9 * locked:,.1f}",
            "Workers that this allows": f"{example / locked:,.0f}",
        }

    note("the shared lock")
    page_cache.keep_warm(pack)
    counts = sorted({1, cores()})
    runs = {workers: consume(pack, CROP32, workers=workers, seconds=seconds) for workers in counts}
    print_table("crop32 from a pack, for each example", [row(*each) for each in runs.items()])
    return runs
