"""Which of torchvision's data sets run natively, and that they then give torchvision's values."""

import pickle
import shutil
import struct
from pathlib import Path

import headrace as hr
import numpy as np
import pytest
import timm.data
import torch
from headrace.torch import DataLoader
from pair import AUGMENTED, PLAIN, compare, is_native, labels, numbered
from PIL import Image, ImageFile, UnidentifiedImageError
from torch.utils.data import ConcatDataset, Subset, random_split
from torchvision import datasets
from torchvision import transforms as v1
from torchvision.transforms import v2


def batches_of_five():
    return {"batch_size": 5, "shuffle": True}


@pytest.mark.parametrize(
    "transform",
    [
        PLAIN,
        v2.Compose([v2.Resize((8, 9)), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]),
        v1.Compose([v1.Grayscale(), v1.CenterCrop(30), v1.PILToTensor()]),
        timm.data.create_transform(16),
    ],
)
def test_an_image_folder_is_native_and_unturned(folder, transform):
    assert is_native(compare(datasets.ImageFolder(folder, transform), batches_of_five))


def test_the_engine_does_the_work(folder, monkeypatch):
    loader = DataLoader(datasets.ImageFolder(folder, PLAIN), 5)
    monkeypatch.setattr(Image, "open", None)
    assert len(list(loader)) + len(list(loader)) == 10
    assert [epoch.examples for epoch in loader.profile().epochs] == [23, 23]


def test_the_manuals_explanations_are_what_its_samples_print(folder, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs/pytorch.md").read_text()
    (tmp_path / "PetImages").symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in page.split("```python\n")[1:3]:
        exec(block.partition("```")[0], names)
        assert f"```text\n{capsys.readouterr().out}```" in block


def test_mnist_is_native(tmp_path):
    raw = tmp_path / "FashionMNIST/raw"
    raw.mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(0, 256, (12, 28, 28), np.uint8)
    for split in ["train", "t10k"]:
        header = struct.pack(">4I", 0x803, 12, 28, 28)
        (raw / f"{split}-images-idx3-ubyte").write_bytes(header + pixels.tobytes())
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2I12B", 0x801, 12, *range(12))
        )
    transform = v1.Compose([v1.Pad(2), v1.ToTensor(), v1.Normalize((0.13,), (0.31,))])
    data = datasets.FashionMNIST(tmp_path, transform=transform)
    assert is_native(compare(data, batches_of_five))
    data.data, data.targets = data.data[data.targets > 4], data.targets[data.targets > 4]
    assert is_native(compare(data, batches_of_five))


def test_cifar_is_native_and_sees_labels_that_change(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.cifar, "check_integrity", lambda *_: True)
    (tmp_path / "cifar-10-batches-py").mkdir()
    pixels = np.random.default_rng(0).integers(0, 256, (7, 3072), np.uint8)
    files = {
        "test_batch": {"data": pixels, "labels": [*range(7)]},
        "batches.meta": {"label_names": []},
    }
    for name, contents in files.items():
        (tmp_path / "cifar-10-batches-py" / name).write_bytes(pickle.dumps(contents))
    data = datasets.CIFAR10(tmp_path, train=False, transform=PLAIN)
    assert is_native(compare(data, batches_of_five))
    loader = DataLoader(data, 7)
    assert labels(loader) == [[0, 1, 2, 3, 4, 5, 6]]
    data.targets[2] = -1
    assert labels(loader) == [[0, 1, -1, 3, 4, 5, 6]]


def test_wrappers_are_seen_through(folder):
    first, second = random_split(numbered(folder), [15, 8])
    data = ConcatDataset([Subset(first, [3, -1, 3]), second, datasets.ImageFolder(folder, PLAIN)])
    assert is_native(compare(Subset(data, torch.arange(0, 34, 2)), batches_of_five))


def test_headraces_data_set_inside_wrappers_is_native(folder):
    part, _ = random_split(hr.open(folder), [6, 17])
    loader = DataLoader(ConcatDataset([part, part]), 12, transform=PLAIN)
    ((x, y),) = loader
    assert x.shape == (12, 3, 16, 16)
    assert y.tolist() == [part[index]["targets"] for index in range(6)] * 2
    assert is_native(loader.explain())


def test_what_a_script_changes_between_epochs_takes_effect(folder):
    data = numbered(folder)
    part = Subset(data, [0, 1, 2])
    loader = DataLoader(part, 3)
    assert labels(loader) == [[0, 1, 2]]
    data.transform = v1.Compose([v1.Resize((4, 4)), v1.ToTensor()])
    data.samples[1] = (data.samples[1][0], 99)
    part.indices[0] = 5
    ((x, y),) = loader
    assert (x.shape, y.tolist()) == ((3, 3, 4, 4), [5, 99, 2])
    data.transform = lambda image: torch.zeros(1)
    assert next(iter(loader))[0].shape == (3, 1)
    assert not is_native(loader.explain())


class Doubled(datasets.ImageFolder):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return 2 * image, label


def with_float_labels(folder):
    data = numbered(folder, AUGMENTED)
    data.samples = [(path, label / 2) for path, label in data.samples]
    return data


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda root: Doubled(root, AUGMENTED), "Doubled"),
        (lambda root: numbered(root, v1.Compose([AUGMENTED, v1.Lambda(torch.neg)])), "Lambda"),
        (lambda root: numbered(root, AUGMENTED, loader=Image.open), "`loader`"),
        (lambda root: ConcatDataset([numbered(root), numbered(root, AUGMENTED)]), "different"),
        (with_float_labels, "labels"),
    ],
)
def test_what_is_not_recognised_runs_as_in_pytorch_with_its_draws(folder, make, cause):
    explanation = compare(make(folder), batches_of_five)
    assert explanation.startswith("Native: nothing")
    assert cause in explanation.partition("Stopped by:")[2].partition("Change:")[0]


def test_images_of_different_sizes_are_stacked_only_if_pytorch_can(folder):
    data = datasets.ImageFolder(folder, v1.ToTensor())
    assert is_native(compare(data))
    with pytest.raises(RuntimeError, match="stack expects each tensor to be equal size"):
        list(DataLoader(data, 2))


@pytest.fixture
def own_folder(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "own")


def test_files_that_pillow_reads_in_its_own_way_get_its_pixels(own_folder, monkeypatch):
    random = np.random.default_rng(0)
    colors = Image.fromarray(random.integers(0, 256, (30, 40, 4), np.uint8))
    turned = Image.Exif()
    turned[0x0112] = 6
    odd = own_folder / "class1"
    Image.fromarray(random.integers(0, 60000, (30, 40), np.uint16)).save(odd / "deep.png")
    colors.save(odd / "turned.png", exif=turned)
    colors.convert("RGB").save(odd / "turned.tiff", exif=turned)
    colors.convert("CMYK").save(odd / "ink.jpg")
    colors.convert("P").save(odd / "palette.jpg", format="PNG")
    (odd / "cut.jpg").write_bytes((odd / "01.jpg").read_bytes()[:-200])
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert is_native(compare(numbered(own_folder), batches_of_five))
    assert is_native(compare(numbered(own_folder), lambda: {"batch_size": 1}, epochs=1))


def test_a_folder_of_such_files_is_left_to_pytorchs_workers(tmp_path):
    (tmp_path / "scans").mkdir()
    Image.fromarray(np.full((30, 40), 40000, np.uint16)).save(tmp_path / "scans/deep.png")
    assert "16 bits" in compare(datasets.ImageFolder(tmp_path, PLAIN))


def test_a_bad_file_raises_pytorchs_error_unless_it_is_to_be_left_out(own_folder):
    (own_folder / "class0/03.jpg").write_text("no picture")
    data = numbered(own_folder)
    loop = iter(DataLoader(data, 2))
    with pytest.raises(UnidentifiedImageError, match=r"03\.jpg"):
        next(loop)
    assert next(loop)[1].tolist() == [2, 3]
    assert labels(DataLoader(data, 3, on_error="skip"))[0] == [0, 2]
    replaced = labels(DataLoader(data, 3, on_error="substitute"))[0]
    assert replaced[::2] == [0, 2]
    assert replaced[1] != 1


def test_draws_follow_the_seed_and_differ_between_epochs_and_repeats(folder):
    def run(seed, **options):
        torch.manual_seed(seed)
        loader = DataLoader(numbered(folder, AUGMENTED), batch_sampler=[[0, 0], [0, 0]], **options)
        return torch.cat([x for _ in range(2) for x, _ in loader])

    listed = {"collate_fn": lambda examples: torch.utils.data.default_collate(examples)}
    for options in [{}, {"num_workers": 2, "persistent_workers": True}, listed]:
        assert torch.equal(run(1, **options), run(1, **options))
        assert len(torch.cat([run(1, **options), run(2, **options)]).unique(dim=0)) == 16


def with_process(examples):
    worker = torch.utils.data.get_worker_info()
    return examples, worker and (worker.id, len(worker.dataset.classes))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_collate_fn_and_a_target_transform_run_where_pytorch_runs_them(folder, workers):
    transform = v2.Compose([v2.Resize(12), v2.ToImage()])
    data = datasets.ImageFolder(folder, transform, target_transform=str)
    options = {"batch_size": 6, "num_workers": workers, "collate_fn": with_process}
    explanation = compare(data, lambda: options)
    assert is_native(explanation)
    assert "PyTorch: `target_transform` and `collate_fn`" in explanation


def test_spawned_workers_get_the_native_data_set(folder):
    data = datasets.ImageFolder(folder, PLAIN, target_transform=float)
    loader = DataLoader(data, 23, num_workers=1, multiprocessing_context="spawn")
    assert labels(loader) == [data.targets]
    assert is_native(loader.explain())


def shrink(_):
    torch.utils.data.get_worker_info().dataset.transform = v1.Compose([PLAIN, v1.CenterCrop(2)])


def seed_worker(number):
    np.random.seed(torch.initial_seed() % 2**32 + number)


@pytest.mark.parametrize("function", [shrink, lambda number: shrink(number), seed_worker])
def test_a_worker_init_fn_is_obeyed_unless_it_only_seeds(folder, function):
    options = {"batch_size": 23, "num_workers": 1, "worker_init_fn": function}
    explanation = compare(numbered(folder), lambda: options, epochs=1)
    assert is_native(explanation) == (function is seed_worker)
