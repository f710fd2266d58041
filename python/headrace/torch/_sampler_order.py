"""The place in a loop whose order is a sampler's, so that it can be saved and resumed."""

import base64
import dataclasses
import itertools
import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

import headrace as hr
from headrace.torch import _samplers
from headrace.torch._scheme_order import distributed_shard

STATE_FORMAT = "headrace sampler state"
_VERSION = 1

# A loop's seed is shifted by so many bits, and the batch's number is added.
_BITS_OF_BATCH = 40


@dataclass
class Place:
    """How far a loop has come. With `format` and `version`, its fields are a saved state's keys."""

    # The loop's number, and the batches that it has delivered and has in all.
    epoch: int = 0
    batches: int = 0
    length: int | None = None
    # Who saved it. Other ranks ignore `generators`, `first_batch` and `draws`.
    rank: int = 0
    # What `set_epoch` had told the sampler. Told a later one, it begins a whole epoch.
    sampler_epoch: int | None = None
    # In Base64, the states of PyTorch's generator and of the sampler's as the order was drawn.
    generators: list[str] = dataclasses.field(default_factory=list)
    # A checksum of the first batch's indices.
    first_batch: int | None = None
    # The seed of the native transforms, as text.
    draws: str | None = None

    def next_batch_seed(self, base_seed: int) -> int:
        """A new loop takes `base_seed` for its draws, and a resumed one keeps its own."""
        self.draws = self.draws or str(base_seed)
        return (int(self.draws) << _BITS_OF_BATCH) + self.batches

    def is_at_end(self) -> bool:
        return self.length is not None and self.batches >= self.length


class SamplerOrder:
    """Counts a loader's epochs and batches."""

    def __init__(self) -> None:
        self.next_epoch = 0
        # Of the loop that gave the last batch, or of the state that the next loop starts from.
        self.latest: Place | None = None
        # Whether a state has been loaded since the last loop, and whether from within an epoch.
        self.was_loaded = self.is_resuming = False
        # While the loader makes a loop's iterator. A subclass may make others, that start afresh.
        self.starting: Place | None = None

    def set_epoch(self, epoch: int) -> None:
        """A state that was loaded for that very epoch keeps its place."""
        if epoch != self.next_epoch:
            self.next_epoch, self.latest, self.is_resuming = epoch, None, False

    def begin(self, told: int | None, length: int | None, can_skip: bool) -> Place:
        """The place of a new loop, which is past its start if it resumes another.

        `told` is the epoch that the sampler has been told.
        """
        saved = self.latest if self.is_resuming else None
        place = Place(self.next_epoch, 0, length, distributed_shard().rank, told)
        if saved is None:
            pass
        elif None not in (told, saved.sampler_epoch) and told != saved.sampler_epoch:
            place.epoch += 1
        elif not can_skip or saved.length != length:
            cause = (
                f"it had {saved.length} batches, not {length}"
                if can_skip
                else "it is an iterable's"
            )
            warnings.warn(f"DataLoader: the saved epoch starts again: {cause}", stacklevel=4)
        elif saved.rank == place.rank:
            place = saved
        else:
            place.batches = saved.batches
        self.next_epoch, self.latest = place.epoch + 1, place
        self.was_loaded = self.is_resuming = False
        return place

    def state(self) -> dict[str, Any]:
        place = self.latest or Place(self.next_epoch)
        if place.is_at_end():
            place = Place(place.epoch + 1)
        return {"format": STATE_FORMAT, "version": _VERSION, **dataclasses.asdict(place)}

    def load(self, state: Mapping[str, Any]) -> Place:
        place = _read(state)
        self.next_epoch, self.was_loaded, self.is_resuming = place.epoch, True, place.batches > 0
        self.latest = place if self.is_resuming else None
        return place


def _read(state: Mapping[str, Any]) -> Place:
    if state.get("format") != STATE_FORMAT:
        raise hr.DataError("loader state: it is not one that `state_dict` gave")
    if state.get("version") != _VERSION:
        raise hr.DataError(
            f"loader state: it has version {state.get('version')}, "
            f"and this release reads up to {_VERSION}"
        )
    for field in dataclasses.fields(Place):
        kind: Any = list if field.name == "generators" else field.type
        if field.name not in state or not isinstance(state[field.name], kind):
            raise hr.DataError(f"loader state: it is damaged: {field.name!r} is missing or wrong")
    return Place(**{field.name: state[field.name] for field in dataclasses.fields(Place)})


class Followed:
    """What PyTorch's iterators take for the sampler. It notes how each loop's order came about.

    To resume, it draws that order again and passes over the batches that were delivered.
    """

    def __init__(self, sampler: Any, order: SamplerOrder) -> None:
        self.sampler = sampler
        self._order = order

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Any]:
        place = self._order.starting or Place()
        if place.batches > 0:
            return self._resume(place)
        place.generators = self._generator_states()
        batches = iter(self.sampler)
        return self._follow(batches, place, has_drawn=place.generators != self._generator_states())

    def _generator_states(self) -> list[str]:
        states = (bytes(each.get_state().numpy()) for each in _samplers.generators(self.sampler))
        return [base64.b64encode(state).decode() for state in states]

    def _follow(self, batches: Iterator[Any], place: Place, has_drawn: bool) -> Iterator[Any]:
        """Most samplers draw only when they are asked for their first batch."""
        if not has_drawn:
            place.generators = self._generator_states()
        for indices in batches:
            if place.first_batch is None:
                place.first_batch = _digest(indices)
            yield indices

    def _resume(self, place: Place) -> Iterator[Any]:
        with torch.random.fork_rng(devices=[], enabled=bool(place.generators)):
            for generator, text in zip(
                _samplers.generators(self.sampler), place.generators, strict=False
            ):
                generator.set_state(torch.ByteTensor(list(base64.b64decode(text))))
            batches = iter(self.sampler)
            first = next(batches, None)
            for _ in itertools.islice(batches, place.batches - 1):
                pass
        if place.first_batch not in (None, _digest(first)):
            warnings.warn(
                "DataLoader: the sampler gives another order than when the state was saved, so "
                "this epoch may repeat or miss examples; let it draw from PyTorch's generators",
                stacklevel=2,
            )
        yield from batches


def _digest(indices: Any) -> int:
    return zlib.crc32(repr(indices).encode())
