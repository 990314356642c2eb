"""Rank synthetic patent abstracts against new claims with an ELECTRA cross-encoder."""

import time

import torch
from transformers import ElectraConfig, ElectraForSequenceClassification

CLAIMS = 64
CANDIDATES = 256
CLAIM_TOKENS = 32
ABSTRACT_TOKENS = 96
SHORTLIST = 10


def score(model, claim, abstracts):
    pairs = torch.cat([claim.expand(len(abstracts), -1), abstracts], dim=1)
    return model(input_ids=pairs).logits.squeeze(1).float()


def shortlist(numbers, scores):
    relevance = dict(zip(numbers, scores, strict=True))
    return sorted(relevance, key=relevance.get, reverse=True)[:SHORTLIST]


@torch.inference_mode()
def main():
    torch.manual_seed(0)
    config = ElectraConfig(num_hidden_layers=6, num_labels=1, initializer_range=0.08)
    model = ElectraForSequenceClassification(config).to("cuda", torch.float16).eval()
    claims = torch.randint(1000, config.vocab_size, (CLAIMS, CLAIM_TOKENS), device="cuda")
    abstracts = torch.randint(1000, config.vocab_size, (CANDIDATES, ABSTRACT_TOKENS), device="cuda")
    numbers = [f"EP{3_100_000 + 37 * n}" for n in range(CANDIDATES)]
    score(model, claims[0], abstracts)
    torch.cuda.synchronize()

    reports = []
    start = time.perf_counter()
    for claim in claims:
        scores = score(model, claim, abstracts)
        reports.append(shortlist(numbers, scores))
    elapsed = time.perf_counter() - start
    cited = {number for report in reports for number in report}
    print(f"{len(reports)} claims in {elapsed:.2f} s, {len(cited)} patents cited")


if __name__ == "__main__":
    main()
