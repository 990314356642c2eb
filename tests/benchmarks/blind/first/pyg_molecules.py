"""Trains a GIN to predict a property of small molecules with PyTorch Geometric; a step is one training batch."""

import json
import random
import time

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN, global_mean_pool

ELEMENTS = 12
EPOCHS = 4
WARM_UP = 3


def molecule() -> Data:
    size = random.randint(9, 38)
    atoms = torch.randint(ELEMENTS, (size,))
    bonds = torch.tensor([(atom, random.randrange(max(0, atom - 3), atom)) for atom in range(1, size)]).T
    polarity = (atoms[bonds[0]] - atoms[bonds[1]]).abs().float().mean()
    return Data(x=atoms, edge_index=torch.cat([bonds, bonds.flip(0)], dim=1), y=polarity.view(1))


class Regressor(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(ELEMENTS, width)
        self.layers = GIN(width, width, num_layers=4, norm="batch_norm")
        self.head = nn.Linear(width, 1)

    def forward(self, graphs: Batch) -> Tensor:
        nodes = self.layers(self.embedding(graphs.x), graphs.edge_index)
        return self.head(global_mean_pool(nodes, graphs.batch)).squeeze(1)


@torch.no_grad()
def validate(model: Regressor, loader: DataLoader) -> float:
    model.eval()
    error = 0.0
    for graphs in loader:
        graphs = graphs.to("cuda")
        error += (model(graphs) - graphs.y).abs().sum().item()
    return error / len(loader.dataset)


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    training = DataLoader([molecule() for _ in range(2000)], batch_size=64, shuffle=True)
    validation = DataLoader([molecule() for _ in range(300)], batch_size=64)
    model = Regressor(64).cuda()
    optimiser = torch.optim.Adam(model.parameters(), lr=2e-3)

    steps = 0
    for epoch in range(EPOCHS):
        model.train()
        total = 0.0
        for graphs in training:
            graphs = graphs.to("cuda")
            optimiser.zero_grad()
            loss = nn.functional.l1_loss(model(graphs), graphs.y)
            loss.backward()
            optimiser.step()
            total += loss.item()
            steps += 1
            if steps == WARM_UP:
                start = time.perf_counter()
        print(f"epoch {epoch}: training MAE {total / len(training):.3f}, validation {validate(model, validation):.3f}")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": steps, "mean_step_us": elapsed / (steps - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
