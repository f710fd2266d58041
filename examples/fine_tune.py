"""Fine-tunes a ResNet-18 on Dogs vs Cats, with PyTorch, timm and Headrace's loader.

usage: python fine_tune.py dogs-vs-cats/train [EPOCHS]

The weights come from Hugging Face on the first run.
"""

import sys

import headrace as hr
import timm
import torch
from headrace.torch import DataLoader

folder, epochs = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 2
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)

train, valid = hr.split(hr.open(folder), valid_fraction=0.2, stratify=True)
model = timm.create_model(
    "resnet18.a1_in1k", pretrained=True, num_classes=len(train.schema.classes)
)
model.to(device)

# timm's own transforms, which the loader converts and runs natively.
config = timm.data.resolve_model_data_config(model)
augment = timm.data.create_transform(**config, is_training=True, scale=(0.5, 1), color_jitter=0)
center = timm.data.create_transform(**config)
train_loader = DataLoader(
    train, 32, shuffle=True, drop_last=True, pin_memory=True, transform=augment, device=device
)
valid_loader = DataLoader(valid, 32, pin_memory=True, transform=center, device=device)
print(train_loader.explain())

# The new head has everything to learn, and the rest little.
body = [weights for name, weights in model.named_parameters() if not name.startswith("fc.")]
optimizer = torch.optim.AdamW([{"params": body}, {"params": model.fc.parameters()}])
schedule = torch.optim.lr_scheduler.OneCycleLR(
    optimizer, max_lr=[2e-4, 1e-2], total_steps=epochs * len(train_loader)
)

for epoch in range(epochs):
    model.train()
    for images, labels in train_loader:
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    model.eval()
    with torch.no_grad():
        right = sum((model(x).argmax(1) == y).sum().item() for x, y in valid_loader)
    print(f"epoch {epoch + 1}: accuracy {right / len(valid):.3f} on {len(valid)} photographs")

print(train_loader.profile().verdict.finding)
