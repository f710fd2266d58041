"""Storage that is written in Python, and how C++ calls it."""

import abc
import errno
import functools
import os
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from headrace import _core
from headrace._errors import IoError
from headrace._handle import Handle, checked

# Anything else with the buffer protocol, such as a NumPy array, serves too.
Bytes = bytes | bytearray | memoryview


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    """What `Storage.describe` says of a file or a folder.

    `version` is any text that differs after the file is written to, such as an ETag. If one path
    may stand for files on different servers, put the server in it, since the disk cache goes by the
    path and the version. Without one, a replaced file goes unnoticed, and the disk cache does not
    outlast the data set.
    """

    kind: Literal["file", "folder", "other"] = "file"
    size: int = 0
    version: str = ""


@dataclass(frozen=True)
class FolderEntry:
    """A `name` within a folder. Give the `version` of `FileInfo` if the listing has it."""

    name: str
    is_folder: bool = False
    version: str = ""


class ByteSource(abc.ABC):
    """An open file, of one `size` and `version`. Several threads read it at once."""

    size: int
    version: str = ""

    @abc.abstractmethod
    def read(self, offset: int, size: int) -> Bytes:
        """Gives exactly `size` bytes from `offset` on, as any buffer. They lie within the file."""


class Storage(abc.ABC):
    """The base for a source of files of your own. Write `describe`, `list` and `read`.

    >>> from pathlib import Path
    >>> class Vault(hr.Storage):
    ...     def describe(self, path):
    ...         file = Path(path.removeprefix("vault://"))
    ...         if not file.is_file():
    ...             return hr.FileInfo(kind="folder") if file.is_dir() else None
    ...         return hr.FileInfo(size=file.stat().st_size, version=str(file.stat().st_mtime_ns))
    ...
    ...     def list(self, folder):
    ...         files = Path(folder.removeprefix("vault://")).iterdir()
    ...         return [hr.FolderEntry(file.name, file.is_dir()) for file in files]
    ...
    ...     def read(self, path, offset, size):
    ...         with Path(path.removeprefix("vault://")).open("rb") as file:
    ...             file.seek(offset)
    ...             return file.read(size)
    >>> data = hr.open("vault://dogs-vs-cats/train", storage=Vault())

    Paths are strings: URLs, of any scheme, or absolute paths. Many threads call at once, so reads
    overlap wherever they release the GIL. A call that may take long should give up once
    `stop_requested()` is true.

    `FileNotFoundError` and `PermissionError` mark an example as bad, for `on_error`. Anything else
    that you raise reaches the loop as it is, and is not retried.
    """

    @abc.abstractmethod
    def describe(self, path: str) -> FileInfo | None:
        """Says what is at `path`, or gives `None` if there is no such file or folder."""

    @abc.abstractmethod
    def list(self, folder: str) -> Iterable[FolderEntry]:
        """A folder's entries, in any order."""

    @abc.abstractmethod
    def read(self, path: str, offset: int, size: int) -> Bytes:
        """Gives exactly `size` bytes from `offset` on, as any buffer. They lie within the file."""

    def open(self, path: str) -> ByteSource:
        """Describes the file now and after each `read`, so that two versions are never mixed.

        Override it if you can keep a file open, or ask for a certain version, in fewer requests.
        """
        return _DescribedFile(self, path)


def stop_requested() -> bool:
    """Within a call to a storage: whether its result is no longer wanted. Raise anything then."""
    return _core.stop_requested()


class _DescribedFile(ByteSource):
    def __init__(self, storage: Storage, path: str) -> None:
        self._storage = storage
        self._path = path
        info = self._describe()
        self.size, self.version = info.size, info.version

    def _describe(self) -> FileInfo:
        info = self._storage.describe(self._path)
        if info is None:
            raise FileNotFoundError(self._path)
        if checked(FileInfo, info, "describe").kind != "file":
            raise IsADirectoryError(self._path)
        return info

    def read(self, offset: int, size: int) -> Bytes:
        data = self._storage.read(self._path, offset, size)
        if self.version and self._describe().version != self.version:
            raise IoError(
                "it has been written to since the data was opened; open the data again, and "
                "write new data under a new name while this is in use"
            )
        return data


class _Refusal(NamedTuple):
    cause: str
    is_lasting: bool


_LASTING = {
    FileNotFoundError: errno.ENOENT,
    NotADirectoryError: errno.ENOTDIR,
    IsADirectoryError: errno.EISDIR,
    PermissionError: errno.EACCES,
}


def _refusing(function: Callable[..., object]) -> Callable[..., object]:
    """Gives the failures that the library has errors of its own for as results."""

    @functools.wraps(function)
    def call(*arguments: Any) -> object:
        try:
            return function(*arguments)
        except IoError as error:
            return _Refusal(str(error), False)
        except OSError as error:
            for kind, code in _LASTING.items():
                if isinstance(error, kind):
                    # A refusal gives its reason, where the others mostly repeat the path.
                    reason = str(error) if kind is PermissionError else ""
                    return _Refusal(error.strerror or reason or os.strerror(code), True)
            raise

    return call


class _Token:
    """What C++ holds of an open file. The garbage collector could not see the file itself there."""


class NativeStorage(Handle[_core.Storage]):
    """What C++ reads a `Storage` through, for as long as this is kept."""

    def __init__(self, storage: Storage) -> None:
        files: weakref.WeakKeyDictionary[_Token, ByteSource] = weakref.WeakKeyDictionary()

        def open_file(path: str) -> dict[str, object]:
            file = storage.open(path)
            if not isinstance(file, ByteSource):
                raise TypeError(f"open: expected a ByteSource, got {type(file).__name__}")
            token = _Token()
            files[token] = file
            return {"token": token, "size": file.size, "version": file.version}

        def read(token: _Token, offset: int, size: int) -> memoryview:
            view = memoryview(files[token].read(offset, size))
            return view if view.c_contiguous else memoryview(view.tobytes())

        def describe(path: str) -> FileInfo | None:
            info = storage.describe(path)
            return None if info is None else checked(FileInfo, info, "describe")

        def list_folder(folder: str) -> list[FolderEntry]:
            return [checked(FolderEntry, entry, "list") for entry in storage.list(folder)]

        functions = [
            _refusing(open_file),
            _refusing(read),
            _refusing(describe),
            _refusing(list_folder),
        ]
        self._adopt(_core.python_storage(*functions), functions)
