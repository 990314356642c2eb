// Through the registry, so this reaches every trace format that its seeds lead to.
#include "tests/support/trace_fingerprint.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    ks::testing::fileFingerprint(*ks::testing::traceFrom({data, data + size}));
    return 0;
} catch (const ks::Error&) {
    return 0;
}
