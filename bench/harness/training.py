"""The contenders in the trainer's workloads, all on data that is already in memory."""

import itertools
import json
from argparse import Namespace
from dataclasses import replace
from functools import partial

from harness.data import DataSets
from harness.peers import TF, TORCH, Peer
from harness.programs import BATCH_SIZE, built, output_of
from harness.race import Contender, Role, Sample, sample_from

# On mlp's random data most units die, and Headrace passes over their gradients. photo-mlp trains
# the same model on thumbnails of the photographs, with their labels.
WIDTHS = {
    "mlp": [3072, 512, 256, 2],
    "photo-mlp": [3072, 512, 256, 2],
    "small-mlp": [784, 256, 128, 10],
}
WORKLOADS = [*WIDTHS, "sparse-ftrl", "queue"]


def products_alone(widths: list[int], seconds: float) -> Sample:
    """A step's matrix products on all cores, each by itself and with no zeros to pass over."""
    program = built("kernel_bench")
    # The last that it lists is on all cores.
    threads = output_of(program, "--benchmark_list_tests").split("threads:")[-1].strip()
    names = [
        f"{product}/inputs:{inputs}/outputs:{outputs}/threads:{threads}"
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths))
        for product in ("forward", "weight_gradient", "input_gradient")
        if layer > 0 or product != "input_gradient"
    ]
    report = output_of(
        program,
        f"--benchmark_filter=^({'|'.join(names)})$",
        f"--benchmark_min_time={max(seconds / len(names), 0.001)}",
        "--benchmark_format=json",
    )
    nanoseconds = {run["name"]: run["real_time"] for run in json.loads(report)["benchmarks"]}
    return Sample(1e9 * BATCH_SIZE / sum(nanoseconds[name] for name in names))


def contenders(
    workload: str, data: DataSets, peers: list[Peer], flags: Namespace
) -> list[Contender]:
    """None, if the workload needs labels that the photographs lack."""
    task = workload
    if workload == "photo-mlp":
        thumbnails = data.thumbnails()
        if not (thumbnails / "targets.npy").exists():
            print(f"\n{workload} is left out: the photographs have no labels")
            return []
        task = str(thumbnails)
    stretches = (flags.warm_up_seconds, flags.seconds)

    def headrace(name: str, role: Role, threads: int) -> Contender:
        command = (built("bench_trainer"), task, threads, *stretches)
        return Contender(name, partial(sample_from, *command), role)

    def peer(library: Peer, name: str, back_end: str) -> Contender:
        return replace(library.contender("trainer", task, back_end, *stretches), name=name)

    entries = [
        headrace("Headrace", Role.HEADRACE, 0),
        headrace("Headrace, one thread", Role.ONE_WORKER, 1),
    ]
    if workload in WIDTHS:
        if TORCH in peers:
            # Which of PyTorch's two libraries is the faster depends on the processor.
            entries += [peer(TORCH, "PyTorch", "default"), peer(TORCH, "PyTorch, oneDNN", "onednn")]
        products = partial(products_alone, WIDTHS[workload], flags.seconds / 3)
        name, remark = "Headrace's matrix products alone", "no optimizer, and no zeros to pass over"
        entries.append(Contender(name, products, Role.LIMIT, remark=remark))
    elif TF in peers:
        entries.append(peer(TF, "TensorFlow", "default"))
    return entries
