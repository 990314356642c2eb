#include "model/trace/profile_rows.h"

#include "model/core/error.h"
#include "model/kernel/profile_json.h"
#include "model/kernel/sass.h"

#include <cmath>

namespace ks {
namespace {

std::optional<KernelProfile> profileOf(std::string_view details) try {
    return profileFromJson(Json::parse(details, nullptr, false));
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

ProfileRows rowsOf(KernelProfile profile, const std::function<StringId(std::string_view)>& intern) {
    ProfileRows rows{{.kernel = intern(profile.name)}};
    const std::vector<Instruction> instructions = decodeInstructions(profile.code, profile.architecture);
    for (const auto& [offset, reasons] : std::exchange(profile.stalls, {})) {
        const std::size_t index = offset / kInstructionBytes;
        const KernelPlace& place = profile.ownerOf(offset).own;
        for (const auto& [reason, samples] : reasons)
            rows.stalls.push_back(
                {.samples = std::llround(samples),
                 .kernel = rows.kernel.kernel,
                 .offset = static_cast<std::int32_t>(offset),
                 .instruction = intern(index < instructions.size() ? instructions[index].mnemonic : ""),
                 .file = intern(place.file),
                 .line = place.line,
                 .reason = intern(reason)});
    }
    profile.text.clear();
    rows.kernel.details = intern(dumpJson(profileAsJson(profile)));
    return rows;
}

std::vector<KernelProfile> profilesIn(const Trace& trace) {
    std::vector<KernelProfile> profiles;
    std::map<StringId, std::size_t> indices;
    for (const ProfiledKernel& row : trace.rows<ProfiledKernel>()) {
        std::optional<KernelProfile> profile = profileOf(trace.strings[row.details]);
        if (profile && indices.try_emplace(row.kernel, profiles.size()).second) profiles.push_back(std::move(*profile));
    }
    for (const Stall& row : trace.rows<Stall>()) {
        if (const auto index = indices.find(row.kernel); index != indices.end() && row.samples > 0)
            profiles[index->second].stalls[row.offset][std::string(trace.strings[row.reason])] +=
                static_cast<double>(row.samples);
    }
    std::map<std::pair<std::string_view, int>, std::string_view> texts;
    for (const SourceLine& row : trace.rows<SourceLine>())
        texts[{trace.strings[row.file], row.line}] = trace.strings[row.text];
    for (KernelProfile& profile : profiles) {
        for (const auto& [file, lines] : profile.namedLines()) {
            for (const int line : lines) {
                if (const auto text = texts.find({file, line}); text != texts.end())
                    profile.text[{file, line}] = text->second;
            }
        }
    }
    return profiles;
}

} // namespace ks
