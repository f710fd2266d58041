"""The processes that `mpirun` started together."""

import functools
from collections.abc import Callable
from typing import ClassVar

from headrace import _core
from headrace._handle import Handle, wrap
from headrace._stream import Shard


class Ranks(Handle[_core.Ranks]):
    """The processes of an MPI job, from `Ranks.join()`. `Ranks()` is this process alone.

    >>> ranks = hr.Ranks.join()
    >>> ranks.gather(b"ready") == [b"ready"] * ranks.count
    True

    All of them must make the same joint calls in the same order, one thread at a time. If a rank
    makes another, or has ended, they get an `Error`.

    - The first joint call after a trainer is made or restored gives every rank the weights and the
      optimizer state of rank 0. A loader's state must be restored on every rank; `gather` can carry
      it.
    - Ranks that differ in their model, optimizers, seed or data get a `UsageError`, and so do ranks
      that would read the very same batches.
    - An epoch's last batch is dealt out evenly, and a rank's part may be empty. Each rank may also
      have a generator or a queue of its own; one that runs out goes on with empty batches.
    - Ranks with the same kind of device keep the very same weights. Different instruction sets or
      devices round differently, and rank 0's weights are the ones that are saved.
    - With the device "auto" or "cuda", a machine's ranks take its usable GPUs in turn. "cuda:K" is
      the same GPU for all.
    - A program may start and finalize MPI itself. Headrace then uses a communicator of its own.

    A launcher is recognized by `OMPI_COMM_WORLD_SIZE`, `PMI_SIZE`, `MV2_COMM_WORLD_SIZE`, `PMI_ID`,
    `SLURM_STEP_NUM_TASKS`, `PMI_RANK` or `PMIX_RANK`. One without MPI, which is an `Error`, is
    recognized by `WORLD_SIZE` with `RANK` or `LOCAL_RANK`, or by `HOROVOD_SIZE` with
    `HOROVOD_RANK`.

    A rank waits for the others for up to `HEADRACE_RANK_TIMEOUT` seconds, 1800 by default, not
    counting time in which it is suspended. That wait and every later joint call then raise an
    `IoError`, and the job is aborted as the process exits. There is no limit while MPI starts, nor
    for a rank that has finished. With a machine cut off, Open MPI 5.0's `mpirun` outlives its ranks
    until that machine is back, and may then exit with 0.
    """

    # There is one for a job, so that a forked child, which is no rank, cannot get another.
    _job: ClassVar["Ranks | None"] = None

    def __init__(self) -> None:
        self._adopt(_core.ranks(False))

    @staticmethod
    def join() -> "Ranks":
        """Joins the others; the first call is a joint one. Without a launcher, it is alone."""
        ranks = Ranks._job or wrap(Ranks, _core.ranks(True))
        if ranks.count > 1:
            Ranks._job = ranks
        return ranks

    @property
    def rank(self) -> int:
        """This process's number, counted from 0."""
        return self._native.place()[0]

    @property
    def count(self) -> int:
        """The number of processes."""
        return self._native.place()[1]

    @property
    def local_rank(self) -> int:
        """This process's number among those on this machine."""
        return self._native.place()[2]

    @property
    def local_count(self) -> int:
        """The number of processes on this machine."""
        return self._native.place()[3]

    @property
    def cores(self) -> int:
        """This rank's share of the cores that it may use, for a loader's `workers`."""
        return self._native.place()[4]

    @property
    def shard(self) -> Shard:
        """This rank's shard, for a `DataStream`. It allows empty batches, as the trainer does."""
        return Shard(self.rank, self.count, remainder="allow_empty")

    def gather(self, data: bytes) -> list[bytes]:
        """A joint call that gives every rank the bytes of all, in their order."""
        return self._native.gather(data)

    def together(self, work: Callable[[], object]) -> None:
        """A joint call that runs `work`, and then returns on all ranks or raises on all."""
        self._native.together(functools.partial(work))
