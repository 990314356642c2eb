"""Trains a PyTorch Geometric attention network to flag accounts in a payment graph; a step is one full-batch epoch."""

import json
import tempfile
import time
from pathlib import Path

import torch
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.nn import GATv2Conv
from torch_geometric.utils import dropout_edge

ACCOUNTS = 200_000
PAYMENTS = 2_400_000
FEATURES = 48
EPOCHS = 27
WARM_UP = 3


class Detector(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = GATv2Conv(FEATURES, 32, heads=4, residual=True)
        self.second = GATv2Conv(128, 32, heads=4, residual=True)
        self.head = torch.nn.Linear(128, 2)

    def forward(self, x: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        x = functional.elu(self.first(x, edges))
        x = functional.dropout(x, 0.2, self.training)
        return self.head(functional.elu(self.second(x, edges)))


def payment_graph() -> Data:
    x = torch.randn(ACCOUNTS, FEATURES)
    return Data(
        x=x,
        edge_index=torch.randint(ACCOUNTS, (2, PAYMENTS)),
        y=(x[:, :4].sum(1) > 2).long(),
        train_mask=torch.rand(ACCOUNTS) < 0.7,
    )


@torch.no_grad()
def validate(model: Detector, graph: Data) -> float:
    model.eval()
    right = model(graph.x, graph.edge_index).argmax(1) == graph.y
    return right[~graph.train_mask].float().mean().item()


def main() -> None:
    torch.manual_seed(0)
    graph = payment_graph().to("cuda")
    model = Detector().to("cuda")
    optimiser = torch.optim.Adam(model.parameters(), lr=5e-3)

    best = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for epoch in range(EPOCHS):
            if epoch == WARM_UP:
                torch.cuda.synchronize()
                start = time.perf_counter()
            model.train()
            optimiser.zero_grad()
            edges, _ = dropout_edge(graph.edge_index, p=0.15)
            loss = functional.cross_entropy(model(graph.x, edges)[graph.train_mask], graph.y[graph.train_mask])
            loss.backward()
            optimiser.step()
            if epoch % 7 == 0:
                score = validate(model, graph)
                print(f"epoch {epoch}: loss {loss.item():.4f}, validation accuracy {score:.3f}")
                if score > best:
                    best = score
                    torch.save(model.state_dict(), Path(folder, "best.pt"))
        torch.cuda.synchronize()
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": EPOCHS, "mean_step_us": elapsed / (EPOCHS - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
