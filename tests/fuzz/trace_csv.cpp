#include "model/io/nsight/csv_trace_reader.h"
#include "model/trace/assembly/assembly.h"
#include "tests/support/trace_fingerprint.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    static const ks::CategoryRules rules = ks::CategoryRules::load();
    if (auto raw = ks::readCsvTrace(*ks::textSource(ks::memorySource({data, data + size})), {})) {
        ks::testing::fileFingerprint(ks::assembleTrace(std::move(*raw), rules, {}));
    }
    return 0;
} catch (const ks::Error&) {
    return 0;
}
