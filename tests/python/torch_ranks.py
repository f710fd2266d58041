"""What each process under torchrun does: trains on its share, and writes down what it saw.

usage: torchrun ... torch_ranks.py FOLDER
"""

import json
import sys
from datetime import timedelta
from pathlib import Path

import headrace as hr
import numpy as np
import torch
from headrace.torch import DataLoader

torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=60))
torch.manual_seed(0)

# Five rounds of two batches of four, and one example over.
numbers = np.arange(41)
points = np.random.default_rng(0).normal(size=(41, 1, 2)).astype(np.float32)
labels = (points.sum(axis=(1, 2)) > 0).astype(np.int64)
data = hr.ArrayDataset({"features": points, "numbers": numbers, "targets": labels})
loader = DataLoader(data, batch_size=4, shuffle=True, num_workers=1)

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
epochs = []
for _ in range(4):
    epochs.append({"numbers": [], "losses": []})
    for x, seen, y in loader:
        loss = torch.nn.functional.cross_entropy(model(x.view(len(x), -1)), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        epochs[-1]["numbers"] += seen.tolist()
        epochs[-1]["losses"].append(loss.item())

report = {
    "epochs": epochs,
    "length": len(loader),
    "state": loader.state_dict(),
    "weights": model.module.weight.tolist(),
}
Path(sys.argv[1], f"{torch.distributed.get_rank()}.json").write_text(json.dumps(report))
torch.distributed.destroy_process_group()
