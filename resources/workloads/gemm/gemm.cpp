// C[M,N] = A[M,K] B[K,N] in bf16 with fp32 accumulation, all row-major, on one CPU core.
// BLOCK_M, BLOCK_N and BLOCK_K size the packed tiles. num_warps is how many rows of C are held in registers at
// once, and num_stages how many rows ahead the packing prefetches.
#include "bf16.h"

using Vector = float __attribute__((vector_size(32), may_alias));

template <int kRows, int kColumns>
static void pack(float (&tile)[kRows][kColumns], const Bf16* matrix, long rows, long columns, long firstRow,
                 long firstColumn) {
    for (long i = 0; i < kRows; ++i) {
        const long width = firstRow + i >= rows               ? 0
                           : columns - firstColumn < kColumns ? columns - firstColumn
                                                              : kColumns;
        const long start = (firstRow + i) * columns + firstColumn;
        if (firstRow + i + num_stages < rows) __builtin_prefetch(matrix + start + num_stages * columns);
        for (long j = 0; j < width; ++j) tile[i][j] = widen(matrix[start + j]);
        for (long j = width; j < kColumns; ++j) tile[i][j] = 0;
    }
}

extern "C" void gemm_bf16(const Bf16* a, const Bf16* b, Bf16* c, int m, int n, int k) {
    alignas(64) static float tileA[BLOCK_M][BLOCK_K], tileB[BLOCK_K][BLOCK_N], sums[BLOCK_M][BLOCK_N];
    static_assert(BLOCK_M % num_warps == 0 && BLOCK_N % 8 == 0);
    for (long row = 0; row < m; row += BLOCK_M) {
        for (long column = 0; column < n; column += BLOCK_N) {
            __builtin_memset(sums, 0, sizeof sums);
            for (long depth = 0; depth < k; depth += BLOCK_K) {
                pack(tileA, a, m, k, row, depth);
                pack(tileB, b, k, n, depth, column);
                for (int i = 0; i < BLOCK_M; i += num_warps) {
                    for (int j = 0; j < BLOCK_N; j += 8) {
                        Vector held[num_warps] = {};
                        for (int p = 0; p < BLOCK_K; ++p) {
                            for (int r = 0; r < num_warps; ++r)
                                held[r] += tileA[i + r][p] * *reinterpret_cast<Vector*>(&tileB[p][j]);
                        }
                        for (int r = 0; r < num_warps; ++r) *reinterpret_cast<Vector*>(&sums[i + r][j]) += held[r];
                    }
                }
            }
            for (long i = 0; i < BLOCK_M && row + i < m; ++i) {
                for (long j = 0; j < BLOCK_N && column + j < n; ++j) c[(row + i) * n + column + j] = narrow(sums[i][j]);
            }
        }
    }
}
