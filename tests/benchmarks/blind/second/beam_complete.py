"""Suggests line completions with GPT-2 and beam search; a step is one forward pass (a prompt or a token)."""

import json
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

CONTEXT_LENGTHS = [24, 61, 17, 90, 45, 33, 72]
NEW_TOKENS = 20
BEAMS = 4
END_OF_TEXT = 50256


def suggest(model: GPT2LMHeadModel, context: torch.Tensor) -> list[list[int]]:
    ids = context.unsqueeze(0).to("cuda")
    output = model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        num_beams=BEAMS,
        num_return_sequences=3,
        min_new_tokens=NEW_TOKENS,
        max_new_tokens=NEW_TOKENS,
        no_repeat_ngram_size=3,
        do_sample=False,
        pad_token_id=END_OF_TEXT,
    )
    return output[:, len(context) :].tolist()


def main() -> None:
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config(n_layer=8, n_embd=512, n_head=8)).eval()

    passes = 0
    for request, length in enumerate(CONTEXT_LENGTHS):
        if request == 1:  # The first request warms up.
            start, warm_passes = time.perf_counter(), passes
        suggestions = suggest(model, torch.randint(END_OF_TEXT, (length,)))
        passes += len(suggestions[0])
        print(f"request {request}: {length} tokens of context, best suggestion starts {suggestions[0][:4]}")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": passes, "mean_step_us": elapsed / (passes - warm_passes) * 1e6}))


if __name__ == "__main__":
    main()
