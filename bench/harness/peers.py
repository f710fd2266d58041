"""The libraries that Headrace is compared with, each in the environment that peers/install made."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.programs import ROOT
from harness.race import Contender, Role, Sample, sample_from
from harness.report import median_and_range, note
from harness.workloads import AUGMENTED, PIPELINES, PLAIN

ENVIRONMENTS = Path(os.environ.get("HEADRACE_PEERS", Path.home() / ".cache/headrace-peers"))


@dataclass(frozen=True)
class Peer:
    key: str
    name: str
    # How its loading differs from Headrace's, which is with exact pixels and the channels first.
    differences: str
    # The loading workloads that its script has.
    workloads: tuple[str, ...] = tuple(PLAIN)

    @property
    def python(self) -> Path:
        return ENVIRONMENTS / self.key / "bin/python"

    def command(self, job: str, *arguments: object) -> list[str]:
        """Runs peers/KEY_JOB.py."""
        script = ROOT / f"bench/peers/{self.key}_{job}.py"
        return [str(word) for word in (self.python, script, *arguments)]

    def contender(
        self, job: str, *arguments: object, form: str = "", remark: str = ""
    ) -> Contender:
        command = self.command(job, *arguments)
        return Contender(self.name, lambda: sample_from(*command), Role.PEER, form, remark)


def installed(peers: Iterable[Peer]) -> list[Peer]:
    """Names those that are not."""
    found = []
    for peer in peers:
        if peer.python.exists():
            found.append(peer)
        else:
            print(f"{peer.name} is not installed: bench/peers/install {peer.key}")
    return found


@dataclass
class Tuning:
    """A peer's speed with each number of readers that was tried."""

    peer: Peer
    rates: dict[int, list[float]] = field(default_factory=dict)
    version: str = ""

    @property
    def readers(self) -> int:
        """The number that did best in the first turn."""
        return max(self.rates, key=lambda readers: self.rates[readers][0])

    @property
    def name(self) -> str:
        return f"{self.peer.name}, {self.readers} readers"

    @property
    def remark(self) -> str:
        tried = ", ".join(f"{rates[0]:,.0f} with {count}" for count, rates in self.rates.items())
        return f"{self.version}; {tried}"

    def row(self) -> dict[str, str]:
        rates = median_and_range(self.rates[self.readers])
        return {"Peer": self.name, "Examples/s": rates, "Remark": self.remark}

    def take_turn(self, choices: Sequence[int], measure: Callable[[Peer, int], Sample]) -> None:
        """The first turn tries every choice, and later ones only the best."""
        for readers in [self.readers] if self.rates else choices:
            sample = measure(self.peer, readers)
            note(f"{self.peer.name}, {readers} readers: {sample.examples_per_second:,.0f}")
            self.rates.setdefault(readers, []).append(sample.examples_per_second)
            self.version = sample.remark


DALI = Peer(
    "dali",
    "DALI",
    "On the CPU. It decodes only the window of a single view. crop32 leaves out the upscale. Its"
    " jitter is one matrix, and NumPy mixes its batches",
    tuple(PIPELINES),
)
TF = Peer(
    "tf",
    "tf.data",
    "It decodes only the window, unless it must upscale. imagenet is not antialiased. Channels"
    " last. Its cache holds resize64's thumbnails, and is filled from a file of them",
    (*PLAIN, "jitter"),
)
TORCH = Peer(
    "torch",
    "PyTorch",
    "It decodes whole images with torchvision. The workers send bytes, and the consumer converts"
    " whole batches",
    tuple(PIPELINES),
)
ALBUMENTATIONS = Peer(
    "albumentations",
    "Albumentations",
    "simplejpeg decodes whole images, and OpenCV resamples without antialiasing. A process for each"
    " core writes into shared batches. Its TrivialAugment is a choice of like transforms. Channels"
    " last",
    ("imagenet", *AUGMENTED),
)
TURBOLOADER = Peer(
    "turboloader",
    "TurboLoader",
    "It reads the files from one tar archive, decodes only the window, and resamples without"
    " antialiasing",
    ("imagenet",),
)
MLX = Peer(
    "mlx",
    "mlx-data",
    "It decodes whole images. crop32 leaves out the upscale. imagenet's windows come from its own"
    " distribution. NumPy converts whole batches on its threads. Channels last",
)
SPDL = Peer(
    "spdl",
    "SPDL",
    "FFmpeg decodes whole images, and crops and resizes them before it converts their colors, so"
    " the pixels differ slightly. crop32 leaves out the upscale. NumPy converts whole batches on"
    " its threads. Channels last",
)
FFCV = Peer(
    "ffcv",
    "FFCV",
    "Its pack encodes the images again, at JPEG quality 75, and as a cache holds their pixels. It"
    " decodes whole images with the fast, inexact DCT, and resamples by area. Channels last",
)
NUMPY = Peer(
    "numpy",
    "NumPy",
    "It gathers whole batches, on a thread a core, from a mapped file of pixels that are already"
    " upscaled or resized. Channels last",
)
VW = Peer("vw", "Vowpal Wabbit", "", workloads=())
LITDATA = Peer("litdata", "LitData", "As PyTorch, from chunks of 64 MB that it copies to the disk")
WEBDATASET = Peer("webdataset", "WebDataset", "As PyTorch, from shards that curl streams")

# Those that compare.py runs. The last two above are for object storage.
PEERS = {
    peer.key: peer
    for peer in [DALI, TF, TORCH, ALBUMENTATIONS, TURBOLOADER, MLX, SPDL, FFCV, NUMPY, VW]
}
