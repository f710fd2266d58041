"""The libraries that Headrace is compared with, each in the environment that peers/install made."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from harness.programs import ROOT, output_of
from harness.race import Contender, Sample

ENVIRONMENTS = Path(os.environ.get("HEADRACE_PEERS", Path.home() / ".cache/headrace-peers"))


@dataclass(frozen=True)
class Peer:
    key: str
    name: str

    @property
    def python(self) -> Path:
        return ENVIRONMENTS / self.key / "bin/python"

    def contender(self, job: str, *arguments: object) -> Contender:
        """Runs peers/KEY_JOB.py, whose last line of output is its result."""
        script = ROOT / f"bench/peers/{self.key}_{job}.py"

        def measure() -> Sample:
            output = output_of(self.python, script, *map(str, arguments))
            result = json.loads(output.splitlines()[-1])
            return Sample(result["examples_per_second"], f"version {result['version']}")

        return Contender(self.name, measure, is_peer=True)


DALI = Peer("dali", "DALI")
PEERS = {peer.key: peer for peer in [DALI, Peer("tf", "tf.data"), Peer("torch", "PyTorch")]}
