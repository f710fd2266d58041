"""Runs Headrace's loader beside PyTorch's."""

import torch
from headrace.torch import DataLoader
from torchvision import datasets
from torchvision import transforms as v1

PLAIN = v1.Compose([v1.Resize(20), v1.CenterCrop(16), v1.ToTensor(), v1.Normalize(0.5, 0.25)])
AUGMENTED = v1.Compose([v1.RandomResizedCrop(16), v1.RandomHorizontalFlip(), v1.ToTensor()])


def numbered(folder, transform=PLAIN, **options):
    """Each photograph's label is its index."""
    data = datasets.ImageFolder(folder, transform, **options)
    data.samples = [(path, index) for index, (path, _) in enumerate(data.samples)]
    return data


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_same(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert_same(our_part, their_part)
    elif torch.is_tensor(theirs):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-6)
    else:
        assert ours == theirs


def compare(data, options=dict, epochs=2):
    """Both give the same batches, and leave PyTorch's generator alike. Returns the explanation."""
    results = []
    for kind in [torch.utils.data.DataLoader, DataLoader]:
        torch.manual_seed(3)
        loader = kind(data, **options())
        results.append([len(loader), [list(loader) for _ in range(epochs)], torch.rand(1)])
    assert_same(results[1], results[0])
    return loader.explain()


def is_native(explanation):
    return explanation.startswith("Native: reading") and "Stopped by" not in explanation


def labels(batches):
    return [y.tolist() for _, y in batches]
