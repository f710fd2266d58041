"""A user's program that imports Headrace and other packages in the order given, and uses them all.

usage: python neighbours.py DATA MODULE...
"""

import importlib
import sys
from pathlib import Path

for name in sys.argv[2:]:
    importlib.import_module(name)

import headrace as hr  # noqa: E402
import numpy as np  # noqa: E402
from every_library import read_everything  # noqa: E402

DATA = Path(sys.argv[1])
PETS = DATA / "pets"


def stream(path=PETS):
    return hr.DataStream(hr.open(path), hr.SequentialScheme())


def examples(each, source="features"):
    (batch,) = hr.Loader(each)
    return zip(batch.example_keys(), batch[source], strict=True)


def small_batch():
    (batch,) = hr.Loader(stream() | "center_crop(8,8) | scale_and_shift(1/255,0) | flatten")
    return batch["features"], batch["targets"]


def use_cv2(cv2):
    # OpenCV runs on Headrace's workers here, after Headrace's own copy of it.
    blur = hr.Mapping(lambda image: cv2.blur(image, (3, 3)))
    for key, image in examples(stream() | "median_blur(3)" | hr.ChannelsLast() | blur):
        expected = cv2.blur(cv2.medianBlur(cv2.imread(str(PETS / key)), 3), (3, 3))
        assert np.array_equal(image, expected[:, :, ::-1]), key


def use_torch(torch):
    features, targets = small_batch()
    x, y = torch.from_dlpack(features), torch.from_dlpack(targets)
    assert x.data_ptr() == features.ctypes.data
    model = torch.nn.Linear(x.shape[1], 2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    losses = []
    for _ in range(3):
        loss = torch.nn.functional.cross_entropy(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[0] > losses[1] > losses[2]


def use_tensorflow(tf):
    for key, image in examples(stream() | hr.ChannelsLast()):
        theirs = tf.io.decode_jpeg((PETS / key).read_bytes(), dct_method="INTEGER_ACCURATE")
        assert np.array_equal(image, theirs), key
    x, y = small_batch()
    weights = tf.Variable(tf.zeros([x.shape[1], 2]))
    losses = []
    for _ in range(3):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, x @ weights))
        weights.assign_sub(0.01 * tape.gradient(loss, weights))
        losses.append(float(loss))
    assert losses[0] > losses[1] > losses[2]


def use_h5py(h5py):
    with h5py.File(DATA / "pets.hdf5") as file:
        ours = examples(stream(DATA / "pets.hdf5"), "image_features")
        for (key, image), theirs in zip(ours, file["image_features"], strict=True):
            assert np.array_equal(image.ravel(), theirs), key


def use_pyarrow(pyarrow):
    features, targets = small_batch()
    table = pyarrow.table({"red": features[:, 0], "kind": targets})
    importlib.import_module("pyarrow.parquet").write_table(table, "pets.parquet")
    assert len(hr.open("pets.parquet")) == len(targets)


def use_headrace(_):
    print(read_everything(DATA))


for name in sys.argv[2:]:
    globals()[f"use_{name}"](sys.modules[name])
print(hr.__file__)
