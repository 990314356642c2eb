"""Screen the latest heartbeat of every patient in a hospital for anomalies with PyTorch."""

import time

import torch
from torch import nn

PATIENTS = 2048
SAMPLES = 256
HISTORY = 8
WIDTH = 4096
MAX_ROUNDS = 120
SECONDS = 3.0


class Screen:
    def __init__(self):
        layers = [nn.Linear(SAMPLES, WIDTH, device="cuda"), nn.GELU()]
        for _ in range(6):
            layers += [nn.Linear(WIDTH, WIDTH, device="cuda"), nn.GELU()]
        self.model = nn.Sequential(*layers, nn.Linear(WIDTH, SAMPLES, device="cuda")).eval()
        self.risk = torch.zeros(PATIENTS, device="cuda")

    @torch.no_grad()
    def observe(self, beats):
        signals = torch.stack([beat.cuda() for beat in beats])
        signals = (signals - signals.mean(dim=1, keepdim=True)) / signals.std(dim=1, keepdim=True)
        surprise = (self.model(signals) - signals).abs().amax(dim=1)
        self.risk.lerp_(surprise, 0.05)


def record_round():
    phase = torch.linspace(-1, 1, SAMPLES)
    peaks = 0.1 * torch.randn(PATIENTS, 1)
    traces = torch.exp(-200 * (phase - peaks) ** 2) + 0.05 * torch.randn(PATIENTS, SAMPLES)
    return list(traces)


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    recording = [record_round() for _ in range(HISTORY)]
    screen = Screen()
    screen.observe(recording[0])
    torch.cuda.synchronize()

    rounds = 0
    start = time.perf_counter()
    while rounds < 25 or (rounds < MAX_ROUNDS and time.perf_counter() - start < SECONDS):
        screen.observe(recording[rounds % HISTORY])
        rounds += 1
    urgent = screen.risk.topk(3).indices.tolist()
    print(f"{rounds} rounds in {time.perf_counter() - start:.2f} s, most urgent beds {urgent}")


if __name__ == "__main__":
    main()
