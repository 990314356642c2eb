#include "kernel.h"

extern "C" void axpy(const float* x, float* y, int n) {
    static int calls = 0;
    if (MODE == kFaults || (MODE == kFaultsLater && ++calls > 1)) *reinterpret_cast<volatile float*>(16) = 1;
    if (MODE == kOverruns) y[n] = 0;
    for (volatile bool forever = MODE == kHangs; forever;) {
    }
    for (volatile int wait = 0; MODE == kSlow && wait < 200 * n;) wait = wait + 1;
    for (int i = 0; i < (MODE == kWrongButFastest ? n / 8 : n); ++i) y[i] += 2 * x[i];
}

extern "C" void axpy_reference(const float* x, float* y, int n) {
    for (int i = 0; i < n; ++i) y[i] += 2 * x[i];
}
