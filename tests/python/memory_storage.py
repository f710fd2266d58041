"""A storage of the user's own, and a way to compare what two data sets deliver."""

import collections
import hashlib

import headrace as hr
from support import CROP


class MemoryStorage(hr.Storage):
    """Serves a copy of a folder under `root`. `before_read` may block or raise."""

    def __init__(self, folder, root="mine://data"):
        files = [path for path in folder.rglob("*") if path.is_file()]
        self.files = {f"{root}/{path.relative_to(folder)}": path.read_bytes() for path in files}
        self.calls = collections.Counter()
        self.before_read = lambda path: None

    def describe(self, path):
        self.calls["describe"] += 1
        if (content := self.files.get(path)) is not None:
            return hr.FileInfo(size=len(content), version=version_of(content))
        return hr.FileInfo(kind="folder") if self.list(path) else None

    def list(self, folder):
        prefix = folder.removesuffix("/") + "/"
        entries = set()
        for path, content in self.files.items():
            name, slash, _ = path.removeprefix(prefix).partition("/")
            if path.startswith(prefix):
                entries.add(hr.FolderEntry(name, bool(slash), "" if slash else version_of(content)))
        return entries

    def read(self, path, offset, size):
        self.calls["read"] += 1
        self.before_read(path)
        return self.files[path][offset : offset + size]


def version_of(content):
    return hashlib.sha256(content).hexdigest()


def crops(data, **options):
    return hr.DataStream(data, hr.ShuffledScheme(4), **options) | CROP


def delivered(data):
    """An epoch's keys and bytes, of a loader, or of crops from a data set."""
    loader = data if isinstance(data, hr.Loader) else hr.Loader(crops(data))
    batches = [(batch.example_keys(), batch["features"].tobytes()) for batch in loader]
    assert batches
    return batches
