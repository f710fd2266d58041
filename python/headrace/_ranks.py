"""The processes that `mpirun` started together."""

import functools
from collections.abc import Callable
from typing import ClassVar

from headrace import _core
from headrace._handle import Handle, wrap
from headrace._stream import Shard


class Ranks(Handle[_core.Ranks]):
    """The processes of an MPI job, from `Ranks.join()`. `Ranks()` is this process alone.

    All of them must make the same joint calls in the same order, one thread at a time. If a rank
    makes another, or has ended, they get an `Error`.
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
        """For a `DataStream`. The trainer takes an empty batch, so this allows one."""
        return Shard(self.rank, self.count, remainder="allow_empty")

    def gather(self, data: bytes) -> list[bytes]:
        """A joint call that gives every rank the bytes of all, in their order."""
        return self._native.gather(data)

    def together(self, work: Callable[[], object]) -> None:
        """A joint call that runs `work`, and then returns on all ranks or raises on all."""
        self._native.together(functools.partial(work))
