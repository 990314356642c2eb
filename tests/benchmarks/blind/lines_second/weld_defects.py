"""Segment pores in synthetic radiographs of welds with PyTorch Lightning."""

import tempfile
import time

import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from sklearn.metrics import average_precision_score
from torch import nn
from torch.utils.data import DataLoader

BATCH = 24
SIZE = 128
WIDTH = 96
PLATES = 480


def stage(inputs):
    return nn.Sequential(nn.Conv2d(inputs, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU())


class PoreFinder(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(stage(1), *(stage(WIDTH) for _ in range(4)), nn.Conv2d(WIDTH, 1, 1))
        density = F.interpolate(torch.randn(PLATES, 1, 16, 16), size=(SIZE, SIZE), mode="bilinear")
        self.register_buffer("pores", (density > 1.0).float(), persistent=False)
        self.register_buffer("plates", density + torch.randn_like(density), persistent=False)
        self.precisions = []

    def training_step(self, batch, batch_idx):
        pores = self.pores[batch]
        logits = self.net(self.plates[batch]).float()
        loss = F.binary_cross_entropy_with_logits(logits, pores)
        return {"loss": loss, "logits": logits.detach(), "pores": pores.bool()}

    def on_train_batch_end(self, outputs, batch, batch_idx):
        truth = outputs["pores"].flatten().cpu().numpy()
        scores = outputs["logits"].flatten().cpu().numpy()
        self.precisions.append(average_precision_score(truth, scores))

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-3, fused=True)


def main(directory):
    torch.manual_seed(0)
    model = PoreFinder()
    batches = [torch.randint(PLATES, (BATCH,)) for _ in range(200)]
    trainer = pl.Trainer(
        accelerator="cuda",
        devices=1,
        precision="bf16-mixed",
        max_epochs=1,
        min_epochs=0,
        min_steps=40,
        max_time={"seconds": 4},
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        default_root_dir=directory,
    )
    start = time.perf_counter()
    trainer.fit(model, DataLoader(batches, batch_size=None, pin_memory=True))
    elapsed = time.perf_counter() - start
    print(f"{trainer.global_step} steps in {elapsed:.2f} s, best average precision {max(model.precisions):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as run_directory:
        main(run_directory)
