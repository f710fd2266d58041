"""Chooses what a data set's paths are read through."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from headrace import _core
from headrace._errors import UsageError
from headrace._fsspec import FsspecStorage, is_filesystem
from headrace._handle import PathLike
from headrace._remote import RemoteStorage
from headrace._storage import NativeStorage, Storage

_URL = re.compile(r"([A-Za-z0-9+.-]+)://")
_URL_AFTER_PATHLIB = re.compile(r"([A-Za-z0-9+.-]+):/(?!/)")
_OWN_SCHEMES = {"s3", "http", "https"}


@dataclass(frozen=True)
class DiskCacheOptions:
    """Keeps what is read on a local disk, for later epochs, later runs and other processes.

    >>> data = hr.open("dogs-vs-cats/train", disk_cache=hr.DiskCacheOptions("100G", "cache"))

    `bytes` is the most that it takes for all of your processes together, and at least 1 MiB. It
    also leaves 1 GiB of its disk free, or a twentieth of a disk under 20 GiB. Processes with
    different sizes may share a folder, and each adds to it only while it is under its own.

    `folder` is by default `$XDG_CACHE_HOME/headrace`, or `~/.cache/headrace`. It needs a local file
    system with sparse files, such as ext4, XFS, Btrfs or tmpfs. One that is on a network, cannot be
    written or is full at the start is an `IoError`. The cache makes `disk-cache-1-UID` in it, which
    only you can read, and removes nothing but its own files. It does not encrypt them.

    Bytes are kept under the file's address and version, which is an object's ETag and server, or a
    file's size and time of change. An open data set keeps to the version that it saw, and raises an
    `IoError` if it needs bytes of that version that are gone. A file without a version is kept only
    for the data set that read it. A URL that is signed anew counts as another file, unless it is
    the data set's own and has S3's signature. Every 4 KiB has a checksum, and what fails it is
    fetched again.

    A file is never removed while a data set that has listed or opened it exists, in any process.
    Other files make way, those read longest ago first. A mount's listing gives no versions, so its
    images count as in use only once they are opened. Of Fuel's HDF5 files, only the rows that are
    read directly are kept.

    Outside the loader's budget, each open data set takes 2 MiB and about 130 bytes a file, and
    requests take up to about 128 MiB for the whole process.
    """

    bytes: int | str
    folder: PathLike = ""


class FileSystem(Protocol):
    """One of fsspec's."""

    def cat_file(self, path: Any, start: Any = None, end: Any = None) -> Any: ...


StorageLike = Storage | RemoteStorage | FileSystem | None
# A number or text is the size.
DiskCacheLike = DiskCacheOptions | int | str | None


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def access_options(
    paths: Sequence[PathLike | None], storage: StorageLike, disk_cache: DiskCacheLike
) -> dict[str, object]:
    """A part of the options for opening. C++ can use the storage for as long as they are kept."""
    handle = _handle_for([_text_of(path) for path in paths if path], storage)
    if isinstance(disk_cache, bool):
        raise TypeError("disk_cache: expected its size, as in '100G'")
    if not isinstance(disk_cache, DiskCacheOptions):
        size = 0 if disk_cache is None else _core.size_in_bytes("disk_cache", disk_cache)
        disk_cache = DiskCacheOptions(size)
    return {"storage": handle and handle._native, "kept": handle, "disk_cache": disk_cache}


def _text_of(path: PathLike) -> str:
    text = os.fsdecode(path)
    spoilt = _URL_AFTER_PATHLIB.match(text)
    if spoilt and not isinstance(path, str) and not os.path.exists(f"{spoilt[1]}:"):
        raise UsageError(
            f"pathlib has made '{spoilt[0]}' of '{spoilt[0]}/'; give a URL as a string"
        )
    return text


def _handle_for(paths: Sequence[str], storage: StorageLike) -> NativeStorage | RemoteStorage | None:
    if storage is None:
        schemes = {url[1].lower() for url in map(_URL.match, paths) if url}
        return NativeStorage(FsspecStorage()) if schemes - _OWN_SCHEMES else None
    if isinstance(storage, RemoteStorage):
        return storage
    if is_filesystem(storage):
        storage = FsspecStorage(storage)
    if not isinstance(storage, Storage):
        raise TypeError(
            "storage: expected a Storage, a RemoteStorage or one of fsspec's file systems, "
            f"got {type(storage).__name__}"
        )
    if isinstance(storage, FsspecStorage) and storage.filesystem is not None:
        _refuse_relative(paths, storage.filesystem)
    return NativeStorage(storage)


def _refuse_relative(paths: Sequence[str], filesystem: Any) -> None:
    """They would be taken to start in the working folder."""
    for path in paths:
        if not is_url(path) and not os.path.isabs(path):
            raise UsageError(f"{path}: write it as a URL, '{filesystem.unstrip_protocol(path)}'")
