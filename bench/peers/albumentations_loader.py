"""The loading workloads in Albumentations, with simplejpeg, on a process for each core."""

import itertools
import mmap
import multiprocessing
import os
from collections import deque
from pathlib import Path
from typing import Any

# Importing it would otherwise ask PyPI for its latest version.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as al
import cv2
import numpy as np
import peer
import simplejpeg
from peer import BATCH_SIZE, WORKERS, Batches


def crop(side: int = 224, scale: Any = (0.08, 1), resample: int = cv2.INTER_LINEAR) -> list[Any]:
    return [al.RandomResizedCrop((side, side), scale, interpolation=resample), al.HorizontalFlip()]


def trivial_augment() -> Any:
    """It has none, so this draws from its transforms of the same kinds and strengths."""
    factors, neutral = (0.01, 1.99), (1, 1)
    return al.OneOf(
        [
            al.NoOp(p=1),
            al.Affine(shear={"x": (-45, 45), "y": 0}, p=1),
            al.Affine(shear={"x": 0, "y": (-45, 45)}, p=1),
            al.Affine(translate_px={"x": (-32, 32), "y": 0}, p=1),
            al.Affine(translate_px={"x": 0, "y": (-32, 32)}, p=1),
            al.Rotate(135, p=1),
            al.RandomBrightnessContrast(0.99, 0, p=1),
            al.RandomBrightnessContrast(0, 0.99, p=1),
            al.ColorJitter(neutral, neutral, factors, 0, p=1),
            al.Sharpen(p=1),
            al.Posterize((2, 7), p=1),
            al.Solarize((0, 1), p=1),
            al.AutoContrast(p=1),
            al.Equalize(p=1),
        ],
        p=1,
    )


def dino_view(side: int, scale: Any, blurs: float, solarizes: float) -> list[Any]:
    return [
        *crop(side, scale, cv2.INTER_CUBIC),
        al.ColorJitter(0.4, 0.4, 0.2, 0.1, p=0.8),
        al.ToGray(p=0.2),
        al.GaussianBlur(0, (0.1, 2), p=blurs),
        al.Solarize(p=solarizes),
    ]


def views_of(workload: str) -> list[Any]:
    jitter = al.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.8)
    views = {
        "imagenet": [crop()],
        "jitter": [[*crop(), al.ColorJitter(0.4, 0.4, 0.4, 0, p=1)]],
        "rotate": [[*crop(), al.Rotate(30, p=1)]],
        "simclr": [[*crop(), jitter, al.ToGray(p=0.2), al.GaussianBlur(0, (0.1, 2))]] * 2,
        "dino": [dino_view(*view) for view in peer.DINO_VIEWS],
        "modern": [[*crop(), trivial_augment(), al.Erasing(p=0.1)]],
    }[workload]
    return [al.Compose([*steps, al.Normalize(peer.MEAN, peer.STD)]) for steps in views]


def shared_floats(side: int) -> Any:
    memory = mmap.mmap(-1, BATCH_SIZE * side * side * 3 * 4)
    return np.frombuffer(memory, np.float32).reshape(BATCH_SIZE, side, side, 3)


def work(workload: str, files: list[str], slots: list[list[Any]], pipe: Any) -> None:
    """Writes each batch straight into memory that the consumer shares."""
    cv2.setNumThreads(0)
    views, random = views_of(workload), np.random.default_rng()
    for slot in itertools.cycle(slots):
        numbers = pipe.recv()
        for row, number in enumerate(numbers):
            image = simplejpeg.decode_jpeg(Path(files[number]).read_bytes())
            for view, batch in zip(views, slot, strict=True):
                batch[row] = view(image=image)["image"]
        if workload == "modern":
            peer.mix(slot[0], random)
        pipe.send(numbers)


def load(workload: str, folder: Path) -> Batches:
    files = peer.jpegs_in(folder)
    order = peer.shuffled_batches(len(files))
    context = multiprocessing.get_context("fork")
    workers = []
    for _ in range(WORKERS):
        slots = [[shared_floats(side) for side in peer.sides_of(workload)] for _ in range(2)]
        ours, theirs = context.Pipe()
        context.Process(target=work, args=(workload, files, slots, theirs), daemon=True).start()
        for _ in slots:
            ours.send(next(order))
        workers.append((ours, deque(slots)))
    for pipe, filled in itertools.cycle(workers):
        yield filled[0], pipe.recv()
        filled.rotate()
        pipe.send(next(order))


if __name__ == "__main__":
    peer.measure(load, al.__version__, batches_at_once=WORKERS)
