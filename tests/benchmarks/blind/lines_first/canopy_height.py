"""Fit a vision transformer that estimates canopy height from synthetic satellite tiles."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import timm
import torch


@dataclass
class Settings:
    architecture: str = "vit_base_patch16_224"
    bands: int = 4
    batch: int = 64
    epochs: int = 4
    steps_per_epoch: int = 8
    learning_rate: float = 1e-4


class Experiment:
    def __init__(self, settings, directory):
        self.settings = settings
        self.directory = directory
        with torch.device("cuda"):
            self.tiles = torch.randn(settings.steps_per_epoch * settings.batch, settings.bands, 224, 224)
        self.heights = 50 * (self.tiles[:, -1] - self.tiles[:, 0]).mean(dim=(1, 2))
        self.model = timm.create_model(settings.architecture, pretrained=False, in_chans=settings.bands, num_classes=1)
        self.model.cuda()
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=settings.learning_rate, fused=True)
        self.losses = []

    def step(self, rows):
        with torch.autocast("cuda", dtype=torch.bfloat16):
            predicted = self.model(self.tiles[rows]).squeeze(1)
        loss = torch.nn.functional.smooth_l1_loss(predicted.float(), self.heights[rows])
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.losses.append(loss.detach())

    def end_epoch(self, epoch):
        state = {"epoch": epoch, "model": self.model.state_dict()}
        torch.save(state, self.directory / f"epoch_{epoch}.pt")

    def fit(self):
        for epoch in range(self.settings.epochs):
            order = torch.randperm(len(self.tiles), device="cuda")
            for rows in order.split(self.settings.batch):
                self.step(rows)
            self.end_epoch(epoch)


def main():
    torch.manual_seed(0)
    settings = Settings()
    with tempfile.TemporaryDirectory() as directory:
        experiment = Experiment(settings, Path(directory))
        experiment.step(torch.arange(settings.batch, device="cuda"))
        print(f"initial loss {experiment.losses.pop().item():.4f}")
        start = time.perf_counter()
        experiment.fit()
        final = experiment.losses[-1].item()
        print(f"{len(experiment.losses)} steps in {time.perf_counter() - start:.2f} s, final loss {final:.4f}")


if __name__ == "__main__":
    main()
