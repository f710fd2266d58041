import os
import shutil
import threading

import headrace as hr
import numpy as np
import pytest


def numbers(count, **sources):
    return hr.ArrayDataset({"features": np.arange(count), **sources})


def rows(data):
    return hr.labels(data, "features").tolist()


@pytest.mark.parametrize(
    "index",
    [
        [3, 0, 3, -1],
        [4],
        [],
        range(1, 6, 2),
        np.array([5, 1], np.uint8),
        np.array([-2], np.int8),
        np.arange(300) % 7 == 0,
        [True, False] * 150,
        slice(None, None, -7),
        slice(9, 2, 3),
    ],
)
def test_an_index_picks_what_it_would_in_numpy(index):
    expected = np.arange(300)[index].tolist()
    assert rows(numbers(300)[index]) == expected
    if not isinstance(index, slice):
        assert rows(hr.subset(numbers(300), index)) == expected


@pytest.mark.parametrize(
    ("index", "kind", "message"),
    [
        ([0, 4], IndexError, "no example 4 among the 4"),
        ([-5], IndexError, "no example -5"),
        (np.array([2**64 - 1], np.uint64), IndexError, "no example 18446744073709551615"),
        ([True, False], IndexError, "mask has 2 values for 4"),
        ([0.0], TypeError, "whole numbers"),
        ([[0]], TypeError, r"shape \(1, 1\)"),
        ((0, 1), TypeError, "one axis"),
    ],
)
def test_a_bad_index_is_refused(index, kind, message):
    with pytest.raises(kind, match=message):
        numbers(4)[index]


def test_an_example_is_read_once_on_the_calling_thread_and_in_the_schemas_order():
    calls = []

    class Reader:
        def __len__(self):
            return 5

        def __getitem__(self, index):
            calls.append((index, threading.get_ident(), len(os.listdir("/proc/self/task"))))
            return {"z": np.full(2, index), "a": index}

    data = hr.CustomDataset(Reader())
    threads = calls.pop()[2]
    example = data[[4, 3]][1]
    assert [call[:2] for call in calls] == [(3, threading.get_ident())]
    assert calls[0][2] <= threads
    assert list(example) == ["z", "a"]
    assert (example["z"].tolist(), example["a"], np.isscalar(example["a"])) == ([3, 3], 3, True)


def test_what_a_reader_raises_reaches_the_one_who_indexes():
    data = hr.CustomDataset({0: 1, 2: 3})
    with pytest.raises(KeyError) as caught:
        data[1]
    assert "example 1" in caught.value.__notes__[0]


def test_labels_come_without_the_images(pets, tmp_path):
    folder = shutil.copytree(pets, tmp_path / "pets")
    data = hr.open(folder)
    shutil.rmtree(folder)
    assert hr.labels(data).tolist() == [data.key(row).startswith("dog") for row in range(12)]
    dogs = data[hr.labels(data) == 1]
    assert [dogs.key(row)[:3] for row in range(len(dogs))] == ["dog"] * 6
    with pytest.raises(hr.UsageError, match="holds images"):
        hr.labels(data, "features")


def test_splits_keep_the_shares_of_classes_and_named_groups_whole():
    data = numbers(100, targets=np.arange(100) // 90)
    assert np.bincount(hr.labels(hr.split(data, stratify=True).valid)).tolist() == [18, 2]
    patients = np.array([f"patient {row // 5}" for row in range(100)])
    for train, valid in hr.k_fold(data, folds=2, stratify=True, groups=patients):
        assert not set(patients[rows(train)]) & set(patients[rows(valid)])
        assert np.bincount(hr.labels(valid)).tolist() == [45, 5]
    by_number = hr.split(data, groups=np.arange(100) // 5)
    assert rows(hr.split(data, groups=patients).valid) == rows(by_number.valid)


def test_options_that_cannot_deal_the_examples_are_refused():
    data = numbers(10, targets=np.arange(10) % 2)
    for groups in [[], [1, 2], "targets"]:
        with pytest.raises(hr.UsageError, match="a group for each"):
            hr.split(data, groups=groups)
    with pytest.raises(TypeError, match="True or False"):
        hr.k_fold(data, stratify=hr.labels(data))
