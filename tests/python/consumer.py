"""A user's program, which test_wheel.py runs on the installed wheel, outside the checkout.

usage: python consumer.py FOLDER MODULE...    imports the modules in that order
"""

import importlib
import json
import sys
from pathlib import Path

for name in sys.argv[2:]:
    importlib.import_module(name)

import cv2  # noqa: E402
import headrace as hr  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402

folder = Path(sys.argv[1])
blur = hr.Mapping(lambda image: cv2.blur(image, (3, 3)))
stream = hr.DataStream(hr.open(folder), hr.ShuffledScheme(4)) | hr.ChannelsLast() | blur
seen = []
for batch in hr.Loader(stream):
    for key, image in zip(batch.example_keys(), batch["features"], strict=True):
        expected = cv2.blur(cv2.imread(str(folder / key)), (3, 3))[:, :, ::-1]
        assert np.array_equal(image, expected), key
        seen.append(key)

model = torch.nn.Linear(3 * 8 * 8, 2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
pipeline = "center_crop(8,8) | scale_and_shift(1/255,0) | flatten"
loader = hr.Loader(hr.DataStream(hr.open(folder), hr.SequentialScheme()) | pipeline)
losses = []
for _ in range(3):
    for batch in loader:
        x, y = torch.from_dlpack(batch["features"]), torch.from_dlpack(batch["targets"])
        assert x.data_ptr() == batch["features"].ctypes.data
        losses.append(torch.nn.functional.cross_entropy(model(x), y))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()

print(json.dumps({"package": hr.__file__, "seen": seen, "losses": [float(x) for x in losses]}))
