// C[M,N] = A[M,K] B[K,N] in bf16 with fp32 accumulation, all row-major. N and K must be multiples of 8.
// Tensor cores through mma.sync, fed by a cp.async pipeline, so it needs compute capability 8.0.
// Config: BLOCK_M, BLOCK_N, BLOCK_K, num_stages, num_warps.

using Bf16 = unsigned short;

constexpr int kThreads = 32 * num_warps;

// Halves the longer side of the tile until each warp has a part: the squarer, the fewer loads for each product.
__host__ __device__ constexpr int warpsAlongM() {
    int m = 1, n = 1;
    while (m * n < num_warps) (BLOCK_M / m >= BLOCK_N / n ? m : n) *= 2;
    return m;
}
constexpr int kWarpsM = warpsAlongM(), kWarpsN = num_warps / kWarpsM;
constexpr int kWarpRows = BLOCK_M / kWarpsM, kWarpColumns = BLOCK_N / kWarpsN;
constexpr int kTilesM = kWarpRows / 16, kTilesN = kWarpColumns / 16, kSteps = BLOCK_K / 16;
constexpr int kBytesA = BLOCK_M * BLOCK_K * 2, kStageBytes = kBytesA + BLOCK_K * BLOCK_N * 2;
static_assert(kTilesM > 0 && kTilesN > 0 && kSteps > 0, "each warp needs a 16 x 16 x 16 tile at least");

// Where a 16-byte chunk of a tile lies. Chunks are permuted so that the eight rows of an ldmatrix hit all banks.
template <int kColumns>
__device__ __forceinline__ unsigned chunkOffset(int row, int chunk) {
    constexpr int kChunks = kColumns / 8;
    constexpr int kRowsPerLine = kChunks < 8 ? 8 / kChunks : 1;
    return (row * kChunks + (chunk ^ (row / kRowsPerLine % (8 / kRowsPerLine)))) * 16;
}

// One thread's share of copying tiles of a matrix to shared memory. What lies outside the matrix reads as zero.
template <int kRows, int kColumns>
struct TileCopier {
    static constexpr int kChunks = kColumns / 8;
    static constexpr int kRowStep = kThreads / kChunks;
    static constexpr int kCopies = (kRows + kRowStep - 1) / kRowStep;
    static_assert(kRowStep > 0, "a row of the tile has more chunks than the block has threads");

    const Bf16* source;
    int stride, rowsLeft, columnsLeft;

    __device__ TileCopier(const Bf16* matrix, int rows, int columns, int firstRow, int firstColumn) : stride(columns) {
        const int row = firstRow + threadIdx.x / kChunks, column = firstColumn + threadIdx.x % kChunks * 8;
        source = matrix + static_cast<long long>(row) * columns + column;
        rowsLeft = rows - row;
        columnsLeft = columns - column;
    }

    __device__ __forceinline__ void copy(unsigned tile, int part, int parts) const {
#pragma unroll
        for (int i = 0; i < kCopies; ++i) {
            const int row = threadIdx.x / kChunks + i * kRowStep;
            if (i % parts != part || (kRows % kRowStep != 0 && row >= kRows)) continue;
            const int bytes = i * kRowStep < rowsLeft && columnsLeft > 0 ? 16 : 0;
            const unsigned offset =
                kRowStep % 8 == 0
                    ? chunkOffset<kColumns>(threadIdx.x / kChunks, threadIdx.x % kChunks) + i * kRowStep * kChunks * 16
                    : chunkOffset<kColumns>(row, threadIdx.x % kChunks);
            asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(tile + offset),
                         "l"(source + i * kRowStep * stride), "r"(bytes));
        }
    }

    __device__ void moveRight() { source += kColumns, columnsLeft -= kColumns; }
    __device__ void moveDown() { source += kRows * stride, rowsLeft -= kRows; }
};

struct Fragments {
    unsigned a[kTilesM][4], b[kTilesN][4];
};

__device__ __forceinline__ void loadFragments(Fragments& f, unsigned stage, unsigned offsetA, unsigned offsetB,
                                              int step) {
#pragma unroll
    for (int i = 0; i < kTilesM; ++i) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.a[i][0]), "=r"(f.a[i][1]), "=r"(f.a[i][2]), "=r"(f.a[i][3])
                     : "r"(stage + (offsetA ^ step * 32) + i * 16 * BLOCK_K * 2));
    }
#pragma unroll
    for (int j = 0; j < kTilesN; ++j) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.b[j][0]), "=r"(f.b[j][1]), "=r"(f.b[j][2]), "=r"(f.b[j][3])
                     : "r"(stage + kBytesA + (offsetB ^ j * 32) + step * 16 * BLOCK_N * 2));
    }
}

__device__ __forceinline__ void multiply(float (&sums)[kTilesM][2 * kTilesN][4], const Fragments& f) {
#pragma unroll
    for (int j = 0; j < 2 * kTilesN; ++j) {
#pragma unroll
        for (int i = 0; i < kTilesM; ++i) {
            float* d = sums[i][j];
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
                         "%9}, {%0, %1, %2, %3};"
                         : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                         : "r"(f.a[i][0]), "r"(f.a[i][1]), "r"(f.a[i][2]), "r"(f.a[i][3]), "r"(f.b[j / 2][j % 2 * 2]),
                           "r"(f.b[j / 2][j % 2 * 2 + 1]));
        }
    }
}

__device__ __forceinline__ void commitCopies() { asm volatile("cp.async.commit_group;"); }

template <int kStillPending>
__device__ __forceinline__ void awaitCopies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStillPending) : "memory");
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gemm_bf16(const Bf16* a, const Bf16* b, Bf16* c, int m, int n, int k) {
    extern __shared__ __align__(128) unsigned char memory[];
    const unsigned shared = static_cast<unsigned>(__cvta_generic_to_shared(memory));

    // Blocks that run together cover a patch of C eight tiles high, so that they share rows and columns in L2.
    constexpr int kGroup = 8;
    const int blocksM = (m + BLOCK_M - 1) / BLOCK_M, blocksN = (n + BLOCK_N - 1) / BLOCK_N;
    const int groupStart = blockIdx.x / (kGroup * blocksN) * kGroup, inGroup = blockIdx.x % (kGroup * blocksN);
    const int groupHeight = min(kGroup, blocksM - groupStart);
    const int firstRow = (groupStart + inGroup % groupHeight) * BLOCK_M, firstColumn = inGroup / groupHeight * BLOCK_N;

    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int warpRow = warp / kWarpsN * kWarpRows, warpColumn = warp % kWarpsN * kWarpColumns;
    const unsigned offsetA = chunkOffset<BLOCK_K>(warpRow + lane % 16, lane / 16);
    const unsigned offsetB = chunkOffset<BLOCK_N>(lane % 16, warpColumn / 8 + lane / 16);

    TileCopier<BLOCK_M, BLOCK_K> copierA(a, m, k, firstRow, 0);
    TileCopier<BLOCK_K, BLOCK_N> copierB(b, k, n, 0, firstColumn);
    unsigned reading = shared, writing = shared;
    const auto advance = [&](unsigned& stage) {
        stage = stage + kStageBytes == shared + num_stages * kStageBytes ? shared : stage + kStageBytes;
    };
    const auto copyPart = [&](int part, int parts) {
        copierA.copy(writing, part, parts);
        copierB.copy(writing + kBytesA, part, parts);
        if (part + 1 < parts) return;
        commitCopies();
        copierA.moveRight();
        copierB.moveDown();
        advance(writing);
    };

    float sums[kTilesM][2 * kTilesN][4] = {};
    Fragments fragments[2];
    for (int stage = 0; stage + 1 < num_stages; ++stage) copyPart(0, 1);
    if constexpr (num_stages > 1 && kSteps > 1) {
        // Each step loads the next one's fragments, and starts a part of a later tile's copy, before it multiplies.
        constexpr int kParts = num_stages > 2 ? kSteps - 1 : 1;
        awaitCopies<num_stages - 2>();
        loadFragments(fragments[0], reading, offsetA, offsetB, 0);
#pragma unroll 1
        for (int done = 0; done < k; done += BLOCK_K) {
#pragma unroll
            for (int step = 0; step < kSteps; ++step) {
                if (step == kSteps - 1) {
                    awaitCopies<num_stages - 2>();
                    advance(reading);
                }
                loadFragments(fragments[(step + 1) % 2], reading, offsetA, offsetB, (step + 1) % kSteps);
                if (step < kParts) copyPart(step, kParts);
                multiply(sums, fragments[step % 2]);
            }
        }
    } else {
#pragma unroll 1
        for (int done = 0; done < k; done += BLOCK_K) {
            copyPart(0, 1);
            awaitCopies<num_stages - 1>();
#pragma unroll
            for (int step = 0; step < kSteps; ++step) {
                loadFragments(fragments[0], reading, offsetA, offsetB, step);
                multiply(sums, fragments[0]);
            }
            advance(reading);
            __syncthreads();
        }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");

#pragma unroll
    for (int i = 0; i < 2 * kTilesM; ++i) {
        const int row = firstRow + warpRow + i * 8 + lane / 4;
#pragma unroll
        for (int j = 0; j < 2 * kTilesN; ++j) {
            const int column = firstColumn + warpColumn + j * 8 + lane % 4 * 2;
            unsigned pair;
            asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
                : "=r"(pair)
                : "f"(sums[i / 2][j][i % 2 * 2 + 1]), "f"(sums[i / 2][j][i % 2 * 2]));
            if (row < m && column < n)
                *reinterpret_cast<unsigned*>(c + static_cast<long long>(row) * n + column) = pair;
        }
    }
}
