"""Whether a table's row costs the same once the rows no longer fit in its memory limit."""

from harness import page_cache
from harness.data import DataSets
from harness.programs import MIB, Run, consume, expect_same_bytes
from harness.report import note, print_table

BATCH_SIZE = 1024
GROWTH = 10
# A parsed row of `DataSets.table` takes less than this, and more than a tenth of it.
LIMIT_FOR_EACH_ROW = 160
NO_LIMIT = 1 << 40
EPOCHS = 2


def run_on(data: DataSets, rows: int, limit: int, **settings: float) -> Run:
    table = data.table(rows)
    page_cache.keep_warm(table)
    usual = {"fit_table": True, "batch_size": BATCH_SIZE, "table_memory_limit": limit}
    return consume(table, "", **usual, **settings)


def seconds_of(run: Run) -> dict[str, float]:
    first_epoch = run.batches[len(run.batches) // EPOCHS - 1].arrival
    return {
        "Opening": run.data_seconds,
        "Choosing and fitting": run.open_seconds - run.data_seconds,
        "First epoch": first_epoch,
        "Second epoch": run.batches[-1].arrival - first_epoch,
        "All": run.open_seconds + run.batches[-1].arrival,
    }


def large_tables(data: DataSets, fewer_rows: int) -> dict[int, Run]:
    limit = LIMIT_FOR_EACH_ROW * fewer_rows
    more_rows = GROWTH * fewer_rows
    note("checking the larger table")
    checked = {"batches": fewer_rows // BATCH_SIZE, "checksums": True}
    in_memory = run_on(data, more_rows, NO_LIMIT, **checked)
    expect_same_bytes("the larger table", run_on(data, more_rows, limit, **checked), in_memory)

    runs = {}
    for rows in (fewer_rows, more_rows):
        note(f"a table of {rows:,} rows")
        batches = EPOCHS * (rows // BATCH_SIZE)
        runs[rows] = run_on(data, rows, limit, batches=batches, cache_bytes=4096 * MIB)

    def row(rows: int, run: Run) -> dict[str, str]:
        each = {part: seconds / rows for part, seconds in seconds_of(run).items()}
        base = seconds_of(runs[fewer_rows])["All"] / fewer_rows
        return {
            "Rows": f"{rows:,}",
            **{part: f"{1e9 * seconds:,.0f}" for part, seconds in each.items()},
            "To the smaller": f"{each['All'] / base:.2f}",
            "Cached bytes": f"{run.cache_bytes / rows:,.0f}",
        }

    title = f"A table with a memory limit of {limit / MIB:.1f} MiB. Nanoseconds for each row"
    print_table(title, [row(*each) for each in runs.items()])
    return runs
