// benchmark_monkey [SECONDS [SEED]]: the monkey for ten minutes. After each round it closes every tab and weighs the
// heap. Exits with 1 if that grows, and aborts if the window hangs.

#include "tests/app/monkey.h"
#include "app/gui/session/unsaved_files.h"

#include <QApplication>

#include <malloc.h>
#include <unistd.h>

namespace ks::testing {
namespace {

constexpr int kMovesInRound = 250;
constexpr unsigned kHangSeconds = 60;
/// Qt's caches of fonts and icons fill slowly. A leaked document is larger than this within a few rounds.
constexpr double kMostGrowthMb = 2;

double heapMb() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

int run(double seconds, unsigned seed) {
    Monkey monkey(seed);
    std::vector<double> heapsMb;
    for (const Stopwatch elapsed; elapsed.seconds() < seconds || heapsMb.size() < 4;) {
        for (int move = 0; move < kMovesInRound; ++move) {
            alarm(kHangSeconds);
            monkey.act();
        }
        monkey.tidyUp();
        heapsMb.push_back(heapMb());
        fmt::print("{:4.0f} s: heap {:.1f} MB, {} widgets, {} descriptors, {} engines\n", elapsed.seconds(),
                   heapsMb.back(), QApplication::allWidgets().size(), countDescriptors(), countEngines());
        std::fflush(stdout);
    }
    for (const auto& [name, count] : monkey.tally()) fmt::print("{} {}; ", name, count);
    const auto leastOfQuarter = [&](std::size_t quarter) {
        return *std::min_element(heapsMb.begin() + heapsMb.size() * quarter / 4,
                                 heapsMb.begin() + heapsMb.size() * (quarter + 1) / 4);
    };
    const double growthMb = leastOfQuarter(3) - leastOfQuarter(1);
    fmt::print("{} runs and profiles kept\nThe heap grew by {:.1f} MB from the second quarter to the last\n",
               unsaved::all().size(), growthMb);
    return growthMb > kMostGrowthMb ? 1 : 0;
}

} // namespace
} // namespace ks::testing

int main(int argc, char** argv) try {
    ks::testing::isolateFromTheUser();
    const QApplication application(argc, argv);
    return ks::testing::run(argc > 1 ? std::stod(argv[1]) : 600, argc > 2 ? std::stoul(argv[2]) : 1);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
