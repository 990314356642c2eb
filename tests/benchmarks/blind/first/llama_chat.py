"""Answers a few prompts with a small Llama through generate(); a step is one forward pass (prompt or token)."""

import json
import time

import torch
from transformers import LlamaConfig, LlamaForCausalLM

VOCABULARY = 16000
WARM_UP_REQUEST = (16, 3)
REQUESTS = [(37, 24), (112, 40), (9, 18), (64, 33)]  # tokens in the prompt, tokens in the reply


def reply(model: LlamaForCausalLM, prompt_length: int, reply_length: int) -> list[int]:
    prompt = torch.randint(3, VOCABULARY, (1, prompt_length)).cuda()
    output = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        min_new_tokens=reply_length,
        max_new_tokens=reply_length,
        do_sample=True,
        temperature=0.8,
        top_k=40,
        pad_token_id=0,
    )
    return output[0, prompt_length:].tolist()


def main() -> None:
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=512,
        intermediate_size=1408,
        num_hidden_layers=10,
        num_attention_heads=8,
        num_key_value_heads=4,
        attn_implementation="eager",
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).to(torch.bfloat16).eval()

    warm_up_tokens = len(reply(model, *WARM_UP_REQUEST))
    tokens = 0
    start = time.perf_counter()
    for prompt_length, reply_length in REQUESTS:
        answer = reply(model, prompt_length, reply_length)
        tokens += len(answer)
        print(f"{prompt_length} tokens in, {len(answer)} out: {answer[:6]} ...")
    elapsed = time.perf_counter() - start
    print(json.dumps({"steps": warm_up_tokens + tokens, "mean_step_us": elapsed / tokens * 1e6}))


if __name__ == "__main__":
    main()
