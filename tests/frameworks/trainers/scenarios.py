"""Trains under Lightning and accelerate with each loader, and writes down what this rank saw.

usage: scenarios.py FOLDER    once for each rank, with torchrun's variables if there are several
"""

import json
import logging
import os
import sys
import warnings
from pathlib import Path

import headrace as hr
import lightning
import torch
from headrace.torch import DataLoader
from torchvision import datasets, transforms

FOLDER = Path(sys.argv[1])
RANK, RANKS = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
TRANSFORM = transforms.Compose([transforms.Resize((2, 2)), transforms.ToTensor()])


def pictures():
    """Each has a class of its own, so that its label names it."""
    return datasets.ImageFolder(FOLDER / "pictures", TRANSFORM)


def through_pytorch(**options):
    return torch.utils.data.DataLoader(pictures(), **options)


def compiled(**options):
    return DataLoader(pictures(), **options)


def headraces_own(**options):
    return DataLoader(hr.open(FOLDER / "pictures"), transform=TRANSFORM, **options)


def headraces_stream(batch_size, shuffle=False, **options):
    scheme = (hr.ShuffledScheme if shuffle else hr.SequentialScheme)(batch_size)
    stream = hr.DataStream(hr.open(FOLDER / "pictures"), scheme)
    return DataLoader(stream, transform=TRANSFORM, **options)


class Model(lightning.LightningModule):
    def __init__(self, make_loader=None):
        super().__init__()
        self.layer = torch.nn.Linear(12, 21)
        self.make_loader = make_loader
        self.trained, self.validated = {}, []

    def training_step(self, batch):
        x, y = batch
        self.trained.setdefault(self.current_epoch, []).append(y.tolist())
        return torch.nn.functional.cross_entropy(self.layer(x.flatten(1)), y)

    def validation_step(self, batch):
        self.validated.append(batch[1].tolist())

    def predict_step(self, batch):
        return batch[1].tolist()

    def train_dataloader(self):
        return self.make_loader()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def report(self):
        weights = round(self.layer.weight.abs().sum().item(), 4)
        return {"trained": self.trained, "validated": self.validated, "weights": weights}


def trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    strategy = "ddp" if RANKS > 1 else "auto"
    saves = "callbacks" in options
    return lightning.Trainer(
        accelerator="cpu",
        devices=RANKS,
        strategy=strategy,
        enable_checkpointing=saves,
        **quiet,
        **options,
    )


def fit(make):
    lightning.seed_everything(5, workers=True)
    model = Model()
    loaders = make(batch_size=4, shuffle=True, num_workers=1), make(batch_size=4)
    trainer(max_epochs=2, accumulate_grad_batches=2).fit(model, *loaders)
    return model.report()


def reload(make, seed=5):
    lightning.seed_everything(seed)
    model = Model(lambda: make(batch_size=4, shuffle=True))
    trainer(max_epochs=2, reload_dataloaders_every_n_epochs=1).fit(model)
    return model.report()


def reload_with_another_seed(make):
    return reload(make, seed=6)


def overfit(make):
    model = Model(lambda: make(batch_size=4, shuffle=True))
    trainer(max_epochs=2, overfit_batches=2).fit(model)
    given = Model()
    trainer(max_epochs=2, overfit_batches=2).fit(given, make(batch_size=4, shuffle=True))
    return [model.trained, given.trained]


def predict(make):
    return trainer().predict(Model(), make(batch_size=4))


def resumed(make, saving, name, **options):
    """The unbroken run, and the run from one of its checkpoints."""
    folder = FOLDER / f"{make.__name__}-{name}-{len(options)}-of-{RANKS}"
    saver = lightning.pytorch.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, **saving)
    reports = []
    for extra, checkpoint in [({"callbacks": [saver]}, None), ({}, folder / f"{name}.ckpt")]:
        lightning.seed_everything(5)
        model = Model(lambda: make(batch_size=4, shuffle=True))
        trainer(max_epochs=2, **options, **extra).fit(model, ckpt_path=checkpoint)
        reports.append(model.report())
    return reports


def steps_per_epoch():
    return 6 // RANKS


def resume_between_epochs(make):
    return resumed(make, {}, f"step={steps_per_epoch()}")


def resume_after_a_limited_epoch(make):
    return resumed(make, {}, "step=2", limit_train_batches=2)


def resume_within_an_epoch(make):
    return resumed(make, {"every_n_train_steps": 1}, f"step={steps_per_epoch() + 1}")


def resume_within_the_first_epoch(make):
    return resumed(make, {"every_n_train_steps": 1}, "step=1")


def accelerate_training(make):
    loaders = make(batch_size=4, shuffle=True), make(batch_size=4)
    # Only now, since a script may make its loaders first.
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=4)
    accelerate.utils.set_seed(5)
    model = torch.nn.Linear(12, 21)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    model, optimizer, train, valid = accelerator.prepare(model, optimizer, *loaders)
    del loaders
    report = {"trained": [], "steps": [], "length": len(train)}
    for loader in [train, train, accelerator.skip_first_batches(train, 2)]:
        report["trained"].append([])
        for x, y in loader:
            with accelerator.accumulate(model):
                accelerator.backward(torch.nn.functional.cross_entropy(model(x.flatten(1)), y))
                optimizer.step()
                optimizer.zero_grad()
            report["trained"][-1].append(y.tolist())
            report["steps"].append(accelerator.sync_gradients)
    report["gathered"] = [n for _, y in valid for n in accelerator.gather_for_metrics(y).tolist()]
    report["weights"] = round(accelerator.unwrap_model(model).weight.abs().sum().item(), 4)
    on_meta = accelerate.data_loader.prepare_data_loader(
        make(batch_size=4), torch.device("meta"), put_on_device=True
    )
    report["device"] = next(iter(on_meta))[0].device.type
    dispatched = accelerate.data_loader.prepare_data_loader(
        make(batch_size=4), torch.device("cpu"), put_on_device=True, dispatch_batches=True
    )
    listening = make(batch_size=4)
    told = report["told"] = []
    if isinstance(listening.dataset, datasets.ImageFolder):
        listening.dataset.set_epoch = told.append
        list(accelerator.prepare(listening))
    report["dispatched"] = [y.tolist() for _, y in dispatched]
    return report


def resume_in_a_wrapper(make):
    """What is left of epoch 1, unbroken and after loading, under Fabric and under accelerate."""
    import accelerate

    if make is through_pytorch:
        return None  # It has no state.
    fabric = lightning.Fabric(
        accelerator="cpu", strategy="ddp" if RANKS > 1 else "auto", devices=RANKS
    )
    fabric.launch()
    reports = []
    for wrap in [fabric.setup_dataloaders, accelerate.Accelerator(cpu=True).prepare]:
        first, second = (wrap(make(batch_size=4, shuffle=True)) for _ in range(2))
        list(first)
        loop = iter(first)
        next(loop)
        saver, loader = (getattr(each, "_dataloader", each) for each in (first, second))
        loader.load_state_dict(saver.state_dict())
        reports.append([[y.tolist() for _, y in each] for each in (loop, second)])
    return reports


SCENARIOS = [
    fit,
    reload,
    reload_with_another_seed,
    overfit,
    predict,
    resume_between_epochs,
    resume_after_a_limited_epoch,
    resume_within_an_epoch,
    resume_within_the_first_epoch,
    accelerate_training,
    resume_in_a_wrapper,
]

if __name__ == "__main__":
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    warnings.filterwarnings("error", "DataLoader: ")
    seen = {}
    open_image = datasets.folder.Image.open
    for scenario in SCENARIOS:
        for make in [compiled, headraces_own, headraces_stream, through_pytorch]:
            # Without Pillow, an example that is not native is an error.
            datasets.folder.Image.open = open_image if make is through_pytorch else None
            seen.setdefault(scenario.__name__, {})[make.__name__] = scenario(make)
    (FOLDER / f"{RANK}-of-{RANKS}.json").write_text(json.dumps(seen))
