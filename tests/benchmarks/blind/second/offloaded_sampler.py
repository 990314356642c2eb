"""Samples from a diffusion transformer whose blocks are offloaded to host memory; a step is one denoising step."""

import json
import time

import torch
from torch import nn
from torch.func import functional_call

WIDTH = 3072
BLOCKS = 7
TOKENS = 256
CHANNELS = 16
STEPS = 50
GUIDANCE = 4.0
WARM_UP = 2

Weights = dict[str, torch.Tensor]


def new_block(device: str) -> nn.Module:
    return nn.TransformerEncoderLayer(
        WIDTH, 24, 4 * WIDTH, activation="gelu", batch_first=True, norm_first=True, device=device, dtype=torch.bfloat16
    ).eval()


def offload(block: nn.Module) -> Weights:
    return {name: torch.empty_like(w, device="cpu", pin_memory=True).copy_(w) for name, w in block.state_dict().items()}


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(CHANNELS + 1, WIDTH, device="cuda", dtype=torch.bfloat16)
        self.project = nn.Linear(WIDTH, CHANNELS, device="cuda", dtype=torch.bfloat16)
        self.skeleton = new_block("meta")
        self.offloaded = [offload(new_block("cuda")) for _ in range(BLOCKS)]

    def forward(self, latent: torch.Tensor, noise_level: float, conditions: torch.Tensor) -> torch.Tensor:
        x = self.embed(nn.functional.pad(latent, (0, 1), value=noise_level).bfloat16()) + conditions
        for weights in self.offloaded:
            resident = {name: w.to("cuda", non_blocking=True) for name, w in weights.items()}
            x = functional_call(self.skeleton, resident, (x,))
        return self.project(nn.functional.layer_norm(x, (WIDTH,))).float()


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    denoiser = Denoiser()
    prompt = torch.randn(1, 1, WIDTH, device="cuda", dtype=torch.bfloat16)
    conditions = torch.cat([prompt, torch.zeros_like(prompt)])
    latent = torch.randn(1, TOKENS, CHANNELS, device="cuda")
    levels = torch.linspace(1, 0, STEPS + 1).pow(1.5).tolist()

    for step in range(STEPS):
        if step == WARM_UP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        prompted, free = denoiser(latent, levels[step], conditions)
        latent += (levels[step + 1] - levels[step]) * (free + GUIDANCE * (prompted - free))
        if step % 10 == 0:
            print(f"step {step}: noise level {levels[step]:.2f}, latent spread {latent.std().item():.3f}")
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": STEPS, "mean_step_us": elapsed / (STEPS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
