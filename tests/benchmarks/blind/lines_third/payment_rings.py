"""Train GraphSAGE in PyG to spot fraud in a synthetic payment network, with an auditor that scores each update."""

import datetime
import multiprocessing
import os
import tempfile
import time

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch_geometric.nn import GraphSAGE

FEATURES = 128
TRAINER, AUDITOR = 0, 1
SECONDS = 2.5


def make_network(accounts, device):
    x = torch.randn(accounts, FEATURES, device=device)
    payments = torch.randint(accounts, (2, 8 * accounts), device=device)
    return x, payments, (x[:, :4].sum(dim=1) > 2).long()


def make_model():
    return GraphSAGE(FEATURES, 128, num_layers=3, out_channels=2)


def join(rank, folder):
    torch.manual_seed(rank)
    timeout = datetime.timedelta(seconds=30)
    dist.init_process_group("gloo", init_method=f"file://{folder}/store", rank=rank, world_size=2, timeout=timeout)


@torch.no_grad()
def auditor(folder):
    torch.set_num_threads(2)
    join(AUDITOR, folder)
    x, payments, fraud = make_network(8000, "cpu")
    model = make_model().eval()
    weights = parameters_to_vector(model.parameters())
    while True:
        dist.recv(weights, src=TRAINER)
        if weights.isnan().all():
            break
        vector_to_parameters(weights, model.parameters())
        dist.send(F.cross_entropy(model(x, payments), fraud).reshape(1), dst=TRAINER)
    dist.barrier()
    dist.destroy_process_group()


def trainer(folder):
    join(TRAINER, folder)
    x, payments, fraud = make_network(100_000, "cuda")
    model = make_model().cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3, fused=True)
    weights = torch.empty(sum(p.numel() for p in model.parameters()), pin_memory=True)
    held_out = torch.zeros(1)

    def step():
        optimizer.zero_grad()
        F.cross_entropy(model(x, payments), fraud).backward()
        optimizer.step()
        weights.copy_(parameters_to_vector(model.parameters()).detach())
        dist.send(weights, dst=AUDITOR)
        dist.recv(held_out, src=AUDITOR)
        return held_out.item()

    step()
    losses = []
    start = time.perf_counter()
    while len(losses) < 25 or time.perf_counter() - start < SECONDS:
        losses.append(step())
    elapsed = time.perf_counter() - start
    dist.send(weights.fill_(torch.nan), dst=AUDITOR)  # Tells the auditor that training is over.
    dist.barrier()
    dist.destroy_process_group()
    print(f"{len(losses)} steps in {elapsed:.2f} s, best held-out loss {min(losses):.3f}")


def main():
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        peer = multiprocessing.get_context("fork").Process(target=auditor, args=(folder,), daemon=True)
        peer.start()
        trainer(folder)
        peer.join()


if __name__ == "__main__":
    main()
