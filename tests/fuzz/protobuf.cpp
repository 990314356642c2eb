#include "model/io/file_format.h"
#include "model/trace/assembly/trace_builder.h"

namespace ks {
extern const FileFormat KERNELSCOPE_FORMAT;
}

// Straight to one reader, so that no input is spent on being taken for another format.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    ks::Input input("fuzzed", {data, data + size});
    const ks::FileFormat& format = ks::KERNELSCOPE_FORMAT;
    format.fit(input);
    std::get<ks::FileFormat::TraceReader>(format.read)(input, {}).finish();
    return 0;
} catch (const ks::Error&) {
    return 0;
}
