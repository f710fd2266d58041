"""Looks through a whole data set, packs it, or shows a stream's first examples."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from headrace import _core
from headrace._datasets import Dataset, native_dataset
from headrace._errors import BadExample
from headrace._handle import PathLike, callback
from headrace._location import StorageLike, access_options
from headrace._pipeline import Pipeline, as_pipeline
from headrace._schema import Schema, SourceSpec
from headrace._schemes import ShuffledScheme
from headrace._stream import DataStream, runnable


@dataclass(frozen=True, kw_only=True)
class PassedOver:
    """Files, fields, columns or rows that opening saw and did not read, with any remedy."""

    what: str
    remedy: str


@dataclass(frozen=True, repr=False, kw_only=True)
class Account:
    """What opening understood. What does not apply to the data is empty. It prints as a few lines.

    `target` is the column, field or array that `targets` come from. Where bare numbers were given
    the names in `classes`, `first_label` is the first name's number.
    """

    format: str
    split: str
    splits: list[str]
    target: str
    encoding: str
    passed_over: list[PassedOver]
    first_label: int | None
    examples: int
    schema: Schema

    def __repr__(self) -> str:
        return _core.account_text(self)


def account(dataset: Dataset) -> Account:
    """How a data set was read: its format, split, sources and classes, and what was passed over.

    >>> hr.account(hr.open("PetImages")).format
    'image_folder'

    `passed_over` names the files, folders, fields, arrays and columns that were seen and not read,
    but for hidden files and row numbers. A part has the account of its whole, and a join has those
    of all its parts.
    """
    return _core.account(native_dataset(dataset))


@dataclass(frozen=True, kw_only=True)
class SourceReport:
    """What the good examples hold under one name.

    The lengths are of each axis by itself, with images upright. `formats` counts the image files of
    each format, and `reoriented` those that their EXIF orientation turns or mirrors.
    """

    spec: SourceSpec
    smallest: tuple[int, ...]
    median: tuple[int, ...]
    largest: tuple[int, ...]
    formats: dict[str, int]
    reoriented: int


@dataclass(frozen=True, kw_only=True)
class ColumnReport:
    """What the good rows hold in a table's column. Past a limit of `distinct`, it `has_more`."""

    name: str
    is_text: bool
    is_target: bool
    missing: int
    distinct: int
    has_more: bool
    smallest: float | None
    largest: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class InspectReport:
    """What a data set holds; `examples` counts the bad ones too. It prints as a report."""

    examples: int
    classes: list[str]
    examples_per_class: list[int]
    sources: list[SourceReport]
    bad: list[BadExample]
    columns: list[ColumnReport]
    account: Account

    def __repr__(self) -> str:
        return _core.inspect_text(self)


def inspect(
    dataset: Dataset,
    *,
    workers: int = 0,
    memory_budget: int | str = 0,
    on_progress: Callable[[int], object] | None = None,
) -> InspectReport:
    """Reads every example and decodes all of every image. What is bad is reported, not raised.

    >>> report = hr.inspect(hr.open("PetImages"))
    >>> bad_files = [bad.key for bad in report.bad]

    `workers` and `memory_budget` are as for a `Loader`. `on_progress` gets the number of examples
    done, after each.
    """
    progress = callback(on_progress)
    options = {"workers": workers, "memory_budget": memory_budget, "on_progress": progress}
    return _core.inspect(native_dataset(dataset), options)


@dataclass(frozen=True, repr=False)
class ContactSheet:
    """A picture of some examples, which a notebook shows. `png` is the file's bytes."""

    png: bytes

    def save(self, path: PathLike) -> None:
        """Writes the PNG file."""
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png


def contact_sheet(
    stream: DataStream | Dataset,
    *,
    examples: int = 48,
    columns: int = 8,
    cell_size: int = 128,
    source: str = "",
) -> ContactSheet:
    """A picture of a stream's first examples, or of a random sample of a data set's.

    >>> hr.contact_sheet(hr.open("PetImages"), examples=4).save("pets.png")

    Each has its label, size and key, with its masks tinted and its boxes outlined, and is fitted
    into a square of `cell_size` pixels. `source` is by default the first that holds images.
    Flattened images get their shape back, and floats are stretched to fit.
    """
    if isinstance(stream, Dataset):
        stream = DataStream(stream, ShuffledScheme(max(examples, 1)))
    options = {"examples": examples, "columns": columns, "cell_size": cell_size, "source": source}
    return ContactSheet(_core.contact_sheet(runnable(stream), options))


@dataclass(frozen=True, kw_only=True)
class PackReport:
    """`unindexed_images` were stored as they are, and cost a whole read for any window."""

    examples: int
    bytes: int
    unindexed_images: int
    bad: list[BadExample]


def pack(
    dataset: Dataset,
    path: PathLike,
    *,
    jpeg_quality: int | None = None,
    on_error: Literal["fail", "skip"] = "fail",
    workers: int = 0,
    memory_budget: int | str = 0,
    on_progress: Callable[[int], object] | None = None,
    shuffle: bool = False,
    pipeline: Pipeline | str = "",
) -> PackReport:
    """Writes a data set as one file, from which a crop costs only the blocks under it.

    >>> pets = hr.open("PetImages")
    >>> hr.pack(pets, "pets.hrp").examples == len(hr.open("pets.hrp"))
    True

    `open` reads it back, with the same order, keys, sources, classes and pixels. The file appears
    whole or not at all, and replaces only an earlier pack. A table's pack keeps its parsed rows,
    its layout and its words.

    - `jpeg_quality`, from 1 to 100, stores decoded color images as JPEG, which changes their
      pixels.
    - With `on_error="skip"`, a bad example keeps its place, and is bad when it is read.
    - `shuffle` writes the examples in a random order instead, as `BlockShuffledScheme` needs.
    - `pipeline` is applied once, and its results are stored. It must draw nothing.
    - `workers`, `memory_budget` and `on_progress` are as for `inspect`.
    """
    options = {
        "jpeg_quality": jpeg_quality,
        "shuffle": shuffle,
        "pipeline": as_pipeline(pipeline)._native,
        "on_error": on_error,
        "workers": workers,
        "memory_budget": memory_budget,
        "on_progress": callback(on_progress),
    }
    return _core.pack(native_dataset(dataset), path, options)


def index_shards(
    shards: PathLike,
    *,
    folder: PathLike = "",
    target: str = "",
    storage: StorageLike = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> list[Path]:
    """Writes "NAME.tar.hrindex" for a tar file, for those of a pattern, or for those in a folder.

    >>> [file.name for file in hr.index_shards("shards", folder="indexes")]
    ['train-0.tar.hrindex', 'train-1.tar.hrindex']

    Opening a shard that has its index beside it reads that, and not the shard. The indexes go
    beside the shards, or into a local `folder`, laid out as the shards are. Shards at a URL need
    that; upload its files beside them. `target` names a field of labels besides "cls".
    `on_progress` gets the shards done and the shards in all. It returns the files written.

    An index holds no time or ETag, so it can be copied along with its shard, and it never changes
    what the data gives. One that is damaged, of a later version, for another `target`, or for a
    shard of another size or end is passed over, as the account then says. Reading an example checks
    its headers and labels against the index, and a difference is an `IoError`, whatever `on_error`
    says.
    """
    options = access_options([shards], storage, None) | {
        "folder": folder,
        "target": target,
        "on_progress": callback(on_progress),
    }
    return [Path(file) for file in _core.index_shards(shards, options)]
