"""The contenders in the trainer's workloads."""

import itertools
import json
import time
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import adult
from harness.data import DataSets, made_once
from harness.peers import TF, TORCH, VW, Peer
from harness.programs import BATCH_SIZE, built, export, output_of
from harness.race import Contender, Role, Sample, sample_from
from harness.workloads import FASHION_PIXELS, MIXER_CROPS, THUMBNAILS

WIDTHS = {"photo-mlp": [3072, 512, 256, 2], "fashion-mlp": [784, 256, 128, 10]}
WORKLOADS = [*WIDTHS, "mixer", "sparse-ftrl", "file-ftrl", "queue"]

# By name, each way to run a peer. Which is the fastest depends on the processor.
MLP_WAYS = {"PyTorch": "eager", "PyTorch, oneDNN": "onednn"}
MIXER_WAYS = {"PyTorch": "eager", "PyTorch, compiled": "compiled"}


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


def from_the_file(table: adult.Adult, data: Path) -> Sample:
    """The whole command: it opens the file, trains for an epoch and evaluates."""
    flags = ["--pipeline", adult.PIPELINE, "--model=linear", "--loss=binary_cross_entropy"]
    # These are the peer's settings, for gradients that are means over a batch.
    flags += ["--optimizer=ftrl(lr=0.1, l1=0.001, beta=0.001, initial_accumulator=0)"]
    flags += ["--batch-size=1024", "--lr-schedule=constant", "--block-shuffle", "--block-size=1024"]
    flags += ["--epochs=1", "--device=cpu", "--json"]
    start = time.perf_counter()
    report = output_of(built("headrace"), "train", data, "--valid", table.test, *flags)
    seconds = time.perf_counter() - start
    loss = json.loads(report)["epochs"][0]["valid_loss"]
    return Sample(table.rows / seconds, f"test loss {loss:.4f}")


def file_contenders(table: adult.Adult, peers: list[Peer]) -> list[Contender]:
    entries = []
    for form, data in {"text": table.large_csv(), "binary": table.large_pack()}.items():
        entries.append(Contender("Headrace", partial(from_the_file, table, data), form=form))
        if VW in peers:
            arguments = (table.vw_files(), form, *adult.INTERACTIONS)
            entries.append(VW.contender("trainer", *arguments, form=form))
    return entries


def step_contenders(
    workload: str,
    flags: Namespace,
    ours: tuple[Path | str, str],
    peer: Peer | None,
    theirs: Path | str,
    ways: dict[str, str],
) -> list[Contender]:
    """Steps on data in memory. Headrace gets data and a pipeline, and the peer NumPy's files."""
    stretches = (flags.warm_up_seconds, flags.seconds)

    def headrace(name: str, role: Role, threads: int) -> Contender:
        command = (built("bench_trainer"), workload, *ours, threads, *stretches)
        return Contender(name, partial(sample_from, *command), role)

    entries = [
        headrace("Headrace", Role.HEADRACE, 0),
        headrace("Headrace, one thread", Role.ONE_WORKER, 1),
    ]
    if peer:
        for name, way in ways.items():
            contender = peer.contender("trainer", workload, theirs, *stretches, way)
            entries.append(replace(contender, name=name))
    return entries


def images_for(workload: str, data: DataSets, flags: Namespace) -> Path:
    """There are enough that, as in real training, each batch comes from memory and not a cache."""
    if workload == "photo-mlp":
        return data.crops("thumbnails", THUMBNAILS, min(flags.examples, 8192))
    if workload == "mixer":
        return data.crops("mixer-crops", MIXER_CROPS, min(flags.examples, 2048))
    make = partial(export, flags.fashion_mnist, FASHION_PIXELS)
    return made_once(data.folder / "fashion-mnist", make)


def contenders(
    workload: str, data: DataSets, peers: list[Peer], flags: Namespace
) -> list[Contender]:
    """None, with the reason printed, if the workload's data is missing."""

    def left_out(reason: str) -> list[Contender]:
        print(f"\n{workload} is left out: {reason}")
        return []

    tensorflow = TF if TF in peers else None
    if workload == "queue":
        return step_contenders(workload, flags, ("", ""), tensorflow, "", {"TensorFlow": "graph"})
    if workload.endswith("ftrl"):
        if not flags.adult:
            return left_out("it needs --adult")
        table = adult.Adult(flags.adult, flags.adult_copies, flags.scratch)
        if workload == "file-ftrl":
            return file_contenders(table, peers)
        ours, ways = (table.train, adult.PIPELINE), {"TensorFlow": "graph"}
        return step_contenders(workload, flags, ours, tensorflow, table.ids(), ways)

    if workload == "fashion-mlp" and not flags.fashion_mnist.exists():
        return left_out("it needs Debian's dataset-fashion-mnist, or --fashion-mnist")
    images = images_for(workload, data, flags)
    if not (images / "targets.npy").exists():
        return left_out("the photographs have no labels")
    ways = MLP_WAYS if workload in WIDTHS else MIXER_WAYS
    torch = TORCH if TORCH in peers else None
    entries = step_contenders(workload, flags, (images, ""), torch, images, ways)
    if workload in WIDTHS:
        products = partial(products_alone, WIDTHS[workload], flags.seconds / 3)
        name, remark = "Headrace's matrix products alone", "no optimizer, and no zeros to pass over"
        entries.append(Contender(name, products, Role.LIMIT, remark=remark))
    return entries
