"""Trains a convolutional speech recogniser with CTC in Lightning; a step is one training batch."""

import json
import tempfile
import time

import lightning
import torch
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader

MELS = 80
LETTERS = 29
WIDTH = 768
BATCH = 144
EPOCHS = 2
WARM_UP = 3
BUCKET_FRAMES = [1600, 1200, 2000]

Batch = tuple[torch.Tensor, torch.Tensor]


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix_time = nn.Conv1d(WIDTH, WIDTH, 9, padding=4, groups=WIDTH)
        self.mix_channels = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.SiLU(), nn.Linear(4 * WIDTH, WIDTH), nn.Dropout(0.1)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.mix_channels(self.mix_time(x.transpose(1, 2)).transpose(1, 2))


class Recogniser(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(nn.Linear(4 * MELS, WIDTH), *(Block() for _ in range(6)), nn.Linear(WIDTH, LETTERS))

    def ctc_loss(self, batch: Batch) -> torch.Tensor:
        mels, letters = batch
        stacked = mels.reshape(len(mels), -1, 4 * MELS)
        log_probs = self.net(stacked).float().log_softmax(-1).transpose(0, 1)
        return functional.ctc_loss(log_probs, letters, [len(log_probs)] * len(mels), [letters.shape[1]] * len(mels))

    def training_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        loss = self.ctc_loss(batch)
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self.log("val_loss", self.ctc_loss(batch), batch_size=BATCH)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=2e-4)


class Stopwatch(lightning.Callback):
    start = 0.0
    elapsed = 0.0

    def on_train_batch_start(
        self, trainer: lightning.Trainer, module: lightning.LightningModule, batch: Batch, batch_idx: int
    ) -> None:
        if trainer.global_step == WARM_UP:
            torch.cuda.synchronize()
            self.start = time.perf_counter()

    def on_train_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        torch.cuda.synchronize()
        self.elapsed = time.perf_counter() - self.start


def make_bucket(frames: int) -> Batch:
    mels = torch.randn(BATCH, frames, MELS, dtype=torch.bfloat16)
    return mels.pin_memory(), torch.randint(1, LETTERS, (BATCH, frames // 20)).pin_memory()


def main() -> None:
    lightning.seed_everything(0)
    buckets = [make_bucket(frames) for frames in BUCKET_FRAMES]
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        trainer = lightning.Trainer(
            accelerator="gpu",
            devices=1,
            plugins=[LightningEnvironment()],
            precision="bf16-mixed",
            max_epochs=EPOCHS,
            gradient_clip_val=1.0,
            logger=CSVLogger(folder),
            log_every_n_steps=6,
            callbacks=[stopwatch],
            default_root_dir=folder,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(Recogniser(), DataLoader(buckets * 4, batch_size=None), DataLoader(buckets, batch_size=None))
    print(f"validation loss {trainer.callback_metrics['val_loss']:.3f}")
    steps = trainer.global_step
    print(json.dumps({"steps": steps, "mean_step_us": stopwatch.elapsed / (steps - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
