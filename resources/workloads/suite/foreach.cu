// One launch updates three tensors of different sizes in place: weight -= rate * gradient. Sizes are multiples of 4.
extern "C" __global__ void __launch_bounds__(THREADS)
    foreach_sgd(float4* weight0, const float4* gradient0, int size0, float4* weight1, const float4* gradient1,
                int size1, float4* weight2, const float4* gradient2, int size2, float rate) {
    constexpr int kPerBlock = 4 * THREADS * VECTORS;
    const int blocks0 = (size0 + kPerBlock - 1) / kPerBlock, blocks1 = (size1 + kPerBlock - 1) / kPerBlock;
    const int tensor = blockIdx.x < blocks0 ? 0 : blockIdx.x < blocks0 + blocks1 ? 1 : 2;
    float4* weight = tensor == 0 ? weight0 : tensor == 1 ? weight1 : weight2;
    const float4* gradient = tensor == 0 ? gradient0 : tensor == 1 ? gradient1 : gradient2;
    const int size = tensor == 0 ? size0 : tensor == 1 ? size1 : size2;
    const int first =
        (blockIdx.x - (tensor > 0 ? blocks0 : 0) - (tensor > 1 ? blocks1 : 0)) * THREADS * VECTORS + threadIdx.x;
#pragma unroll
    for (int i = first; i < first + THREADS * VECTORS; i += THREADS) {
        if (i >= size / 4) return;
        const float4 w = weight[i], g = gradient[i];
        weight[i] = {w.x - rate * g.x, w.y - rate * g.y, w.z - rate * g.z, w.w - rate * g.w};
    }
}
