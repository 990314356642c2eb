#include "bf16.h"

extern "C" void gemm_reference(const Bf16* a, const Bf16* b, Bf16* c, int m, int n, int k) {
    for (long row = 0; row < m; ++row) {
        for (long column = 0; column < n; ++column) {
            double sum = 0;
            for (long i = 0; i < k; ++i) sum += static_cast<double>(widen(a[row * k + i])) * widen(b[i * n + column]);
            c[row * n + column] = narrow(static_cast<float>(sum));
        }
    }
}
