"""Runs three Triton kernels from the training of a language model."""

import sys

import torch
import triton
import triton.language as tl

VOCABULARY = 50304
WIDTH = 1024
TOKENS = 32768
STUDENT_WIDTH = 2048
TEACHER_WIDTH = 2176
PARAMETERS = 1 << 26


@triton.jit
def embed_tokens(ids, table, gain, out, token_stride, feature_stride, width: tl.constexpr):
    """Looks up each token in the tied output weights and applies an RMS norm."""
    position = tl.program_id(0)
    features = tl.arange(0, width)
    token = tl.load(ids + position)
    vector = tl.load(table + token * token_stride + features * feature_stride)
    scale = tl.rsqrt(tl.sum(vector * vector, axis=0) * (1.0 / width) + 1e-6)
    normed = vector * scale * tl.load(gain + features)
    tl.store(out + position * width + features, normed.to(tl.bfloat16))


@triton.jit
def cross_moments(
    teacher,
    student,
    out,
    samples,
    rows,
    columns,
    scale,
    block_m: tl.constexpr,
    block_n: tl.constexpr,
    block_k: tl.constexpr,
):
    """Averages the outer products of two sets of activations."""
    m = tl.program_id(0) * block_m + tl.arange(0, block_m)
    n = tl.program_id(1) * block_n + tl.arange(0, block_n)
    k = tl.arange(0, block_k)
    left = teacher + k[None, :] * rows + m[:, None]
    right = student + k[:, None] * columns + n[None, :]
    total = tl.zeros((block_m, block_n), dtype=tl.float32)
    for _ in range(0, samples, block_k):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += block_k * rows
        right += block_k * columns
    tl.store(out + m[:, None] * columns + n[None, :], (total * scale).to(tl.bfloat16))


@triton.jit
def adamw_update(weights, grads, first, second, rate, decay, block: tl.constexpr):
    """Applies one AdamW step, with the bias correction folded into the rate."""
    index = tl.program_id(0) * block + tl.arange(0, block)
    weight = tl.load(weights + index)
    grad = tl.load(grads + index)
    mean = 0.9 * tl.load(first + index) + 0.1 * grad
    square = 0.95 * tl.load(second + index) + 0.05 * grad * grad
    tl.store(weights + index, weight * decay - rate * mean * tl.rsqrt(square + 1e-16))
    tl.store(first + index, mean)
    tl.store(second + index, square)


def main() -> None:
    """Makes the data and runs the main loop."""
    passes = int(sys.argv[1]) if len(sys.argv) > 1 else 1200
    torch.manual_seed(0)

    ids = torch.randint(VOCABULARY, (TOKENS,), device="cuda", dtype=torch.int32)
    head = torch.randn(WIDTH, VOCABULARY, device="cuda")
    table = head.t()
    gain = torch.ones(WIDTH, device="cuda")
    embedded = torch.zeros(TOKENS, WIDTH, device="cuda", dtype=torch.bfloat16)

    teacher = torch.randn(TOKENS, TEACHER_WIDTH, device="cuda", dtype=torch.bfloat16)
    student = torch.randn(TOKENS, STUDENT_WIDTH, device="cuda", dtype=torch.bfloat16)
    moments = torch.zeros(TEACHER_WIDTH, STUDENT_WIDTH, device="cuda", dtype=torch.bfloat16)

    weights = torch.randn(PARAMETERS, device="cuda")
    grads = torch.randn(PARAMETERS, device="cuda")
    first = torch.zeros_like(weights)
    second = torch.zeros_like(weights)
    torch.cuda.synchronize()

    for _ in range(passes):
        embed_tokens[(TOKENS,)](ids, table, gain, embedded, table.stride(0), table.stride(1), width=WIDTH)
        cross_moments[(TEACHER_WIDTH // 128, STUDENT_WIDTH // 256)](
            teacher,
            student,
            moments,
            TOKENS,
            TEACHER_WIDTH,
            STUDENT_WIDTH,
            1.0 / TOKENS,
            block_m=128,
            block_n=256,
            block_k=64,
            num_warps=8,
            num_stages=4,
        )
        adamw_update[(PARAMETERS // 1024,)](weights, grads, first, second, 1e-4, 0.99999, block=1024)
        torch.cuda.synchronize()

    print(f"{passes} passes:", embedded[0, 0].item(), moments[0, 0].item(), weights[0].item())


if __name__ == "__main__":
    main()
