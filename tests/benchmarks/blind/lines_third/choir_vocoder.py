"""Refine synthetic spectrogram frames of a choir with a deep residual network in PyTorch."""

import time

import torch
import torch.nn.functional as F
from torch import nn

FRAMES = 8192
BANDS = 128
WIDTH = 1024
DEPTH = 48
EPS = 1e-6
SECONDS = 2.5


def rms_norm(x, weight):
    try:
        from flash_attn.ops.triton.layer_norm import rms_norm_fn

        return rms_norm_fn(x, weight, None, eps=EPS)
    except ImportError:
        pass
    try:
        from liger_kernel.transformers.functional import liger_rms_norm

        return liger_rms_norm(x, weight, EPS)
    except ImportError:
        pass
    try:
        from apex.normalization.fused_layer_norm import fused_rms_norm_affine

        return fused_rms_norm_affine(x, weight, weight.shape, EPS)
    except ImportError:
        return F.rms_norm(x, weight.shape, weight, EPS)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(WIDTH))
        self.mix = nn.Parameter(torch.randn(WIDTH, WIDTH) / WIDTH)

    def forward(self, x):
        return torch.addmm(x, F.silu(rms_norm(x, self.gain)), self.mix)


@torch.inference_mode()
def main():
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(BANDS, WIDTH), *(Block() for _ in range(DEPTH)), nn.Linear(WIDTH, BANDS))
    model = model.to(torch.bfloat16).eval()
    takes = torch.randn(16, FRAMES, BANDS, device="cuda", dtype=torch.bfloat16)
    energy = model(takes[0]).float().square().mean()
    torch.cuda.synchronize()

    done = 0
    start = time.perf_counter()
    while done < 25 or time.perf_counter() - start < SECONDS:
        energy += model(takes[done % len(takes)]).float().square().mean()
        done += 1
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    print(f"{done} takes in {elapsed:.2f} s, mean energy {energy.item() / (done + 1):.3f}")


if __name__ == "__main__":
    main()
