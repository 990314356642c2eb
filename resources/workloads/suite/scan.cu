// The running sum of each of a few very long rows. A row is split into pieces of PIECE elements: one launch sums the
// pieces, and a second scans each from the total of those before it. No block waits for another.
// `length` is a multiple of 4.
#include "block.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    split_scan_totals(const int4* __restrict__ x, int* totals, int length) {
    const int4* row = x + static_cast<long long>(blockIdx.y) * (length / 4);
    const int end = min(length, (blockIdx.x + 1) * PIECE) / 4;
    int sum = 0;
    for (int i = blockIdx.x * (PIECE / 4) + threadIdx.x; i < end; i += THREADS)
        sum += row[i].x + row[i].y + row[i].z + row[i].w;
    sum = blockSum(sum);
    if (threadIdx.x == 0) totals[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    split_scan_pieces(const int4* __restrict__ x, const int* totals, int4* __restrict__ out, int length) {
    __shared__ int ofWarps[THREADS / 32];
    const long long rowStart = static_cast<long long>(blockIdx.y) * (length / 4);
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int carried = 0;
    for (int piece = threadIdx.x; piece < blockIdx.x; piece += THREADS)
        carried += totals[blockIdx.y * gridDim.x + piece];
    carried = blockSum(carried);

    const int end = min(length, (blockIdx.x + 1) * PIECE) / 4;
    for (int first = blockIdx.x * (PIECE / 4); first < end; first += THREADS) {
        const int i = first + threadIdx.x;
        int4 v = i < end ? x[rowStart + i] : int4{0, 0, 0, 0};
        v.y += v.x, v.z += v.y, v.w += v.z;
        int inWarp = v.w;
        for (int distance = 1; distance < 32; distance *= 2) {
            const int earlier = __shfl_up_sync(kAllLanes, inWarp, distance);
            if (lane >= distance) inWarp += earlier;
        }
        __syncthreads();
        if (lane == 31) ofWarps[warp] = inWarp;
        __syncthreads();
        int before = carried + inWarp - v.w;
        for (int other = 0; other < THREADS / 32; ++other) {
            before += other < warp ? ofWarps[other] : 0;
            carried += ofWarps[other];
        }
        if (i < end) out[rowStart + i] = {v.x + before, v.y + before, v.z + before, v.w + before};
    }
}
