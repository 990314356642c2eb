// Any bytes either load or are refused, and a small chunk size gives the same result as a large one.
#include "model/core/error.h"
#include "tests/support/trace_fingerprint.h"

#include <cstdio>

namespace {

std::string outcome(const std::string& bytes, std::size_t chunkBytes) try {
    return ks::testing::fileFingerprint(*ks::testing::traceFrom(bytes, chunkBytes));
} catch (const ks::Error&) {
    return "refused";
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string bytes(data, data + size);
    const std::string whole = outcome(bytes, 1 << 14);
    const std::string chunked = outcome(bytes, 16 + size * 7 % 400);
    if (whole != chunked) {
        std::fprintf(stderr, "whole:\n%s\nchunked:\n%s\n", whole.c_str(), chunked.c_str());
        std::abort();
    }
    return 0;
}
