"""Trains while two more threads launch and wait. It prints its process id, and waits for a line before it uses CUDA."""

import os
import threading
import time

import torch
from torch import nn


def side_work(ends):
    with torch.cuda.stream(torch.cuda.Stream()):
        matrix = torch.randn(1024, 1024, device="cuda")
        while not ends.is_set():
            (matrix @ matrix).sum().item()


model = nn.Sequential(nn.Linear(2048, 2048), nn.GELU(), nn.Linear(2048, 2048))
optimiser = torch.optim.SGD(model.parameters(), 1e-4)
print(os.getpid(), flush=True)
input()
model.cuda()
batch, ends = torch.randn(4096, 2048, device="cuda"), threading.Event()
threads = [threading.Thread(target=side_work, args=(ends,)) for _ in range(2)]
for thread in threads:
    thread.start()
deadline = None
while deadline is None or time.monotonic() < deadline:
    loss = model(batch).square().mean()
    loss.backward()
    optimiser.step()
    loss.item()
    deadline = deadline or time.monotonic() + 1.6
ends.set()
for thread in threads:
    thread.join()
