#pragma once

#include "model/run/params.h"
#include "model/workload/data_type.h"
#include "model/workload/expression.h"
#include "model/workload/tensor_map.h"

#include <array>
#include <map>

namespace ks {

struct BufferSpec {
    enum class Fill { Uniform, Constant, Iota, File };

    std::string name;
    DataType type = DataType::F32;
    std::vector<Expression> shape;
    Fill fill = Fill::Uniform;
    Expression low, high; ///< Uniform draws from [low, high); Constant is `low`.
    std::string file;     ///< A key of WorkloadFiles::data.
};

enum class Access {
    In,
    Out,        ///< Poisoned before a check.
    InOut,      ///< Restored before every launch.
    Accumulate, ///< Zeroed before every launch, and checked.
    Scratch     ///< Zeroed before every launch, and not checked.
};

constexpr bool isChecked(Access access) { return access != Access::In && access != Access::Scratch; }

/// A scalar, or a view of a buffer. The kernel receives a view as a pointer to its first element.
struct ArgumentSpec {
    std::optional<std::size_t> buffer;
    Access access = Access::In;
    Expression offset;                        ///< In elements.
    std::vector<Expression> shape;            ///< Empty: the rest of the buffer.
    std::vector<Expression> strides;          ///< Empty: contiguous.
    std::optional<TensorMapLayout> tensorMap; ///< The kernel then receives a TMA descriptor of the view.
    bool padsWithNan = false;                 ///< What that descriptor reads outside the view; else zeros.

    DataType type = DataType::I32;
    Expression value;
    std::optional<std::uint64_t> bits; ///< Instead of `value`, for what a double cannot hold.
};

struct LaunchSpec {
    std::string entry;
    std::array<Expression, 3> grid{Expression(1), Expression(1), Expression(1)};
    std::array<Expression, 3> block{Expression(1), Expression(1), Expression(1)};
    Expression sharedBytes;
    std::vector<ArgumentSpec> arguments;
    std::optional<Expression> when;  ///< The launch is left out for configs where this is false.
    std::optional<Expression> bytes; ///< Of this launch alone, for profiles.
};

/// Source and the launches that, timed together, make one run of a kernel.
struct ProgramSpec {
    std::string source;               ///< A key of Workload::files.
    std::vector<std::string> headers; ///< Likewise: every file it includes, at any depth.
    std::vector<std::string> includeDirectories;
    std::vector<std::string> options;
    std::vector<std::pair<std::string, Expression>> defines;
    std::vector<LaunchSpec> launches;
    bool isBinary = false; ///< `source` is already compiled.
};

/// A config that was compiled elsewhere, as Triton's are.
struct PrebuiltConfig {
    Params config;
    ProgramSpec program;
    std::string failure; ///< Why it has no binary.
    bool chosen = false; ///< The exported program ran this one.
};

/// What a kernel's outputs held when it ran elsewhere: a reference that needs no code.
struct RecordedOutputs {
    struct Output {
        std::size_t buffer = 0;
        std::string file; ///< A key of WorkloadFiles::data.
        Tolerance tolerance;
    };
    std::string origin; ///< "the program's own run".
    std::vector<Output> outputs;
};

/// Memory that a launch went through shortly before a kernel, in the program that the kernel was exported from.
struct EarlierAccess {
    std::optional<std::size_t> buffer; ///< One of the kernel's own, or else the rest of the program's memory.
    std::size_t offset = 0, bytes = 0;
    bool written = false;
};

/// One way of listing configs: written out, or a product of axes.
struct ConfigList {
    struct Axis {
        std::string name;
        std::vector<Value> values;
        std::optional<Expression> tileOf; ///< Instead of values: powers of two that suit this extent.
        std::int64_t smallestTile = 16, largestTile = 256;
    };

    std::string name; ///< Empty for the unnamed list.
    std::vector<Params> written;
    std::vector<Axis> axes;
    std::vector<Expression> restrictions;
};

/// A row-major product C = A B by the vendor's library.
struct GemmBaseline {
    std::size_t a = 0, b = 0, c = 0; ///< Buffers.
    Expression m, n, k;
};

struct KernelSpec {
    std::string name;
    std::string id; ///< Unique. The name, unless the kernel is there more than once, on other shapes.
    std::string kind;
    std::string hash;    ///< Inductor's kernel_hash.
    Params fixedShape;   ///< The sizes that an exported kernel ran on.
    std::string listing; ///< A key of Workload::files: the source to show.
    ProgramSpec program;
    std::vector<PrebuiltConfig> prebuilt; ///< If any, these are all its configs, and `program` is the first one's.
    std::optional<ProgramSpec> reference;
    std::optional<RecordedOutputs> recorded;
    std::vector<std::vector<EarlierAccess>> precededBy; ///< By launch, the oldest first.
    std::vector<ConfigList> lists;
    std::vector<Expression> restrictions; ///< On generated and refined configs.
    std::optional<int> maxSpills;         ///< When stated, it holds for written configs too.
    std::optional<Expression> bytes, flops;
    std::map<DataType, Tolerance> tolerances;
    std::optional<GemmBaseline> baseline;
    std::set<std::string> dimensions; ///< Those of the shapes that it depends on.

    Tolerance toleranceFor(DataType type) const {
        const auto found = tolerances.find(type);
        return found != tolerances.end() ? found->second : defaultTolerance(type);
    }
};

/// The buffer arguments of every launch, the reference's too.
std::vector<const ArgumentSpec*> viewsOf(const KernelSpec& kernel);

std::set<std::string> parameterNames(const std::vector<ConfigList>& lists);

/// Whether compiler options bring in files that the workload does not hold. No cache can see those change.
bool readsUntrackedFiles(const std::vector<std::string>& options);
bool readsUntrackedFiles(const KernelSpec& kernel);

/// A workload's text and every file it names: all that the engine needs, on any machine.
struct WorkloadFiles {
    std::string origin;
    std::string text;
    std::map<std::string, std::string> contents; ///< By path relative to the workload file.
    /// Buffers' contents can be gigabytes, so they are read only when a kernel needs them. Each has a stamp that
    /// changes when it does.
    std::map<std::string, std::string> data;
    std::function<std::string(const std::string& key)> readData;
    std::string dataDirectory; ///< Empty unless the data is on this machine.
};

/// What `kernelscope export` knows of the program that a workload came from.
struct ExportedProgram {
    struct Skipped {
        std::string name, reason;
    };
    struct Kernel {
        std::string name;
        std::size_t count = 0;
        std::int64_t timeNs = 0;
    };
    std::vector<Skipped> skipped; ///< Triton kernels that could not be exported.
    /// Those that it ran, for each pass of the workload's order, and the workload lacks. Unknown if it was not
    /// recorded.
    std::optional<std::vector<Kernel>> otherKernels;
};

/// What to run. Reading one runs nothing.
struct Workload {
    std::string name;
    std::string about;
    std::string backend;
    std::vector<Params> shapes; ///< At least one, which may have no dimensions.
    std::vector<BufferSpec> buffers;
    std::vector<KernelSpec> kernels;
    std::vector<std::size_t> order; ///< Kernels as the whole workload launches them.
    std::optional<ExportedProgram> exported;
    WorkloadFiles files;
};

/// What expressions may ask of the device.
struct DeviceLimits {
    int multiprocessors = 1;
    int maxThreads = 1024;
    int maxSharedBytes = 0;
    int warpSize = 32;

    Variables variables() const {
        return {{"sm_count", multiprocessors},
                {"max_threads", maxThreads},
                {"max_shared_bytes", maxSharedBytes},
                {"warp_size", warpSize}};
    }
};

} // namespace ks
