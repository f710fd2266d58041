"""PyTorch's loader's stand-in, with pinned memory and copies to a real GPU."""

import headrace as hr
import pytest

torch = pytest.importorskip("torch")

from headrace.torch import DataLoader  # noqa: E402

RECIPE = "random_resized_crop(96, 96) | random_flip | scale_and_shift(1/255, 0)"


def loader_of(photographs, transform=RECIPE, **options):
    return DataLoader(hr.open(photographs), 32, shuffle=True, transform=transform, **options)


def epochs(loader, count=3):
    return [batch for _ in range(count) for batch in loader]


@pytest.mark.parametrize("ending", ["", " | cast(bfloat16)", " | mixup(0.2)"])
def test_pinned_batches_are_pinned_and_equal_plain_ones(photographs, ending):
    pinned = epochs(loader_of(photographs, RECIPE + ending, pin_memory=True))
    plain = epochs(loader_of(photographs, RECIPE + ending))
    assert all(tensor.is_pinned() for batch in pinned for tensor in batch)
    torch.testing.assert_close(pinned, plain, rtol=0, atol=0)


def keep_the_gpu_busy():
    torch.cuda._sleep(20_000_000)


def test_pinned_memory_is_not_used_again_before_its_copy_has_run(photographs):
    loader, copies = loader_of(photographs, pin_memory=True), []
    for _ in range(3):
        for images, _labels in loader:
            keep_the_gpu_busy()
            copies.append(images.to("cuda", non_blocking=True))
    plain = [images for images, _ in epochs(loader_of(photographs))]
    torch.testing.assert_close(copies, plain, rtol=0, atol=0, check_device=False)


@pytest.mark.parametrize("pin_memory", [False, True])
def test_a_batch_on_the_gpu_lasts_until_a_late_step_has_read_it(photographs, pin_memory):
    loader, copies = loader_of(photographs, device="cuda", pin_memory=pin_memory), []
    for _ in range(3):
        for images, labels in loader:
            assert images.is_cuda
            keep_the_gpu_busy()
            copies.append((images.clone(), labels.clone()))
    plain = epochs(loader_of(photographs))
    torch.testing.assert_close(copies, plain, rtol=0, atol=0, check_device=False)


@pytest.mark.parametrize(
    "collate_fn", [None, lambda items: torch.utils.data.default_collate(items)]
)
def test_an_image_folder_is_pinned_and_equals_pytorchs(photographs, tmp_path, collate_fn):
    vision = pytest.importorskip("torchvision")
    for file in photographs.iterdir():
        (tmp_path / file.name[:3]).mkdir(exist_ok=True)
        (tmp_path / file.name[:3] / file.name).hardlink_to(file)
    steps = [vision.transforms.CenterCrop(96), vision.transforms.ToTensor()]
    data = vision.datasets.ImageFolder(tmp_path, vision.transforms.Compose(steps))
    options = {"batch_size": 32, "num_workers": 2, "pin_memory": True, "collate_fn": collate_fn}
    ours = list(DataLoader(data, **options))
    assert all(tensor.is_pinned() for batch in ours for tensor in batch)
    torch.testing.assert_close(ours, list(torch.utils.data.DataLoader(data, **options)))


def test_the_trainer_and_pytorch_share_the_gpu_in_one_process(photographs):
    stream = hr.DataStream(hr.open(photographs), hr.ShuffledScheme(64)) | hr.parse_pipeline(RECIPE)
    trainer, loader = hr.Trainer("mixer", stream.schema, device="cuda"), hr.Loader(stream)
    ones = torch.ones(512, 512, device="cuda")
    sums = []
    first = trainer.train_epoch(loader, on_batch=lambda _: sums.append((ones @ ones).mean()))
    *_, last = (trainer.train_epoch(loader) for _ in range(10))
    assert last.loss < first.loss
    assert {each.item() for each in sums} == {512}
