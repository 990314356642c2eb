// What the suite's kernels must compute, one element or one row at a time. Both back ends use these: on a GPU each
// index is a thread, and on the CPU a turn of a loop.
#pragma once

#ifdef __CUDACC__
#define REFERENCE extern "C" __global__ void
#define FOR_EACH(index, count) if (const long long index = blockIdx.x * 1LL * blockDim.x + threadIdx.x; index < (count))
#else
#define REFERENCE extern "C" void
#define FOR_EACH(index, count) for (long long index = 0; index < (count); ++index)
extern "C" double exp(double) noexcept;
#endif

REFERENCE add_relu_reference(const float* x, const float* residual, float* out, long long count) {
    FOR_EACH(i, count) out[i] = x[i] + residual[i] > 0 ? x[i] + residual[i] : 0;
}

REFERENCE sum_squares_reference(const float* x, float* sums, int rows, int length) {
    FOR_EACH(row, rows) {
        double sum = 0;
        for (int i = 0; i < length; ++i) sum += static_cast<double>(x[row * length + i]) * x[row * length + i];
        sums[row] = static_cast<float>(sum);
    }
}

REFERENCE softmax_reference(const float* x, float* out, int rows, int length) {
    FOR_EACH(row, rows) {
        double sum = 0;
        for (int i = 0; i < length; ++i) sum += exp(static_cast<double>(x[row * length + i]));
        for (int i = 0; i < length; ++i)
            out[row * length + i] = static_cast<float>(exp(static_cast<double>(x[row * length + i])) / sum);
    }
}

REFERENCE cumsum_reference(const int* __restrict__ x, int* __restrict__ out, int rows, int length) {
    FOR_EACH(row, rows) {
        int sum = 0;
        for (int i = 0; i < length; ++i) out[row * length + i] = sum += x[row * length + i];
    }
}

REFERENCE sgd_reference(float* weights, const float* gradients, int count, float rate) {
    FOR_EACH(i, count) weights[i] -= rate * gradients[i];
}
