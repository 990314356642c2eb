// out = relu(x + residual). Each of THREADS threads moves VECTORS pieces of 16 bytes; `count` is a multiple of 4.
extern "C" __global__ void __launch_bounds__(THREADS)
    pointwise_add_relu(const float4* __restrict__ x, const float4* __restrict__ residual, float4* __restrict__ out,
                       long long count) {
    const long long first = static_cast<long long>(blockIdx.x) * THREADS * VECTORS + threadIdx.x;
    float4 a[VECTORS], b[VECTORS];
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        if (first + i * THREADS < count / 4) a[i] = x[first + i * THREADS], b[i] = residual[first + i * THREADS];
    }
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        if (first + i * THREADS >= count / 4) return;
        out[first + i * THREADS] = {fmaxf(a[i].x + b[i].x, 0), fmaxf(a[i].y + b[i].y, 0), fmaxf(a[i].z + b[i].z, 0),
                                    fmaxf(a[i].w + b[i].w, 0)};
    }
}
