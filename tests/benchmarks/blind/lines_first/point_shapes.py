"""Train an edge-convolution network to recognise the shapes of synthetic point clouds."""

import time

import numpy as np
import torch
from scipy.spatial import KDTree
from torch_geometric.nn import MLP, global_mean_pool

CLOUDS = 24
POINTS = 1024
NEIGHBOURS = 16
WIDTH = 256
STEPS = 36
SHAPES = np.array([[1, 1, 1], [1, 1, 0.3], [1, 0.3, 0.3], [1, 0.6, 0.2]], dtype=np.float32)


class ShapeNet(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.ModuleList(MLP([2 * size, WIDTH, WIDTH], norm=None) for size in (3, WIDTH, WIDTH, WIDTH))
        self.head = MLP([WIDTH, 128, len(SHAPES)], norm=None)

    def forward(self, x, neighbours, batch):
        for block in self.blocks:
            others = x.index_select(0, neighbours.flatten()).view(len(x), NEIGHBOURS, -1)
            centres = x.unsqueeze(1).expand_as(others)
            x = block(torch.cat([centres, others - centres], dim=2)).max(dim=1).values.relu()
        return self.head(global_mean_pool(x, batch, size=CLOUDS))


def upload(array):
    return torch.from_numpy(array).pin_memory().to("cuda", non_blocking=True)


def make_batch(clouds, labels, rng):
    chosen = rng.choice(len(clouds), CLOUDS, replace=False)
    points = clouds[chosen]
    neighbours = np.empty((CLOUDS, POINTS, NEIGHBOURS), dtype=np.int64)
    for slot, cloud in enumerate(points):
        _, nearest = KDTree(cloud).query(cloud, k=NEIGHBOURS)
        neighbours[slot] = nearest + slot * POINTS
    return upload(points.reshape(-1, 3)), upload(neighbours), upload(labels[chosen])


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    rng = np.random.default_rng(0)
    labels = rng.integers(len(SHAPES), size=256)
    clouds = rng.standard_normal((len(labels), POINTS, 3), dtype=np.float32) * SHAPES[labels, None]
    batch = torch.arange(CLOUDS * POINTS, device="cuda") // POINTS
    model = ShapeNet().cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)

    def step():
        points, neighbours, targets = make_batch(clouds, labels, rng)
        loss = torch.nn.functional.cross_entropy(model(points, neighbours, batch), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    print(f"initial loss {step().item():.3f}")
    start = time.perf_counter()
    for _ in range(STEPS):
        loss = step()
    final = loss.item()
    print(f"{STEPS} steps in {time.perf_counter() - start:.2f} s, final loss {final:.3f}")


if __name__ == "__main__":
    main()
