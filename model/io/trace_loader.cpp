#include "model/io/trace_loader.h"

#include "model/core/text.h"
#include "model/io/file_kind.h"
#include "model/io/nsight/csv_trace_reader.h"
#include "model/io/nsight/ncu_trace.h"
#include "model/trace/assembly/assembly.h"

namespace ks {
namespace {

/// Reading takes about this share of a load.
constexpr double kReadingShare = 0.85;

Progress partOf(const Progress& whole, double from, double to) {
    return {whole.stop, [&whole, from, to](double fraction) { whole.report(from + fraction * (to - from)); }};
}

RawTrace readAnyFormat(ByteSource& text, const std::string& name, const Progress& progress, std::size_t chunkBytes) {
    const std::string head(text.peek(4096));
    static const Pattern startsAsJson(R"(^\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$)|$))");
    if (startsAsJson.foundIn(validUtf8(head.substr(0, 256)))) {
        if (contains(head, "\"kernelscope-run\""))
            throw Error("this is a benchmark run, not a trace; use `kernelscope compare`");
        if (contains(head, "\"kernelscope-workload\""))
            throw Error("this is a workload, not a trace; use `kernelscope bench`");
        if (!head.empty() || !conversionAdvice(name, head)) return readChromeTrace(text, progress, chunkBytes);
    }
    if (auto raw = readCsvTrace(text, progress)) return std::move(*raw);
    if (const auto counted = readNcuCsv(text, progress)) return traceOfCounters(*counted);
    if (startsAsPickle(head))
        throw Error("this is a pickle, not a trace; `kernelscope memory` reads PyTorch's memory snapshots");
    throw Error("{}", conversionAdvice(name, head)
                          .value_or("not a trace: expected Chrome trace JSON, Nsight Systems' cuda_gpu_trace CSV, a "
                                    "CSV of Nsight Compute, or "
                                    "Ascend's kernel_details.csv"));
}

template <class Work>
auto namingFile(const std::string& name, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error("{}: {}", name, error.what());
    } catch (const std::bad_alloc&) {
        throw Error("{}: there is not enough memory to open it", name);
    }
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const Path& path, const Progress& progress) {
    auto source = namingFile(path, [&] { return fileSource(path); });
    return loadTrace(std::move(source), path, CategoryRules::load(), progress);
}

std::shared_ptr<const Trace> loadTrace(std::unique_ptr<ByteSource> source, const std::string& name,
                                       const CategoryRules& rules, const Progress& progress, std::size_t chunkBytes) {
    return namingFile(name, [&] {
        RawTrace raw =
            readAnyFormat(*textSource(std::move(source)), name, partOf(progress, 0, kReadingShare), chunkBytes);
        Trace trace = assembleTrace(std::move(raw), rules, partOf(progress, kReadingShare, 1));
        trace.source = name;
        return std::make_shared<const Trace>(std::move(trace));
    });
}

} // namespace ks
