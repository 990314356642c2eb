"""Trains a U-Net to segment blobs with Lightning, validating and saving each epoch; a step is one training batch."""

import json
import tempfile
import time

import lightning
import torch
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

BATCH = 24
SIZE = 384
WARM_UP = 3


def block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class UNet(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([block(1, 32), block(32, 64)])
        self.middle = block(64, 128)
        self.up = nn.ModuleList([block(128 + 64, 64), block(64 + 32, 32)])
        self.head = nn.Conv2d(32, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            skips.append(layer(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.middle(x)
        for layer in self.up:
            x = layer(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], dim=1))
        return self.head(x)

    def training_step(self, batch: list[Tensor], batch_idx: int) -> Tensor:
        images, masks = batch
        loss = functional.binary_cross_entropy_with_logits(self(images), masks)
        self.log("loss", loss)
        return loss

    def validation_step(self, batch: list[Tensor], batch_idx: int) -> None:
        images, masks = batch
        found = (self(images) > 0).float()
        self.log("dice", 2 * (found * masks).sum() / (found.sum() + masks.sum()), batch_size=len(images))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=2e-3)


class Stopwatch(lightning.Callback):
    start = 0.0
    elapsed = 0.0

    def on_train_batch_start(self, trainer: lightning.Trainer, *_: object) -> None:
        if trainer.global_step == WARM_UP:
            torch.cuda.synchronize()
            self.start = time.perf_counter()

    def on_train_end(self, *_: object) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.start


def blobs(batches: int) -> DataLoader:
    """The data set is small, so it stays on the GPU, already in batches."""
    data = []
    for _ in range(batches):
        field = functional.interpolate(torch.randn(BATCH, 1, 12, 12, device="cuda"), size=SIZE, mode="bicubic")
        data.append((field + torch.randn_like(field), (field > 0.5).float()))
    return DataLoader(data, batch_size=None)


def main() -> None:
    lightning.seed_everything(0)
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        trainer = lightning.Trainer(
            accelerator="gpu",
            devices=1,
            max_epochs=2,
            default_root_dir=folder,
            logger=CSVLogger(folder),
            log_every_n_steps=5,
            callbacks=[stopwatch],
            enable_progress_bar=False,
            enable_model_summary=False,
            plugins=[LightningEnvironment()],
        )
        trainer.fit(UNet(), blobs(12), blobs(2))
    print(f"dice {trainer.callback_metrics['dice']:.3f}")
    steps = trainer.global_step
    print(json.dumps({"steps": steps, "mean_step_us": stopwatch.elapsed / (steps - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
