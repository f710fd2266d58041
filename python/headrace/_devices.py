"""What a trainer can run on."""

from dataclasses import dataclass

from headrace import _core


@dataclass(frozen=True, kw_only=True)
class GpuDescription:
    """`device` is as a `Trainer` takes it. `problem` says why a trainer cannot use it, if so."""

    device: str
    name: str
    memory_bytes: int
    compute_capability: str
    problem: str


@dataclass(frozen=True, kw_only=True)
class Devices:
    """The instruction set that the CPU's kernels use, and the cores that the process may use."""

    instruction_set: str
    cores: int
    gpus: list[GpuDescription]
    why_no_gpus: str


def list_devices() -> Devices:
    """Loads NVIDIA's driver, if it is installed, but takes none of a GPU's memory."""
    return _core.list_devices()


@dataclass(frozen=True, kw_only=True)
class KernelCheck:
    """Of the `values` compared, `failure` is the first that rounding does not explain, if any."""

    name: str
    ran_on: str
    values: int
    failure: str


def check_device(device: str) -> list[KernelCheck]:
    """Compares the trainer's kernels on "cpu" or "cuda:K" with plain loops."""
    return _core.check_device(device)
