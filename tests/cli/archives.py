"""Writes the tests' archives with Python's own modules, and compares what is exported."""

import io
import tarfile
import zipfile

import numpy as np
from pictures import picture


def image_bytes(number, kind="JPEG"):
    file = io.BytesIO()
    picture(20 + number, 31 - number).save(file, kind)
    return file.getvalue()


def array_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


def write_tar(path, files, form=tarfile.PAX_FORMAT, mode="w"):
    """In place of its bytes, a link has its type and its target."""
    with tarfile.open(path, mode, format=form) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(contents, tuple):
                member.type, member.linkname = contents
                archive.addfile(member)
            else:
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    return path


def assert_same(left, right):
    assert left.keys() == right.keys()
    for name in left:
        np.testing.assert_array_equal(left[name], right[name], name)
