"""Loads photographs for training and for validation, with torchvision's recipe for ImageNet.

usage: python load_batches.py dogs-vs-cats/train
"""

import sys

import headrace as hr

train, valid = hr.split(hr.open(sys.argv[1]), valid_fraction=0.2, stratify=True)

augment = hr.recipe("torchvision")
center = hr.recipe("torchvision", evaluation=True)
train_loader = hr.Loader(hr.DataStream(train, hr.ShuffledScheme(128), seed=1) | augment)
valid_loader = hr.Loader(hr.DataStream(valid, hr.SequentialScheme(128)) | center)

for epoch in range(2):
    for name, loader in [("train", train_loader), ("valid", valid_loader)]:
        for batch in loader:  # Each loop is the loader's next epoch.
            images, labels = batch["features"], batch["targets"]
            # Your model's step goes here.
            print(f"epoch {epoch}, {name}: {images.dtype} {images.shape}, {len(labels)} labels")

print(train_loader.profile())
