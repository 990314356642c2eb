// A native program that stands in for one with CUDA calls. After each phase it prints what the walker has found.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

extern "C" const char* probeStart(const char*);
extern "C" unsigned probeStack();
extern "C" const char* probeTake();

namespace {

/// Like a kernel's launch, it has more arguments than fit in registers.
[[gnu::noipa]] unsigned launch(int a, int b, int c, int d, int e, int f, int g, int h) {
    return probeStack() + a + b + c + d + e + f + g + h;
}

int compare(const void* one, const void* other) {
    return *static_cast<const int*>(one) - *static_cast<const int*>(other);
}

void endPhase() {
    probeStack();
    usleep(20'000);
    std::puts(probeTake());
}

} // namespace

int main() {
    std::vector<int> numbers(4'000'000);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int>(i * 7919 % 1'000'003);
    const int zeroes = open("/dev/zero", O_RDONLY);
    probeStart("");

    launch(1, 2, 3, 4, 5, 6, 7, 8);
    usleep(300'000); // Sleeps
    endPhase();

    launch(1, 2, 3, 4, 5, 6, 7, 8);
    std::qsort(numbers.data(), numbers.size(), sizeof(int), compare); // Sorts
    endPhase();

    launch(1, 2, 3, 4, 5, 6, 7, 8);
    for (int pass = 0; pass < 400 && read(zeroes, numbers.data(), numbers.size() * sizeof(int)) > 0;) ++pass; // Reads
    endPhase();

    launch(1, 2, 3, 4, 5, 6, 7, 8);
    close(zeroes);
    volatile unsigned sum = 0;
    for (unsigned pass = 0; pass < 500'000'000; ++pass) sum = sum + pass;
    endPhase();
}
