// The suite's kernels for one CPU core. LANES is how many elements a loop handles at once; sizes are multiples of it.

extern "C" void pointwise_add_relu(const float* __restrict__ x, const float* __restrict__ residual,
                                   float* __restrict__ out, long long count) {
    for (long long first = 0; first < count; first += LANES) {
        for (long long i = first; i < first + LANES; ++i) out[i] = x[i] + residual[i] > 0 ? x[i] + residual[i] : 0;
        asm(""); // Keeps the compiler from choosing a width of its own.
    }
}

template <class Term>
static float sumOf(int length, Term term) {
    float partial[LANES] = {};
    for (int first = 0; first < length; first += LANES) {
        for (int lane = 0; lane < LANES; ++lane) partial[lane] += term(first + lane);
    }
    float sum = 0;
    for (const float part : partial) sum += part;
    return sum;
}

extern "C" void reduction_sum_squares(const float* x, float* sums, int rows, int length) {
    for (int row = 0; row < rows; ++row, x += length) sums[row] = sumOf(length, [x](int i) { return x[i] * x[i]; });
}

extern "C" void persistent_softmax(const float* __restrict__ x, float* __restrict__ out, int rows, int length) {
    for (int row = 0; row < rows; ++row, x += length, out += length) {
        float most = x[0];
        for (int i = 1; i < length; ++i) most = x[i] > most ? x[i] : most;
        const float scale = 1 / sumOf(length, [&](int i) { return out[i] = __builtin_expf(x[i] - most); });
        for (int i = 0; i < length; ++i) out[i] *= scale;
    }
}

// A row is split into LANES pieces. One pass sums them; a second scans them side by side, each from its own total.
extern "C" void split_scan_totals(const int* x, int* totals, int rows, int length) {
    for (int piece = 0; piece < rows * LANES; ++piece, x += length / LANES) {
        int sum = 0;
        for (int i = 0; i < length / LANES; ++i) sum += x[i];
        totals[piece] = sum;
    }
}

extern "C" void split_scan_pieces(const int* __restrict__ x, const int* totals, int* __restrict__ out, int rows,
                                  int length) {
    const int piece = length / LANES;
    for (int row = 0; row < rows; ++row, x += length, out += length, totals += LANES) {
        int sums[LANES] = {};
        for (int lane = 1; lane < LANES; ++lane) sums[lane] = sums[lane - 1] + totals[lane - 1];
        for (int i = 0; i < piece; ++i) {
            for (int lane = 0; lane < LANES; ++lane) out[lane * piece + i] = sums[lane] += x[lane * piece + i];
        }
    }
}

static void update(float* __restrict__ weight, const float* __restrict__ gradient, int size, float rate) {
    for (int first = 0; first < size; first += LANES) {
        for (int i = first; i < first + LANES; ++i) weight[i] -= rate * gradient[i];
        asm("");
    }
}

extern "C" void foreach_sgd(float* weight0, const float* gradient0, int size0, float* weight1, const float* gradient1,
                            int size1, float* weight2, const float* gradient2, int size2, float rate) {
    update(weight0, gradient0, size0, rate);
    update(weight1, gradient1, size1, rate);
    update(weight2, gradient2, size2, rate);
}
