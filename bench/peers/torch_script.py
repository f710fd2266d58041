"""The loop of an ordinary PyTorch script, without its model, over one loader or the other.

usage: torch_script.py pytorch|headrace SCRIPT FOLDER EPOCHS
"""

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torchvision import transforms
from torchvision.datasets import ImageFolder

library, script, folder, epochs = sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])
if library == "headrace":
    from headrace.torch import DataLoader
else:
    from torch.utils.data import DataLoader  # type: ignore[no-redef]

OPTIONS: dict[str, Any] = {
    "batch_size": 128,
    "shuffle": True,
    "num_workers": len(os.sched_getaffinity(0)),
}
TRANSFORM = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def image_folder() -> Any:
    return DataLoader(ImageFolder(folder, TRANSFORM), **OPTIONS)


def collate_fn() -> Any:
    def collate(examples: list[Any]) -> Any:
        return torch.utils.data.default_collate(examples)

    return DataLoader(ImageFolder(folder, TRANSFORM), collate_fn=collate, **OPTIONS)


def uncompiled() -> Any:
    transform = transforms.Compose([TRANSFORM, lambda image: image])
    return DataLoader(ImageFolder(folder, transform), **OPTIONS)


def tensors() -> Any:
    """With so little work in a batch, any that the loader adds shows most."""
    data = torch.utils.data.TensorDataset(torch.rand(200_000, 16), torch.zeros(200_000))
    return DataLoader(data, batch_size=32, shuffle=True)


def hugging_face() -> Any:
    # Not by `import`, which a type checker takes for the project's folder of that name.
    datasets = importlib.import_module("datasets")

    saved = folder.with_name(f"{folder.name}-arrow")
    if not saved.exists():
        files = ImageFolder(folder)
        kinds = {"image": datasets.Image(), "label": datasets.ClassLabel(names=files.classes)}
        columns = {"image": [path for path, _ in files.samples], "label": files.targets}
        datasets.Dataset.from_dict(columns, datasets.Features(kinds)).save_to_disk(saved)
    data = datasets.load_from_disk(saved)
    if library == "headrace":
        import headrace

        return DataLoader(headrace.open(data), transform=TRANSFORM, **OPTIONS)

    def prepare(batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
        return batch | {"image": [TRANSFORM(image.convert("RGB")) for image in batch["image"]]}

    return DataLoader(data.with_transform(prepare), **OPTIONS)


loader = globals()[script]()
ends = [time.perf_counter()]
for _ in range(epochs):
    batches = sum(1 for _ in loader)
    assert batches == len(loader)
    ends.append(time.perf_counter())
examples = len(loader.dataset)
rate = examples * epochs / (ends[-1] - ends[0])
remark = f"first epoch {examples / (ends[1] - ends[0]):,.0f}"
print(json.dumps({"examples_per_second": rate, "remark": remark}))
