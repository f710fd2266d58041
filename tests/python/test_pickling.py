import copy
import pickle
import shutil
import sys

import headrace as hr
import numpy as np
import pytest
from support import run


def doubled(values):
    return 2 * values


def three():
    return ({"x": np.float32(number)} for number in range(3))


def again(value):
    pickled = pickle.dumps(value)
    assert b"headrace._" not in pickled
    return pickle.loads(pickled)


def contents(stream):
    return [
        (batch.example_keys(), {name: batch[name].tolist() for name in batch})
        for batch in hr.Loader(stream)
    ]


@pytest.mark.parametrize(
    "make",
    [
        hr.open,
        hr.DogsVsCats,
        lambda pets: hr.ImageFiles(sorted(pets.iterdir()), range(12), as_pillow=True),
        lambda pets: hr.open(pets)[2:9][::2],
        lambda pets: hr.subset(hr.subset(hr.open(pets), 1, 7), [5, 0, 5]),
        lambda pets: hr.split(hr.open(pets), seed=4, stratify=True).valid,
        lambda pets: hr.k_fold(hr.accept_damage(hr.open(pets)), folds=3)[1].train,
        lambda pets: hr.concatenate(hr.ignore_orientation(hr.open(pets)) for _ in range(2)),
        lambda pets: hr.declare(hr.ArrayDataset({"x": np.ones((3, 9, 9))}), "x", "image"),
        lambda pets: hr.CustomDataset([(np.ones((3, 9, 9), np.uint8), 7)] * 2),
    ],
)
def test_a_stream_gives_the_same_batches_after_pickling(pets, make):
    own = hr.Sometimes(0.5, hr.Mapping(doubled))
    stream = hr.DataStream(
        make(pets), hr.ShuffledScheme(4), seed=3, shard=hr.Shard(1, 2, remainder="pad")
    )
    stream = stream | "random_fixed_size_crop(4, 4)" | own
    assert contents(again(stream)) == contents(stream)
    assert str(again(stream.pipeline.for_evaluation())) == "center_crop(4, 4)"


def test_a_generator_pickles_and_a_queue_and_a_lambda_do_not():
    schema = hr.Schema([hr.SourceSpec("x")])
    stream = hr.DataStream(hr.Generator(schema, three), hr.SequentialScheme(3))
    assert contents(again(hr.Merge([stream])))[0][1] == {"x": [0, 1, 2]}
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(hr.DataStream(hr.FifoQueue(schema, capacity=4), hr.SequentialScheme(3)))
    with pytest.raises((AttributeError, pickle.PicklingError), match="lambda"):
        pickle.dumps(hr.Flatten() | hr.Mapping(lambda values: values))


def test_another_process_finds_the_files_from_another_folder(pets, tmp_path, monkeypatch):
    monkeypatch.chdir(pets.parent)
    data = hr.open(pets.name)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").write_bytes(pickle.dumps(data))
    run(sys.executable, "-c", "import pickle; assert len(pickle.load(open('data', 'rb'))) == 12")


def test_files_that_have_changed_in_number_are_refused(pets, tmp_path):
    data = hr.open(shutil.copytree(pets, tmp_path / "pets"))
    pickled = pickle.dumps(data[:3])
    (tmp_path / "pets/cat.0.jpg").unlink()
    with pytest.raises(hr.DataError, match=r"had 12 examples .* now have 11"):
        pickle.loads(pickled)
    assert len(copy.copy(data)) == len(copy.deepcopy(data)) == 12


class Pets(hr.DogsVsCats):
    pass


def test_a_copy_has_the_keys_and_labels_that_the_original_was_made_with(pets, monkeypatch):
    monkeypatch.chdir(pets)
    paths, labels = ["cat.0.jpg", "dog.0.jpg"], [0, 1]
    data = hr.ImageFiles(paths, targets=labels)
    paths.reverse()
    labels.clear()
    monkeypatch.chdir("/")
    copied = again(data)
    assert (copied.key(1), copied[1]["targets"]) == ("dog.0.jpg", 1)

    own = Pets(pets)
    own.note = "kept"
    assert (type(again(own)), again(own).note) == (Pets, "kept")
