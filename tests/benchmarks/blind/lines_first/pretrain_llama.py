"""Pretrain a small Llama model on synthetic token sequences."""

import gc
import time

import torch
from transformers import LlamaConfig, LlamaForCausalLM

STEPS = 45
REPORT_EVERY = 5
BATCH = 8
CONTEXT = 512
VOCAB = 8192


def build_model():
    config = LlamaConfig(
        vocab_size=VOCAB,
        hidden_size=2048,
        intermediate_size=5504,
        num_hidden_layers=4,
        num_attention_heads=16,
        max_position_embeddings=CONTEXT,
        use_cache=False,
    )
    with torch.device("cuda"):
        return LlamaForCausalLM(config).train()


def train_step(model, optimizer, tokens):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = model(input_ids=tokens, labels=tokens).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    return loss.detach()


def close_window(window, history):
    history.append(torch.stack(window).mean())
    window.clear()
    gc.collect()


def main():
    torch.manual_seed(0)
    model = build_model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    corpus = (torch.rand(STEPS + 1, BATCH, CONTEXT, device="cuda") ** 4 * (VOCAB - 1)).long()
    print(f"initial loss {train_step(model, optimizer, corpus[0]).item():.3f}")

    window, history = [], []
    start = time.perf_counter()
    for step in range(1, STEPS + 1):
        window.append(train_step(model, optimizer, corpus[step]))
        schedule.step()
        if step % REPORT_EVERY == 0:
            close_window(window, history)
    curve = torch.stack(history).tolist()
    print(f"{STEPS} steps in {time.perf_counter() - start:.2f} s")
    print("loss curve:", " ".join(f"{value:.3f}" for value in curve))


if __name__ == "__main__":
    main()
