"""Train a credit default model on synthetic loan applications with PyTorch Lightning."""

import logging
import tempfile
import time
from pathlib import Path

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader

BATCH = 4096
STEPS = 60
FEATURES = 256
WIDTH = 4096

lineage = logging.getLogger("credit.lineage")


class DefaultModel(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.register_buffer("applications", torch.randn(STEPS * BATCH, FEATURES), persistent=False)
        self.register_buffer("defaulted", (self.applications[:, :8].sum(dim=1) > 3).float(), persistent=False)
        self.stem = nn.Linear(FEATURES, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(10)
        )
        self.head = nn.Linear(WIDTH, 1)
        self.last_loss = None

    def forward(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x).squeeze(1)

    def on_before_batch_transfer(self, batch, dataloader_idx):
        step = self.global_step
        for application in batch.tolist():
            lineage.info("step=%d application=%d purpose=training", step, application)
        return batch

    def training_step(self, batch, batch_idx):
        loss = nn.functional.binary_cross_entropy_with_logits(self(self.applications[batch]), self.defaulted[batch])
        self.last_loss = loss.detach()
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=2e-5, fused=True)


def main(directory):
    torch.manual_seed(0)
    handler = logging.FileHandler(directory / "lineage.log")
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s %(levelname)s %(message)s"))
    lineage.addHandler(handler)
    lineage.setLevel(logging.INFO)
    lineage.propagate = False

    trainer = pl.Trainer(
        accelerator="cuda",
        devices=1,
        precision="bf16-mixed",
        max_epochs=1,
        min_epochs=0,
        min_steps=30,
        max_time={"seconds": 3},
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        default_root_dir=directory,
    )
    with torch.device("cuda"):
        model = DefaultModel()
    batches = list(torch.randperm(STEPS * BATCH).split(BATCH))
    start = time.perf_counter()
    trainer.fit(model, DataLoader(batches, batch_size=None, pin_memory=True))
    print(f"{trainer.global_step} steps in {time.perf_counter() - start:.2f} s, loss {model.last_loss.item():.3f}")
    handler.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as run_directory:
        main(Path(run_directory))
