// One thread for each element of C, with nothing clever.

__device__ float widen(unsigned short value) { return __uint_as_float(static_cast<unsigned>(value) << 16); }

extern "C" __global__ void gemm_reference(const unsigned short* a, const unsigned short* b, unsigned short* c, int m,
                                          int n, int k) {
    const long long column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (long long i = 0; i < k; ++i) sum += widen(a[row * k + i]) * widen(b[i * n + column]);
    const unsigned bits = __float_as_uint(sum);
    c[row * n + column] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
