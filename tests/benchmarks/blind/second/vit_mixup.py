"""Trains a timm ViT on land-cover tiles with mixup; a step is one optimiser update over two micro-batches."""

import json
import time

import timm
import torch
from timm.data import Mixup
from timm.loss import SoftTargetCrossEntropy
from timm.optim import create_optimizer_v2
from timm.scheduler import CosineLRScheduler
from timm.utils import ModelEmaV3

CLASSES = 45
TILES = 2048
MICRO_BATCH = 320
ACCUMULATE = 2
STEPS = 18
WARM_UP = 2


def normalise(tiles: torch.Tensor) -> torch.Tensor:
    return (tiles.float() - 120.0) / 60.0


@torch.no_grad()
def accuracy(model: torch.nn.Module, tiles: torch.Tensor, labels: torch.Tensor) -> float:
    with torch.autocast("cuda", torch.bfloat16):
        guesses = torch.cat([model(normalise(part)).argmax(1) for part in tiles.split(MICRO_BATCH)])
    return (guesses == labels).float().mean().item()


def main() -> None:
    torch.manual_seed(0)
    tiles = torch.randint(256, (TILES, 3, 224, 224), dtype=torch.uint8, device="cuda")
    labels = torch.randint(CLASSES, (TILES,), device="cuda")
    held_out = 2 * MICRO_BATCH

    with torch.device("cuda"):
        model = timm.create_model("vit_small_patch16_224", num_classes=CLASSES, drop_path_rate=0.1)
    average = ModelEmaV3(model, decay=0.99)
    optimiser = create_optimizer_v2(model, "adamw", lr=5e-4, weight_decay=0.05)
    schedule = CosineLRScheduler(optimiser, t_initial=STEPS, warmup_t=4, warmup_lr_init=1e-5, t_in_epochs=False)
    mixup = Mixup(mixup_alpha=0.8, cutmix_alpha=1.0, num_classes=CLASSES)
    criterion = SoftTargetCrossEntropy()

    for step in range(STEPS):
        if step == WARM_UP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        for rows in torch.randint(held_out, TILES, (ACCUMULATE, MICRO_BATCH), device="cuda"):
            images, targets = mixup(normalise(tiles[rows]), labels[rows])
            with torch.autocast("cuda", torch.bfloat16):
                loss = criterion(model(images), targets)
            (loss / ACCUMULATE).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step_update(step + 1)
        average.update(model, step=step)
        if step % 5 == 0:
            print(f"step {step}: loss {loss.item():.3f}")
        if step % 8 == 0:
            print(f"step {step}: accuracy {accuracy(average.module, tiles[:held_out], labels[:held_out]):.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": STEPS, "mean_step_us": elapsed / (STEPS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
