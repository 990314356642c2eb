"""Train a wide ResNet to classify synthetic photographs of leaves."""

import io
import time

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

CLASSES = 12
BATCH = 64
STEPS = 30


def make_photo(rng):
    patches = rng.integers(0, 256, (12, 16, 3), dtype=np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(patches).resize((320, 240), Image.Resampling.BICUBIC).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


class Leaves(Dataset):
    def __init__(self, length, transform):
        rng = np.random.default_rng(0)
        self.photos = [make_photo(rng) for _ in range(CLASSES * 8)]
        self.length = length
        self.transform = transform

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        image = Image.open(io.BytesIO(self.photos[index % len(self.photos)])).convert("RGB")
        return self.transform(image), index % CLASSES


def update(model, optimizer, images, labels):
    images = images.to("cuda", non_blocking=True).contiguous(memory_format=torch.channels_last)
    labels = labels.to("cuda", non_blocking=True)
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = F.cross_entropy(model(images / 127.5 - 1.0), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.detach()


def main():
    torch.manual_seed(0)
    augment = transforms.Compose(
        [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), transforms.PILToTensor()]
    )
    loader = DataLoader(Leaves(STEPS * BATCH, augment), batch_size=BATCH, shuffle=True, pin_memory=True)
    with torch.device("cuda"):
        model = models.wide_resnet50_2(num_classes=CLASSES).to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9)
    print(f"initial loss {update(model, optimizer, *next(iter(loader))).item():.3f}")

    losses = []
    start = time.perf_counter()
    for images, labels in loader:
        losses.append(update(model, optimizer, images, labels))
    mean = torch.stack(losses).mean().item()
    print(f"{len(losses)} steps in {time.perf_counter() - start:.2f} s, mean loss {mean:.3f}")


if __name__ == "__main__":
    main()
