"""Predict the remaining life of battery cells from synthetic charge curves with PyTorch Lightning."""

import tempfile
import time

import lightning as L
import torch
import torch.nn.functional as F
from lightning.pytorch.loggers import TensorBoardLogger
from torch import nn

POINTS = 256
WIDTH = 768
BATCH = 65536
SECONDS = 2.5


class LifeModel(L.LightningModule):
    def __init__(self):
        super().__init__()
        layers = [nn.Linear(POINTS, WIDTH), nn.GELU()]
        for _ in range(4):
            layers += [nn.Linear(WIDTH, WIDTH), nn.GELU()]
        self.net = nn.Sequential(*layers, nn.Linear(WIDTH, 1))

    def training_step(self, batch, batch_idx):
        curves, life = batch
        return F.mse_loss(self.net(curves).squeeze(1), life)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-3, fused=True)


class Monitor(L.Callback):
    def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx):
        writer = trainer.logger.experiment
        for name, parameter in pl_module.named_parameters():
            writer.add_histogram(name, parameter, trainer.global_step)


def make_batch():
    life = torch.rand(BATCH, device="cuda")
    charge = torch.linspace(0, 1, POINTS, device="cuda")
    curves = charge ** (0.5 + life[:, None]) + 0.05 * torch.randn(BATCH, POINTS, device="cuda")
    return curves, life


def stream(batches):
    while True:
        yield from batches


def main():
    L.seed_everything(0, verbose=False)
    torch.set_float32_matmul_precision("high")
    batches = [make_batch() for _ in range(16)]
    model = LifeModel().cuda()
    model.training_step(batches[0], 0).backward()
    model.zero_grad()

    with tempfile.TemporaryDirectory() as folder:
        trainer = L.Trainer(
            accelerator="gpu",
            devices=1,
            min_steps=25,
            max_steps=2000,
            max_time={"seconds": SECONDS},
            logger=TensorBoardLogger(folder),
            callbacks=[Monitor()],
            default_root_dir=folder,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        start = time.perf_counter()
        trainer.fit(model, train_dataloaders=stream(batches))
        elapsed = time.perf_counter() - start
        trainer.logger.experiment.close()
    print(f"{trainer.global_step} steps in {elapsed:.2f} s")


if __name__ == "__main__":
    main()
