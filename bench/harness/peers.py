"""The libraries that Headrace is compared with, each in the environment that peers/install made."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness.programs import ROOT
from harness.race import Contender, Role, sample_from

ENVIRONMENTS = Path(os.environ.get("HEADRACE_PEERS", Path.home() / ".cache/headrace-peers"))


@dataclass(frozen=True)
class Peer:
    key: str
    name: str
    # How its loading differs from Headrace's, which is with exact pixels and the channels first.
    differences: str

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


DALI = Peer("dali", "DALI", "On the CPU. It decodes only the window. crop32 leaves out the upscale")
TF = Peer(
    "tf",
    "tf.data",
    "It decodes only the window, unless it must upscale. imagenet is not antialiased. Channels"
    " last. Its cache holds resize64's thumbnails, and is filled from a file of them",
)
TORCH = Peer(
    "torch",
    "PyTorch",
    "It decodes whole images with torchvision. The workers send bytes, and the consumer converts"
    " whole batches",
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
    "FFmpeg decodes whole images, and crops and resizes them before it converts their colours, so"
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
PEERS = {peer.key: peer for peer in [DALI, TF, TORCH, MLX, SPDL, FFCV, NUMPY]}
