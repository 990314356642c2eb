"""Fine-tune a BERT encoder to sort synthetic contract clauses by type."""

import time

import torch
import torch.nn.functional as F
from transformers import BertConfig, BertForSequenceClassification

BATCH = 8
TOKENS = 512
VOCABULARY = 8192
TYPES = 16
SECONDS = 3.0


def draw_clauses():
    tokens = torch.randint(1, VOCABULARY, (BATCH, TOKENS), device="cuda")
    return tokens, tokens[:, 1] % TYPES


def train_step(model, optimizer):
    tokens, types = draw_clauses()
    with torch.autograd.graph.save_on_cpu():
        logits = model(input_ids=tokens).logits
    loss = F.cross_entropy(logits.float(), types)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def main():
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=VOCABULARY,
        num_hidden_layers=3,
        num_labels=TYPES,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    model = BertForSequenceClassification(config).to("cuda", torch.bfloat16).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    train_step(model, optimizer)
    torch.cuda.synchronize()

    steps = 0
    start = time.perf_counter()
    while steps < 25 or time.perf_counter() - start < SECONDS:
        loss = train_step(model, optimizer)
        steps += 1
    final = loss.item()
    print(f"{steps} steps in {time.perf_counter() - start:.2f} s, loss {final:.3f}")


if __name__ == "__main__":
    main()
