#pragma once

#include "model/core/metrics.h"
#include "model/kernel/kernel_profile.h"
#include "model/run/params.h"

namespace ks {

/// A config's status is kOk, or one word for why not. Other tuners' files may bring other words.
namespace status {
constexpr const char* kOk = "ok";
constexpr const char* kPending = "pending";
constexpr const char* kCompile = "compile";     ///< It does not compile or load.
constexpr const char* kResources = "resources"; ///< It needs more than the device has.
constexpr const char* kSpills = "spills";
constexpr const char* kEmpty = "empty";     ///< Its grid has no blocks.
constexpr const char* kInvalid = "invalid"; ///< The workload's expressions or arguments do not fit it.
constexpr const char* kWrong = "wrong";
constexpr const char* kOverrun = "overrun"; ///< It wrote outside its buffers.
constexpr const char* kFault = "fault";
constexpr const char* kTimeout = "timeout";
constexpr const char* kUnmeasured = "unmeasured"; ///< Its timing records were lost again and again.
constexpr const char* kUntried = "untried";       ///< The time budget ran out, or the case could not be set up.
constexpr const char* kFailed = "failed";         ///< Another tuner says so, and no more.
constexpr const char* kCancelled = "cancelled";
} // namespace status

/// How a tuner that kept no samples describes their spread.
struct StatedSpread {
    std::optional<double> lowUs, highUs;     ///< Triton's 20th and 80th percentiles.
    std::optional<double> relativeDeviation; ///< NVBench's, with its number of samples.
    std::optional<int> count;
    bool operator==(const StatedSpread&) const = default;
};

struct Config {
    std::string name;
    Params params;
    std::vector<std::string> lists; ///< The named lists that hold it.
    std::string status = status::kPending;
    std::string message;
    bool baseline = false; ///< A library's kernel, shown for scale; it cannot win.
    bool verified = false;
    bool chosen = false; ///< By the exported program, or by the tuner that wrote the file.
    std::vector<double> samplesUs;
    std::optional<double> statedUs;    ///< Where a tuner recorded one time and no samples.
    std::optional<int> droppedInRound; ///< It lost the race early, so it has fewer samples.

    std::optional<int> registers;
    std::optional<int> spills;
    std::optional<int> sharedBytes;
    std::optional<int> blocks, threads;     ///< Of its grid, and in each block; nothing if it has several launches.
    std::optional<double> occupancyPercent; ///< Theoretical.
    std::optional<double> bytes;            ///< Moved by one launch.
    std::optional<double> flops;
    Metrics metrics; ///< Of one launch.
    StatedSpread spread;
    std::vector<KernelProfile> profiles; ///< With `bench --stalls`, one for each of its kernels.
    std::vector<std::string>
        wrongOn; ///< The kernel's other shapes on which its output was wrong; see markWrongElsewhere().

    bool ok() const { return status == status::kOk; }
    bool operator==(const Config&) const = default;
};

/// One kernel on one shape.
struct Case {
    std::string kernel;
    std::string kind;
    std::string hash; ///< Inductor's kernel_hash, or its first letters.
    std::string code; ///< A digest of the kernel's source. Where two runs' differ, their configs are no controls.
    std::string shape;
    Params dimensions;
    std::vector<std::string> dataTypes;
    std::string layout;    ///< Its operands' strides, where the tuner gives them.
    std::string reference; ///< What the configs were checked against; "unverified" for nothing.
    std::string message;   ///< Why it has no winner, or why its race ended early.
    bool cached = false;
    std::optional<int> clockMhz;
    std::optional<int> multiprocessors, capability; ///< Of the GPU that timed it; 90 for compute capability 9.0.
    std::vector<Config> configs;

    bool operator==(const Case&) const = default;
};

/// The workload's kernels run in order, timed as Inductor times a module.
struct WholeTiming {
    std::string shape;
    int times = 0;
    std::vector<double> passUs; ///< For each batch of `times` passes, the wall time of one.
    std::optional<double> baselineUs;
    double peakBytes = 0;
    std::vector<std::string> configs;    ///< "kernel: config", in launch order.
    std::vector<std::string> mismatches; ///< Against the same order run on references.
    bool verified = false;

    bool operator==(const WholeTiming&) const = default;
};

/// Benchmark results. Immutable once shared.
struct Run {
    std::string source; ///< The file it was read from, or the workload that was run.
    std::string workload;
    std::string tool = "kernelscope";
    std::string created; ///< UTC, ISO 8601.
    std::string backend;
    std::string device;
    std::string driver;
    std::string compiler;
    std::string timing;             ///< cupti, events or clock.
    std::string cache;              ///< cold, warm or replayed.
    std::optional<double> peakGbps; ///< From the data sheet, or the user.
    std::optional<double> copyGbps; ///< Measured in this run, counting bytes read and written.
    bool cancelled = false;
    std::vector<std::string> warnings;
    std::vector<std::string> guessedParameters; ///< A table's columns that may as well be part of the shape.

    struct Seconds {
        double compiling = 0, checking = 0, measuring = 0, total = 0;
        double preparing = 0; ///< Filling buffers, and running or reading the reference.
        bool operator==(const Seconds&) const = default;
    } seconds;

    std::vector<Case> cases;
    std::vector<WholeTiming> whole;

    /// What bandwidth is judged against: the data sheet's figure, or failing that the measured copy rate.
    std::optional<double> referenceGbps() const { return peakGbps ? peakGbps : copyGbps; }
    bool operator==(const Run&) const = default;
};

} // namespace ks
