"""Runs one of three small compiled models, and prints the numbers that its first steps give and its step's time."""

import argparse
import json
import sys

import torch
from step_timing import median_step_us
from torch.nn import functional

TURN_SECONDS = 1  # The clock of a GPU at its power cap rises and falls about once in that time.


def training_step(model, loss_of, *batch):
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step():
        loss = loss_of(*batch)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return loss.detach()

    return step


def convolutional(compiled):
    """The first two stages of timm's ConvNeXt, with one block in each."""
    from timm.models.convnext import ConvNeXt

    model = ConvNeXt(depths=(1, 1, 0, 0), dims=(48, 96, 96, 96), num_classes=96).cuda()
    model.stages = model.stages[:2]

    def loss_of(images, targets):
        with torch.autocast("cuda", torch.bfloat16):
            return functional.cross_entropy(model(images), targets)

    images, targets = torch.randn(384, 3, 224, 224, device="cuda"), torch.randint(96, (384,), device="cuda")
    return training_step(model, compiled(loss_of), images, targets)


def transformer(compiled):
    """Hugging Face's Llama, with one layer."""
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 768, "intermediate_size": 2048, "num_attention_heads": 12, "vocab_size": 8192}
    model = LlamaForCausalLM(LlamaConfig(num_hidden_layers=1, use_cache=False, **sizes)).cuda()

    def loss_of(tokens):
        with torch.autocast("cuda", torch.bfloat16):
            return model(input_ids=tokens, labels=tokens).loss

    return training_step(model, compiled(loss_of), torch.randint(8192, (48, 1024), device="cuda"))


def decoder(compiled):
    """One token for each of a batch of sequences, attending to a full cache that the layers share."""
    batch, heads, depth, cached = 128, 16, 64, 4096
    width = heads * depth

    def random(*shape):
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) / shape[-1] ** 0.5

    keys, values = (random(batch, heads, cached, depth) for _ in range(2))
    layers = [(random(width, width), random(2 * width, width)) for _ in range(4)]

    @compiled
    def next_state(x):
        for query, gated in layers:
            q = functional.linear(functional.rms_norm(x, (width,)), query).view(batch, heads, 1, depth)
            weights = (q * keys).sum(-1).float().softmax(-1)
            x = x + (weights[..., None] * values).sum(-2).flatten(1).to(x.dtype)
            gate, value = functional.linear(functional.rms_norm(x, (width,)), gated).chunk(2, -1)
            x = x + functional.silu(gate) * value
        return x

    state = random(batch, width)
    return lambda: next_state(state)


def main():
    models = {one.__name__: one for one in (convolutional, transformer, decoder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models)
    parser.add_argument("--mode", help="of torch.compile")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--turns", action="store_true", help="time the step for each line of input")
    options = parser.parse_args()
    torch.manual_seed(0)
    step = models[options.model](lambda function: torch.compile(function, mode=options.mode))
    results = torch.cat([step().flatten()[:256].clone() for _ in range(5)]).float().tolist()
    if not options.turns:
        print(json.dumps({"results": results, "step_us": median_step_us(step, options.seconds)}), flush=True)
        return
    print(json.dumps({"results": results}), flush=True)
    for _ in sys.stdin:
        print(median_step_us(step, TURN_SECONDS), flush=True)


if __name__ == "__main__":
    main()
