"""Predict the stability margin of synthetic power grids with a graph network in PyG."""

import time

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import SAGEConv, global_mean_pool

GRIDS = 128
BATCH = 32
BUSES = 1000
LINES = 3000
FEATURES = 8
WIDTH = 512
SECONDS = 3.0


def make_grid():
    loads = torch.randn(BUSES, FEATURES) + torch.randn(FEATURES)
    lines = torch.randint(BUSES, (2, LINES))
    margin = (loads[lines[0], 0] * loads[lines[1], 1]).mean().tanh()
    return Data(x=loads, edge_index=torch.cat([lines, lines.flip(0)], dim=1), y=margin.view(1))


class MarginModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.layers = nn.ModuleList(SAGEConv(WIDTH, WIDTH) for _ in range(3))
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, grids):
        x = self.embed(grids.x)
        for layer in self.layers:
            x = x + layer(x, grids.edge_index).relu()
        return self.head(global_mean_pool(x, grids.batch, size=grids.num_graphs)).squeeze(1)


def train_step(model, optimizer, grids):
    grids = grids.to("cuda", non_blocking=True)
    loss = F.mse_loss(model(grids), grids.y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.detach()


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    dataset = [make_grid() for _ in range(GRIDS)]
    loader = DataLoader(dataset, batch_size=BATCH, shuffle=True, num_workers=8, pin_memory=True)
    model = MarginModel().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    train_step(model, optimizer, next(iter(loader)))
    torch.cuda.synchronize()

    steps = 0
    start = time.perf_counter()
    while steps < 28 or time.perf_counter() - start < SECONDS:
        for grids in loader:
            loss = train_step(model, optimizer, grids)
            steps += 1
    final = loss.item()
    print(f"{steps} steps in {time.perf_counter() - start:.2f} s, loss {final:.4f}")


if __name__ == "__main__":
    main()
