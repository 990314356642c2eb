"""Learn a codebook for synthetic speech features with k-means."""

import argparse
import time

import torch


def make_features(frames, width):
    sounds = torch.randn(500, width, device="cuda")
    spoken = torch.randint(len(sounds), (frames,), device="cuda")
    return sounds[spoken] + 0.7 * torch.randn(frames, width, device="cuda")


def assign(features, codebook):
    bias = (-0.5 * codebook.square().sum(dim=1)).half()
    weights = codebook.half()
    return torch.cat([torch.addmm(bias, chunk, weights.T).argmax(dim=1) for chunk in features.split(250_000)])


def recentre(features, codes, size):
    sums = features.new_zeros(size, features.shape[1]).index_add_(0, codes, features)
    counts = features.new_zeros(size).index_add_(0, codes, features.new_ones(len(codes)))
    codebook = sums / counts.clamp(min=1).unsqueeze(1)
    spares = features[torch.randint(len(features), (size,), device="cuda")]
    for code, unused in enumerate(counts == 0):
        if unused:
            codebook[code] = spares[code]
    return codebook


def distortion(features, codebook):
    return (features - codebook[assign(features.half(), codebook)]).square().mean().item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--iterations", type=int, default=45)
    args = parser.parse_args()

    torch.manual_seed(0)
    features = make_features(args.frames, args.width)
    halves = features.half()
    codebook = features[: args.size].clone()
    print(f"initial distortion {distortion(features, codebook):.4f}")

    start = time.perf_counter()
    for _ in range(args.iterations):
        codes = assign(halves, codebook)
        codebook = recentre(features, codes, args.size)
    final = distortion(features, codebook)
    print(f"{args.iterations} iterations in {time.perf_counter() - start:.2f} s, distortion {final:.4f}")


if __name__ == "__main__":
    main()
