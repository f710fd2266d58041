"""The adapter for fsspec's file systems. fsspec is imported only when one is needed."""

import contextlib
import hashlib
import importlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from headrace._errors import IoError, UsageError
from headrace._storage import Bytes, FileInfo, FolderEntry, Storage, stop_requested

# What file systems call a version, and failing that the time of the last write; the best first.
_TAGS = ("generation", "ETag", "etag", "blob_id", "sha")
_TIMES = ("mtime", "LastModified", "last_modified", "Last-Modified", "updated", "created")
# Besides the asynchronous ones. Others, such as FTP and tar, have one connection or one position.
_THREAD_SAFE = {"file", "memory", "hf"}
_SECRET = re.compile("key|secret|token|passw|credential", re.IGNORECASE)
_SERVER = re.compile(r"([A-Za-z0-9+.-]+)://[^/]*")


class FsspecStorage(Storage):
    """Reads through one of fsspec's file systems, with its own credentials and retries.

    >>> storage = hr.FsspecStorage(options={"token": "anon"})  # for `open("gs://...", storage=...)`

    Without a `filesystem`, each URL gets the one for its scheme, made with `options`. That is what
    `open` does for schemes other than s3, http and https. `concurrent` says whether several threads
    may call at once; by default only the asynchronous, local, memory and hf ones are. A file's
    version is its generation, its ETag or its time of change.
    """

    def __init__(
        self,
        filesystem: Any = None,
        *,
        options: Mapping[str, object] | None = None,
        concurrent: bool | None = None,
    ) -> None:
        if filesystem is not None and not is_filesystem(filesystem):
            raise TypeError(
                f"filesystem: expected one of fsspec's, got {type(filesystem).__name__}"
            )
        if filesystem is not None and options:
            raise UsageError("options: the file system is already made; give them when making it")
        self.filesystem = filesystem
        self._options = dict(options or {})
        self._concurrent = concurrent
        # By process too: a forked child can use neither its parent's connections nor its locks.
        self._connections: dict[tuple[int, str], _Connection] = {}

    def describe(self, path: str) -> FileInfo | None:
        """Asks anew, and never goes by a listing that the file system remembers."""
        connection = self._connection(path)
        own = connection.own_path(path)
        with connection.turn():
            connection.filesystem.invalidate_cache(own)
            try:
                info = connection.filesystem.info(own)
            except (FileNotFoundError, NotADirectoryError):
                return None
        if info["type"] != "file":
            return FileInfo(kind="folder" if info["type"] == "directory" else "other")
        if info.get("size") is None:
            raise OSError("its file system does not tell its size")
        return FileInfo(size=info["size"], version=connection.version_of(info))

    def list(self, folder: str) -> Iterator[FolderEntry]:
        """A folder's entries, with links followed."""
        connection = self._connection(folder)
        own = connection.own_path(folder)
        with connection.turn():
            connection.filesystem.invalidate_cache(own)
            entries = connection.filesystem.ls(own, detail=True)
        for info in entries:
            path = info["name"].strip("/")
            # Consoles mark a folder with an empty object of its name.
            if path == own.strip("/"):
                continue
            name = path.rpartition("/")[2]
            if info["type"] == "file" and not info.get("islink"):
                yield FolderEntry(name, version=connection.version_of(info))
            elif info["type"] == "directory":
                yield FolderEntry(name, is_folder=True)
            else:
                linked = self.describe(f"{folder.removesuffix('/')}/{name}")
                yield FolderEntry(name, is_folder=linked is not None and linked.kind == "folder")

    def read(self, path: str, offset: int, size: int) -> Bytes:
        """Reads `size` bytes from `offset` on, with the file system's `cat_file`."""
        connection = self._connection(path)
        own = connection.own_path(path)
        with connection.turn():
            data: Bytes = connection.filesystem.cat_file(own, start=offset, end=offset + size)
        return data

    def _connection(self, path: str) -> "_Connection":
        server = _SERVER.match(path) if self.filesystem is None else None
        key = (os.getpid(), server[0] if server else "")
        if key not in self._connections:
            filesystem = self.filesystem
            if filesystem is None:
                filesystem = _filesystem_for(path, self._options if server else {})
            self._connections.setdefault(key, _Connection(filesystem, self._concurrent))
        return self._connections[key]


class _Connection:
    def __init__(self, filesystem: Any, concurrent: bool | None) -> None:
        self.filesystem = filesystem
        protocol = filesystem.protocol
        schemes = {protocol} if isinstance(protocol, str) else set(protocol)
        if concurrent is None:
            concurrent = filesystem.async_impl or bool(schemes & _THREAD_SAFE)
        self._lock: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
        if not concurrent:
            self._lock = _lock_of(filesystem)
        # The same path on another server is another file, which the disk cache must know.
        settings = [sorted(schemes), filesystem.storage_args, _public(filesystem.storage_options)]
        self._server = hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            # A hundred reads may be in line here when their loader is closed.
            if stop_requested():
                raise IoError("the read is no longer wanted")
            yield

    def own_path(self, path: str) -> str:
        """As `url_to_fs` gives it. Not every method of every file system takes a URL."""
        return str(self.filesystem._strip_protocol(path))

    def version_of(self, info: Mapping[str, Any]) -> str:
        mark = next((info[name] for name in _TAGS + _TIMES if info.get(name)), None)
        # Some list a time as a number, and describe it as a date.
        if isinstance(mark, datetime):
            mark = mark.timestamp()
        return "" if mark is None else f"{self._server} {info['size']} {mark}"


def _lock_of(filesystem: Any) -> threading.Lock:
    """fsspec gives the same object to all who ask for the same, so the lock goes with it."""
    lock: threading.Lock = vars(filesystem).setdefault(
        f"_headrace_lock_{os.getpid()}", threading.Lock()
    )
    return lock


def _public(options: object) -> object:
    """Without credentials, which change while the files stay the same."""
    if not isinstance(options, Mapping):
        return options
    return [(name, _public(options[name])) for name in sorted(options) if not _SECRET.search(name)]


def is_filesystem(value: object) -> bool:
    return any(
        (kind.__module__, kind.__name__) == ("fsspec.spec", "AbstractFileSystem")
        for kind in type(value).__mro__
    )


def _filesystem_for(path: str, options: Mapping[str, object]) -> Any:
    server = _SERVER.match(path)
    scheme = server[1] if server else "file"
    try:
        fsspec = importlib.import_module("fsspec")
    except ImportError:
        raise UsageError(
            f"{scheme}:// addresses are read through fsspec, which is not installed; run "
            "'pip install fsspec', with the package for that scheme, or pass a storage of your own"
        ) from None
    try:
        fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError) as error:
        raise UsageError(f"{scheme}:// addresses cannot be read through fsspec: {error}") from None
    if "::" in path and "://" in path.partition("::")[2]:
        raise UsageError(
            "a chain of URLs names no one file system; make it with fsspec.core.url_to_fs, and "
            "pass it as the storage"
        )
    return fsspec.core.url_to_fs(path, **options)[0]
