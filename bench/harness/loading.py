"""The contenders in the loader's workloads, and the forms in which they take the photographs."""

import tarfile
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from harness import page_cache
from harness.data import DataSets, made_once, seconds_to_make
from harness.peers import FFCV, NUMPY, TF, TURBOLOADER, Peer
from harness.programs import BATCH_SIZE, MIB, built, consume, export, output_of, pack
from harness.race import Contender, Role, Sample, sample_from
from harness.report import cores
from harness.workloads import PIPELINES, PLAIN

FOLDER, PACK, CACHED = "folder", "pack", "cached"

# The peers that keep decoded images, with their jobs. NumPy cannot resample, as imagenet must.
CACHING_PEERS = {
    "crop32": {NUMPY: "cache"},
    "resize64": {NUMPY: "cache", TF: "cache"},
    "imagenet": {FFCV: "loader"},
}
# What their caches can do ahead of time.
PREFIXES = {
    "crop32": "minimum_image_dimensions(256,256) | channels_last",
    "resize64": "resize(64,64) | channels_last",
}
# What must be decoded.
WINDOWS = {
    "crop32": "the blocks under 32x32 pixels",
    "resize64": "every pixel",
    "imagenet": "the blocks under 8% to 100% of the image",
}


def ffcv_pack(mode: str, folder: Path, out: Path) -> None:
    output_of(*FFCV.command("pack", mode, folder, out))


def write_tar(folder: Path, out: Path) -> None:
    with tarfile.open(out, "w", format=tarfile.USTAR_FORMAT) as archive:
        # TurboLoader takes what comes before a name's first dot for its sample.
        for number, file in enumerate(sorted(folder.iterdir())):
            archive.add(file, f"{number:08}.jpg")


def size_beside(data: Path, jpegs: Path) -> str:
    return f"{page_cache.size_of(data) / page_cache.size_of(jpegs):.2f} x the JPEGs' size"


def from_memory(data: Path, contenders: list[Contender]) -> list[Contender]:
    """Each of their turns begins with the data in the page cache."""

    def measure(contender: Contender) -> Sample:
        page_cache.keep_warm(data)
        return contender.measure()

    return [replace(each, measure=partial(measure, each)) for each in contenders]


class Loading:
    def __init__(self, data: DataSets, peers: list[Peer], flags: Namespace) -> None:
        self._data = data
        self._peers = peers
        self._flags = flags
        self._stretches = {"warm_up_seconds": flags.warm_up_seconds, "seconds": flags.seconds}
        self._epoch = flags.examples // BATCH_SIZE
        # For what is steady at once, and has no batches of a tenth of a second to even out.
        self._short_stretches = {name: seconds / 3 for name, seconds in self._stretches.items()}

    def contenders(self, workload: str) -> list[Contender]:
        forms = self._flags.forms if workload in PLAIN else [FOLDER]
        makers = {FOLDER: self._from_the_folder, PACK: self._from_packs, CACHED: self._from_caches}
        return [contender for form in forms for contender in makers[form](workload)]

    def empty_contenders(self) -> list[Contender]:
        """Examples that take no work leave the cost of the engine, which all workers share."""

        def measure(workers: int) -> Sample:
            run = consume("", "", empty_examples=1 << 20, workers=workers, **self._short_stretches)
            return Sample(run.examples_per_second)

        counts = sorted({cores(), *(1 << power for power in range(cores().bit_length()))})
        return [Contender(f"Workers: {each}", partial(measure, each), Role.PART) for each in counts]

    @cached_property
    def _folder(self) -> Path:
        return self._data.copies(self._flags.examples)

    @cached_property
    def _packs(self) -> dict[Path, str]:
        """Headrace's, and then FFCV's if it takes part, each with what it cost."""
        makers: dict[str, Callable[[Path], object]] = {".hrp": partial(pack, self._folder)}
        if FFCV in self._peers:
            makers[".beton"] = partial(ffcv_pack, "jpg", self._folder)
        packs = {}
        for suffix, make in makers.items():
            path = self._folder.with_suffix(suffix)
            page_cache.keep_warm(self._folder)
            seconds = seconds_to_make(path, make, again=self._flags.repack)
            packs[path] = f"packed in {seconds:.1f} s, {size_beside(path, self._folder)}"
        return packs

    def _from_the_folder(self, workload: str) -> list[Contender]:
        peers = [peer for peer in self._peers if workload in peer.workloads]
        decoder = partial(self._decoder, workload, FOLDER)
        contenders = [
            *self._headrace(workload, self._folder, FOLDER, "after the first epoch"),
            self._headrace_first_epoch(workload),
            *(
                self._peer(peer, "loader", workload, self._folder, FOLDER)
                for peer in peers
                if peer not in (FFCV, NUMPY, TURBOLOADER)
            ),
        ]
        if workload in PLAIN:
            contenders += [
                decoder("Headrace's window decode alone", "window", Role.LIMIT),
                decoder("libjpeg-turbo's whole decode alone", "whole", Role.PART),
            ]
        contenders = from_memory(self._folder, contenders)
        if TURBOLOADER in peers:
            tar = made_once(self._folder.with_suffix(".tar"), partial(write_tar, self._folder))
            contenders += from_memory(
                tar, [self._peer(TURBOLOADER, "loader", workload, tar, FOLDER)]
            )
        return contenders

    def _from_caches(self, workload: str) -> list[Contender]:
        return [self._headrace_cached(workload), *self._peers_cached(workload)]

    def _from_packs(self, workload: str) -> list[Contender]:
        (ours, cost), *theirs = self._packs.items()
        contenders = from_memory(ours, self._headrace(workload, ours, PACK, cost))
        for path, cost in theirs:
            contenders += from_memory(
                path, [self._peer(FFCV, "loader", workload, path, PACK, cost)]
            )
        name = "Headrace's indexed decode alone"
        return [*contenders, self._decoder(workload, PACK, name, "indexed", Role.LIMIT)]

    def _headrace(self, workload: str, data: Path, form: str, remark: str = "") -> list[Contender]:
        warm_up = self._epoch if form == FOLDER else 0

        def measure(workers: int) -> Sample:
            settings = {"workers": workers, "warm_up_batches": warm_up, **self._stretches}
            return Sample(consume(data, PIPELINES[workload], **settings).examples_per_second)

        all_workers = Contender("Headrace", partial(measure, 0), Role.HEADRACE, form, remark)
        one_worker = Contender("Headrace, one worker", partial(measure, 1), Role.ONE_WORKER, form)
        return [all_workers, one_worker] if workload in PLAIN else [all_workers]

    def _headrace_first_epoch(self, workload: str) -> Contender:
        def measure() -> Sample:
            limits = {"batches": self._epoch, "seconds": self._flags.seconds}
            return Sample(consume(self._folder, PIPELINES[workload], **limits).examples_per_second)

        remark = "it checks every code; no warm-up"
        return Contender("Headrace, first epoch", measure, Role.PART, FOLDER, remark)

    def _headrace_cached(self, workload: str) -> Contender:
        examples = self._flags.examples
        settings = {
            # Room for every JPEG with its index, or for every thumbnail.
            "cache_bytes": max(1024 * MIB, 3 * page_cache.size_of(self._folder) // 2),
            "warm_up_batches": self._epoch,
            **self._stretches,
        }

        def measure() -> Sample:
            run = consume(self._folder, PIPELINES[workload], **settings)
            kept = f"{run.cache_bytes / MIB:,.0f} MiB for {examples:,} images"
            return Sample(run.examples_per_second, kept)

        return Contender("Headrace", measure, Role.HEADRACE, CACHED)

    def _peers_cached(self, workload: str) -> list[Contender]:
        jobs = {peer: job for peer, job in CACHING_PEERS[workload].items() if peer in self._peers}
        if not jobs:
            return []
        examples = self._flags.examples
        if workload != "resize64":
            examples = min(examples, self._flags.decoded_examples)
        jpegs = self._data.copies(examples)
        path = jpegs.with_name(f"decoded-{examples}-for-{workload}")
        if workload in PREFIXES:
            made_once(path, partial(export, jpegs, PREFIXES[workload]))
        else:
            made_once(path, partial(ffcv_pack, "raw", jpegs))
        size = page_cache.size_of(path) / MIB
        kept = f"{size:,.0f} MiB for {examples:,} images, {size_beside(path, jpegs)}"
        peers = [self._peer(peer, job, workload, path, CACHED, kept) for peer, job in jobs.items()]
        return from_memory(path, peers)

    def _peer(
        self, peer: Peer, job: str, workload: str, data: Path, form: str, remark: str = ""
    ) -> Contender:
        stretches = self._stretches.values()
        return peer.contender(job, workload, data, *stretches, form=form, remark=remark)

    def _decoder(self, workload: str, form: str, name: str, method: str, role: Role) -> Contender:
        remark = "every pixel" if method == "whole" else WINDOWS[workload]
        stretches = self._short_stretches.values()
        command = (built("decoder_bench"), self._folder, PIPELINES[workload], method, *stretches)
        return Contender(name, partial(sample_from, *command), role, form, remark)
