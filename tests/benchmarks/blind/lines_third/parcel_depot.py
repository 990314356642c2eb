"""Check parcels for damage with a timm vision transformer while the day's delivery rounds are planned."""

import math
import multiprocessing
import random
import time

import timm
import torch

VANS = 96
STOPS = 120
BATCH = 96
SECONDS = 2.5


def plan_round(van, deadline):
    rng = random.Random(van)
    stops = [(rng.random(), rng.random()) for _ in range(STOPS)]
    while time.monotonic() < deadline:
        for _ in range(500):
            i, j = sorted(rng.sample(range(1, STOPS), 2))
            old = math.dist(stops[i - 1], stops[i]) + math.dist(stops[j - 1], stops[j])
            new = math.dist(stops[i - 1], stops[j - 1]) + math.dist(stops[i], stops[j])
            if new < old + rng.expovariate(200.0):
                stops[i:j] = stops[i:j][::-1]
    return sum(math.dist(stops[k - 1], stops[k]) for k in range(STOPS))


@torch.inference_mode()
def count_damaged(model, photos):
    return int(model(photos).argmax(dim=1).sum())


def main():
    with multiprocessing.get_context("fork").Pool(VANS) as planners:
        torch.manual_seed(0)
        with torch.device("cuda"):
            model = timm.create_model("vit_small_patch16_224", pretrained=False, num_classes=2)
        model = model.to("cuda", torch.bfloat16).eval()
        belt = torch.randn(8, BATCH, 3, 224, 224, device="cuda", dtype=torch.bfloat16)
        for photos in belt:
            count_damaged(model, photos)

        start = time.monotonic()
        deadline = start + SECONDS
        rounds = planners.starmap_async(plan_round, [(van, deadline) for van in range(VANS)], chunksize=1)
        batches = damaged = 0
        while batches < 25 or time.monotonic() < deadline:
            damaged += count_damaged(model, belt[batches % len(belt)])
            batches += 1
        elapsed = time.monotonic() - start
        distance = sum(rounds.get())
    print(f"{batches * BATCH} parcels in {elapsed:.2f} s, {damaged} damaged, {10 * distance:.0f} km to drive")


if __name__ == "__main__":
    main()
