#include "model/io/cubin/disassembly.h"

#include "model/core/system/subprocess.h"
#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/kernel/sass.h"

#include <fmt/core.h>

namespace ks {

std::vector<std::string> disassemble(const KernelProfile& profile) {
    static const Pattern listed(R"(^\s*/\*[0-9a-f]+\*/\s+(.*?)\s*;)");
    const std::optional<Path> nvdisasm = findProgram("nvdisasm");
    if (!nvdisasm || profile.code.empty()) return {};
    const TemporaryDirectory directory;
    const Path code = directory.path() / "code";
    writeAtomically(code, profile.code, Durability::SurvivesKill);
    // Code that uses the features of just one chip needs the suffix, and earlier chips have none.
    for (const char* suffix : {"a", ""}) {
        const CommandResult result =
            runCommand({*nvdisasm, "--binary", fmt::format("SM{}{}", profile.architecture, suffix), code});
        std::vector<std::string> instructions;
        for (const std::string_view line : split(result.output, '\n')) {
            if (std::string text = listed.capture(line); !text.empty()) instructions.push_back(std::move(text));
        }
        if (instructions.size() == profile.code.size() / kInstructionBytes) return instructions;
    }
    return {};
}

} // namespace ks
