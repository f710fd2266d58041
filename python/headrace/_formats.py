"""A class for each format of data that has options of its own."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headrace import _core
from headrace._arrays import RaggedArray, as_array, own_sources
from headrace._datasets import Dataset, TableOptions, Task, open_options, table_with
from headrace._handle import Names, PathLike
from headrace._location import DiskCacheLike, StorageLike, access_options


class ImageFolder(Dataset):
    """Images in a folder for each class, in Kaggle's flat `cat.0.jpg` layout, or unlabelled.

    >>> hr.ImageFolder("PetImages", classes=["Dog", "Cat"]).schema.classes
    ('Dog', 'Cat')

    The options are those of `open`. An example's key is its path within the split.

    **Classes** are the first folder on each path, or else CLASS in names of the form
    CLASS.NUMBER.EXTENSION. They are numbered in byte order, so Yak comes before ant. A folder
    without images is no class, and it is an error if only some images have a class. A folder that
    holds all the images is passed through and gives no label, unless its name is in `classes`.

    **The order** is that of the names' bytes, with a folder's own files before its folders. Only
    Kaggle's flat names get a fixed shuffle.

    **Splits** are folders called train or training; valid, val or validation; and test, testing,
    test1 or t10k. The names count in any letter case, and with "set", "data" or "images" after
    them. Folders are splits if two or more have such names, if one has and is alone, or if their
    names differ only in such a word, as seg_train and seg_test do. Beside other names, train is a
    split if it has classes of its own, and otherwise a class, as it is beside bus. Any other folder
    opens as a split by its exact name, and folders that are all named in `classes` are classes.
    Every split gets the training split's classes; to number one by itself, open its own folder.

    **Folders that may be no classes** are a `DataError`, until you give `task="classes"` or
    `task="none"`. These are the signs:

    - a folder that is named only for pictures, as ill/images is beside ill/masks;
    - files that pair up, as photos/a.jpg and truth/a.png or 7.png and 7_mask.png do;
    - splits' names that do not match or lie within a class, as in train and test_v2, or cat/train
      and cat/test;
    - numbered parts, such as 00000 and 00001, or part_1 and part_2;
    - folders of first letters, as in a/abbey and b/beach;
    - a metadata file that is not read as Hugging Face's list, such as metadata.parquet.

    **Files are listed** by these rules, with extensions in any letter case:

    - jpg, jpeg, jpe, jfif, mpo, png, bmp, gif, webp, tif, tiff, heic, heif, avif, pbm, pgm, ppm and
      pnm are listed, even if the file is empty or no image. So are jp2, jxl and psd, so that they
      fail instead of going missing.
    - Notes and labels are not: txt, md, csv, tsv, json, xml, yaml, yml, npy, npz, mat and cls.
    - Copies, previews and cameras' raw files are not: a final ~, bak, orig, old, tmp, part,
      crdownload, thm, ovr, dng, cr2, nef and arw.
    - A file with any other extension, or none, is listed if it begins as a supported image does.
    - Names that start with a dot are left out, and so are `__MACOSX`, `$RECYCLE.BIN`, `System
      Volume Information`, `lost+found` and `@eaDir`.
    - A link counts as what it leads to, unless that is a folder on the way to the link, or above
      one. Folders may nest 100 deep, and links may lead to one folder in up to 1,000 ways.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        task: Task = "automatic",
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([folder], storage, disk_cache)
        options = open_options(access, split, classes, TableOptions(task=task))
        self._adopt(_core.image_folder(folder, options), [access])


class DogsVsCats(Dataset):
    """Kaggle's Dogs vs Cats, from the unpacked folder or its `train` folder.

    >>> hr.DogsVsCats("dogs-vs-cats").schema.classes
    ('cat', 'dog')

    The split "train" is in the fixed shuffled order that `open` gives, so a slice holds both
    classes. That order depends on the number of files, and is not Fuel's. The split "test" has no
    labels and is in numerical order.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([folder], storage, disk_cache)
        self._adopt(_core.dogs_vs_cats(folder, open_options(access, split, classes)), [access])


class ImageList(Dataset):
    r"""A CSV, TSV or JSON Lines file that lists images, and perhaps their labels and splits.

    >>> from pathlib import Path
    >>> _ = Path("pets.csv").write_text("path,label\ncat.0.jpg,cat\ndog.1.jpg,dog\n")
    >>> hr.ImageList("pets.csv", root="dogs-vs-cats/train").key(1)
    'dog.1.jpg'

    `path_column` and `label_column`, for which `target` does too, take the header's names, or "c0",
    "c1" and so on. The other options are those of `open`.

    **The columns** are otherwise found as follows.

    - The paths are the cells that end in an image's extension. Of several such columns, they are in
      the one called path, file, filename, image or the like, or else the first that holds no masks.
    - The labels are in the column called label, class, target, category or the like, or else the
      only one left that is no id or index and does not just count the rows. Several such columns
      are an error. With none, or an empty one, there are no `targets`.
    - The splits are in the column called split; or set, subset or dataset, if that starts with a
      split's name. A name other than the usual ones needs two rows or more.

    **Paths** start from `root`, or the list's folder, or else the folder in it that has the images,
    such as train for train.csv. A path loses its first slash if it is found only there, and a
    backslash counts as a slash. A missing image is an `IoError` when its batch is due. A column may
    also name the images without their extensions, as Kaggle's do. They are then looked for in
    `root`, or up to two folders down, and a column of small numbers counts only if it is called id,
    image or the like, or has no name.

    **Labels** that are whole numbers from 0 to 65,535 are class numbers, and numbers of which some
    have a fraction are float32 quantities. Names, -1 and 1, and numbers that are all larger are
    classes in byte order. Thousands may be set off by commas, points, spaces or apostrophes, and an
    accented letter is the same however Unicode stores it. These need a `task` or `classes`:

    - other whole numbers, such as one -1 among class numbers;
    - two codes of one value, such as 7 and 007;
    - free text or ids, where most labels differ, and there are over 20 or most have four words;
    - what may be several tags, such as "rust scab" beside "rust" and "scab";
    - an image in several rows that differ. Any task but "tags" makes each row an example.

    These labels are errors, and all but the last can be kept by listing them in `classes`:

    - an empty one, `?`, `NA`, `NaN`, `NULL` or a spreadsheet's error;
    - names that differ only in letter case or a final full stop;
    - among numbers, a word that comes once, or any word beside fractions;
    - 1,234, or 1.234 in a file with semicolons, unless another label shows the decimal mark;
    - one with a tab, a line break or another control character.

    **The file** may be gzipped, and be saved in any way that a `TableDataset` may. Spaces may also
    separate its cells, as in Caffe's lists. A ragged row, an unclosed quote or a bad label is a
    `DataError` that gives the line. A row may have up to 16 MiB, and a list 100,000,000 images.
    `open` takes a file for a list if an image comes within 100 rows, and within 10 of several
    cells. Otherwise, or with `text_columns` or `format="table"`, it gives a table.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        path_column: str = "",
        label_column: str = "",
        root: PathLike = "",
        table: TableOptions | None = None,
        encoding: str = "",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
        **table_options: Any,
    ) -> None:
        access = access_options([file, root], storage, disk_cache)
        table = table_with(table, table_options)
        listing = {"path_column": path_column, "label_column": label_column, "root": root}
        options = open_options(
            access, split, classes, table, encoding=encoding, first_label=first_label
        )
        self._adopt(_core.image_list(file, options, listing), [access])


class ImageFiles(Dataset):
    """The image files at `paths`, which are their keys. `targets` has a number for each, or is
    empty.

    >>> paths = ["cat.0.jpg", "dog.1.jpg"]
    >>> data = hr.ImageFiles(paths, [0, 1], classes=["cat", "dog"], root="dogs-vs-cats/train")
    >>> data[1]["features"].shape[0]
    3

    Relative paths start from `root`, and both may be URLs. Training needs `classes`, which the
    targets count. With `as_pillow`, each image has the pixels of `Image.open(path).convert("RGB")`,
    which applies no orientation and accepts damage. Where that cannot be promised, as for 16 bits,
    the example is a bad one.
    """

    def __init__(
        self,
        paths: Iterable[PathLike],
        targets: ArrayLike = (),
        *,
        classes: Sequence[str] = (),
        root: PathLike = ".",
        as_pillow: bool = False,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        if isinstance(paths, str | os.PathLike):
            raise TypeError("paths: expected one for each image; use ImageFolder for a folder")
        listed = [os.fsdecode(path) for path in paths]
        access = access_options([root, *listed[:1]], storage, disk_cache)
        options = open_options(access, classes=classes)
        labels = np.asarray(targets).tolist()
        reading = {"root": root, "as_pillow": as_pillow}
        self._adopt(_core.image_files(listed, labels, options, reading), [access])


class WebDataset(Dataset):
    """Tar shards in the WebDataset convention, read in place and in any order.

    >>> hr.WebDataset("shards/train-{0..1}.tar").schema.names[0]
    'features'

    `shards` is a list of paths, or one pattern with ranges such as {000..127} and lists such as
    {train,extra}. A pattern stands for up to 100,000 shards, all of which must exist. The other
    options are those of `open`.

    Members whose paths agree up to the first dot of the name are one sample, and the rest of each
    name is a field. Every sample must have the same sources, up to 64.

    - A plain jpg, png or other image is `features`; of several, the JPEG. Without one, it is the
      sample's only image, or else its only array.
    - cls, or the field that `target` names, gives `targets`. It is read as a label in an
      `ImageList` is, or as the array or image that it is. Labels within JSON are not read.
    - Any other image, such as seg.png, is a source of that name.
    - An array, such as depth.npy, is a source of that name, read as an `NpyDataset`'s rows are. Its
      shape may vary, but not its type or rank.
    - Other fields, such as txt or json, are passed over. Those in `extra_fields` give their bytes.

    Opening reads every header and label, of many shards at once, unless `index_shards` has saved
    them. Up to 256 local shards stay open, or a quarter of `ulimit -n` if that is less. With more,
    each read opens its own.

    `open` takes tar files for shards if they have cls fields, or only arrays, or if an image's path
    recurs in several of them. It also does if most images have the same companions: an array, a
    second image, or any file where all lie in one folder. Otherwise they are an archive of images.
    The formats "web_dataset" and "tar" say which.
    """

    def __init__(
        self,
        shards: Iterable[PathLike],
        *,
        split: str = "",
        classes: Sequence[str] = (),
        extra_fields: Names = (),
        target: str = "",
        task: Task = "automatic",
        encoding: str = "",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        paths: list[PathLike] = [shards] if isinstance(shards, str | os.PathLike) else [*shards]
        access = access_options(paths, storage, disk_cache)
        table = TableOptions(target=target, task=task)
        options = open_options(
            access, split, classes, table, encoding=encoding, first_label=first_label
        )
        self._adopt(_core.web_dataset(paths, options, extra_fields), [access])


class NpyDataset(Dataset):
    """NumPy's `.npy` files with a row for each example, read as they are needed.

    >>> np.save("x.npy", np.zeros((4, 28, 28), np.uint8))
    >>> np.save("y.npy", np.array([0, 1, 1, 0]))
    >>> print(hr.NpyDataset("x.npy", "y.npy").schema)
    features: uint8 (1, 28, 28), targets: int64 ()

    **Values** keep their types, in either byte order and in C or Fortran order, but float16 becomes
    float32 and bool uint8. Objects, strings, records, complex numbers and dates are a `DataError`,
    and nothing is ever unpickled. Rows of uint8 that end in 1, 3 or 4 channels get their channels
    first, unless their first axis is 1 or 3. Uint8 `features` of (height, width) get a channel
    axis. One integer a row in `targets` becomes int64; from 0 to 65,535, those give the classes "0"
    up to the highest, which `classes` may name.

    **`open` goes by the arrays' names**, in any letter case, and with a split's name before or
    after them, as in x_train, trainY and test_labels. `features` is called features, x, images,
    image, imgs, img, inputs, input or data, and `targets` is called targets, y, labels, label or
    target. `target` names another; leave its split out, so that "age" finds both age_train and
    age_test.

    - A `.npy` file opens with the labels beside it, if their name differs only in that word.
    - A folder of them, or a `.npz` file that has both or has splits, gives the split's two arrays.
    - Any other `.npz` file gives each of up to 64 arrays as a source of its name. A sole array, or
      the one beside the targets, is `features`, and arr_0 and arr_1 are `features` and `targets`.

    **A file may be larger than memory**, with rows of up to 1 GiB. Labels, compressed arrays,
    arrays in Fortran order, and arrays of up to 256 MiB with rows of up to 16 bytes are loaded on
    opening, outside the loader's budget. One that would not fit in memory is a `DataError`, and so
    is a file that is shorter or longer than its header says. An array in a `.npz` file has its
    CRC-32 checked on opening, unless it is uncompressed and over 1 GiB.
    """

    def __init__(
        self,
        features: PathLike,
        targets: PathLike | None = None,
        *,
        classes: Sequence[str] = (),
        task: Task = "automatic",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([features, targets], storage, disk_cache)
        options = open_options(
            access, "", classes, TableOptions(task=task), first_label=first_label
        )
        self._adopt(_core.npy_dataset(features, targets or "", options), [access])


class IdxDataset(Dataset):
    """MNIST's file format, gzipped or not, read into memory outside the loader's budget.

    >>> from pathlib import Path
    >>> _ = Path("digits.idx").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 2, 7, 9]))
    >>> len(hr.IdxDataset("digits.idx"))
    2

    A file holds uint8, int8, int16, int32, float32 or float64. Features of (rows, height, width)
    get a channel axis. Labels from 0 to 65,535 give the classes "0" up to the highest, which
    `classes` may name, and other targets stay numbers. A file that is empty, cut off, damaged or
    longer than its header says is a `DataError`, and so are labels of another count.

    `open` finds a split's pair in a folder by names such as train-images-idx3-ubyte.gz and
    train-labels-idx1-ubyte.gz, where t10k is "test". Given a file with "images" in its name, it
    finds the labels beside it.
    """

    def __init__(
        self,
        features: PathLike,
        targets: PathLike | None = None,
        *,
        classes: Sequence[str] = (),
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([features, targets], storage, disk_cache)
        options = open_options(access, classes=classes, first_label=first_label)
        self._adopt(_core.idx_dataset(features, targets or "", options), [access])


class H5PYDataset(Dataset):
    """One of Fuel's HDF5 files, read as it is needed, without any conversion.

    >>> hr.H5PYDataset("dogs_vs_cats.hdf5", classes=["cat", "dog"])  # doctest: +SKIP

    **Splits** may be joined, as in "train+valid". As in Fuel, the examples are in ascending row
    order and each comes once, and a split has only the sources that are available in all of its
    parts. An example's key is its row number in the file's first source.

    **Sources** keep their names. `sources` picks and orders them; by default they are all that hold
    numbers, sorted by name.

    - Numbers keep their types and shapes, but booleans become int8, 16-bit floats float32 and
      extended floats float64.
    - A source of variable length is ragged. With a shapes scale, its last two axes vary, and one
      before them only if the split's examples differ on it. Without one, it has vectors.
    - Vectors of uint8 are decoded as images if the source is called encoded_images, or its first
      example is a JPEG file.
    - `targets` with one integer an example become int64, in the stored shape. The classes are "0"
      up to the highest label in any split, unless `classes` names them. A split with a negative
      label, or a file with one of 65,536 or more, has no classes.
    - Text is passed over. Text of fixed length can be asked for, and is uint8 with its width as the
      last axis.
    - Records, complex numbers and references are an error, unless the source is left out.

    **libhdf5** is loaded only for such a file, and without it opening is an `IoError`. It runs in a
    child process, so a damaged file cannot crash or hang yours. That needs /proc, and
    `vm.memfd_noexec` below 2. A crash or an endless loop is a `DataError` on opening, and later an
    `IoError`, which `on_error` does not pass over. A read that fails with EIO, ESTALE or EAGAIN is
    tried again before it becomes an `IoError`.

    **Reads overlap** for arrays that are contiguous, of variable length, or in chunks of whole rows
    with at most gzip and shuffle, since Headrace reads those itself. libhdf5 reads the following
    one example at a time, and keeps up to 16 MiB of chunks for each source, outside the loader's
    budget, so pack such a file if it is too slow:

    - chunks that divide a row, which h5py chooses when it is given only `compression="gzip"`;
    - compressed chunks of several rows and over 256 KiB, and arrays of over 8,192 chunks;
    - other filters, such as checksums and szip, and numbers that need converting;
    - compact, virtual, external and linked arrays, and files with a user block.

    **Limits.** The file must be on a file system, and not at a URL. No lock is taken, but a file
    that is open for writing on this machine is an error. One example of one source may take up to 1
    GiB. h5py's lzf filter is not read, and libhdf5 1.10 cannot read what HDF5 2 writes with
    `libver="latest"`. A damaged row is an error when it is read, but HDF5 has no checksums on
    uncompressed data unless the writer gave `fletcher32=True`.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        sources: Names = (),
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([file], storage, disk_cache)
        options = open_options(access, split, classes, first_label=first_label)
        self._adopt(_core.h5py_dataset(file, options, sources), [access])


class ArrayDataset(Dataset):
    """Arrays in memory by source name, with a row for each example.

    >>> points = np.zeros((3, 2), np.float32)
    >>> data = hr.ArrayDataset({"features": points, "targets": [0, 1, 1]}, classes=["off", "on"])
    >>> print(data.schema)
    features: float32 (2), targets: int64 ()

    Row-major arrays are shared, not copied, so leave them unchanged while the data set lives. A
    source whose rows differ in shape is a `RaggedArray`. With `classes`, which training a
    classifier needs, `targets` are whole numbers that count them, and become int64.
    """

    def __init__(
        self, sources: Mapping[str, ArrayLike | RaggedArray], *, classes: Sequence[str] = ()
    ) -> None:
        arrays = own_sources(sources)
        targets = arrays.get("targets")
        if len(classes) > 0 and isinstance(targets, np.ndarray):
            arrays["targets"] = as_array(targets, np.dtype(np.int64))
        self._adopt(_core.array_dataset(arrays, classes))
