"""The loading workloads in PyTorch's DataLoader, with torchvision's decoder and v2 transforms."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peer import BATCH_SIZE, DINO_VIEWS, MEAN, STD, WORKERS, Batches, jpegs_in, measure, readers
from torchvision.io import ImageReadMode, decode_image, read_file
from torchvision.transforms import InterpolationMode, v2


@dataclass
class Photographs:
    files: list[str]
    transform: Any

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.transform(decode_image(read_file(self.files[index]), ImageReadMode.RGB)), index


def upscale(image: Any) -> Any:
    height, width = image.shape[-2:]
    factor = max(256 / height, 256 / width)
    if factor <= 1:
        return image
    size = [math.ceil(height * factor), math.ceil(width * factor)]
    return v2.functional.resize(image, size, InterpolationMode.NEAREST)


def scale(batch: Any) -> Any:
    return batch.float().div_(255).flatten(1)


def normalize(batch: Any) -> Any:
    mean, std = (255 * torch.tensor(values).view(3, 1, 1) for values in (MEAN, STD))
    return batch.float().sub_(mean).div_(std)


def mix(batch: Any) -> Any:
    mixes = v2.RandomChoice([v2.MixUp(alpha=0.2, num_classes=2), v2.CutMix(num_classes=2)])
    return mixes(normalize(batch), torch.arange(len(batch)) % 2)[0]


def normalize_each(batches: list[Any]) -> list[Any]:
    return [normalize(batch) for batch in batches]


def views(*pipelines: list[Any]) -> list[Any]:
    composed = [v2.Compose(steps) for steps in pipelines]
    return [lambda image: [view(image) for view in composed]]


def looks(saturation: float, blurs: float) -> list[Any]:
    return [
        v2.RandomHorizontalFlip(),
        v2.RandomApply([v2.ColorJitter(0.4, 0.4, saturation, 0.1)], 0.8),
        v2.RandomGrayscale(0.2),
        v2.RandomApply([v2.GaussianBlur(23)], blurs),
    ]


def dino_view(side: int, share: Any, blurs: float, solarizes: float) -> list[Any]:
    window = v2.RandomResizedCrop(side, share, interpolation=InterpolationMode.BICUBIC)
    return [window, *looks(0.2, blurs), v2.RandomSolarize(128, solarizes)]


def steps_of(workload: str) -> tuple[Any, Any]:
    """The workers send bytes, a quarter of the floats' size, and the consumer converts them."""
    bilinear = InterpolationMode.BILINEAR
    crop = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]
    simclr = [v2.RandomResizedCrop(224), *looks(0.4, 0.5)]
    trivial = v2.TrivialAugmentWide(interpolation=bilinear)
    in_workers, in_consumer = {
        "crop32": ([upscale, v2.RandomCrop(32)], scale),
        "resize64": ([v2.Resize((64, 64))], scale),
        "imagenet": (crop, normalize),
        "jitter": ([*crop, v2.ColorJitter(0.4, 0.4, 0.4)], normalize),
        "rotate": ([*crop, v2.RandomRotation(30, bilinear)], normalize),
        "simclr": (views(simclr, simclr), normalize_each),
        "dino": (views(*(dino_view(*view) for view in DINO_VIEWS)), normalize_each),
        "modern": ([*crop, trivial, v2.RandomErasing(0.1)], mix),
    }[workload]
    torch.set_num_threads(1)
    return v2.Compose(in_workers), in_consumer


def decode(jpeg: bytes) -> Any:
    return decode_image(torch.frombuffer(jpeg, dtype=torch.uint8), ImageReadMode.RGB)


def load(workload: str, folder: Path) -> Batches:
    in_workers, in_consumer = steps_of(workload)
    loader = torch.utils.data.DataLoader(
        Photographs(jpegs_in(folder), in_workers),
        BATCH_SIZE,
        shuffle=True,
        num_workers=readers() or WORKERS,
        persistent_workers=True,
    )
    while True:
        for images, labels in loader:
            yield in_consumer(images), labels


if __name__ == "__main__":
    measure(load, torch.__version__, batches_at_once=readers() or WORKERS)
