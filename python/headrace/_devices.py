"""What a trainer can run on."""

from dataclasses import dataclass

from headrace import _core


@dataclass(frozen=True, kw_only=True)
class GpuDescription:
    """One GPU. `device` names it for a `Trainer`, and `problem` says why none can use it, if so."""

    device: str
    name: str
    memory_bytes: int
    compute_capability: str
    problem: str


@dataclass(frozen=True, kw_only=True)
class Devices:
    """What a trainer can run on: the CPU's instruction set and cores, and the GPUs.

    The cores are those that the process may use. If there are no GPUs, `why_no_gpus` says why.
    """

    instruction_set: str
    cores: int
    gpus: list[GpuDescription]
    why_no_gpus: str


def list_devices() -> Devices:
    """Lists what a trainer can run on. It takes none of a GPU's memory.

    >>> devices = hr.list_devices()
    >>> usable = [gpu.device for gpu in devices.gpus if not gpu.problem]
    """
    return _core.list_devices()


@dataclass(frozen=True, kw_only=True)
class KernelCheck:
    """How one group of kernels compares with plain loops, on a GPU or an instruction set.

    Of the `values` compared, `failure` describes the first that rounding does not explain. It is
    empty if there is none.
    """

    name: str
    ran_on: str
    values: int
    failure: str


def check_device(device: str) -> list[KernelCheck]:
    """Compares the trainer's kernels on "cpu" or "cuda:K" with plain loops."""
    return _core.check_device(device)
