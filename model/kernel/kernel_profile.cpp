#include "model/kernel/kernel_profile.h"

#include <algorithm>
#include <set>

namespace ks {

void KernelProfile::addSamples(std::uint32_t offset, std::string_view reason, double samples) {
    constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
    if (!reason.starts_with(kPrefix) || !(samples > 0)) return;
    if (reason.ends_with("_not_issued"))
        idleSamples += samples;
    else
        stalls[offset][std::string(reason.substr(kPrefix.size()))] += samples;
}

std::uint32_t KernelProfile::offsetFor(std::uint64_t distance) const {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(distance, code.empty() ? INT32_MAX : code.size()));
}

double KernelProfile::sampleCount() const {
    double count = 0;
    for (const auto& [offset, reasons] : stalls) {
        for (const auto& [reason, samples] : reasons) count += samples;
    }
    return count;
}

const CodeOwner& KernelProfile::ownerOf(std::uint32_t offset) const {
    static const CodeOwner none;
    const auto after = owners.upper_bound(offset);
    return after != owners.begin() && offset < code.size() ? std::prev(after)->second : none;
}

std::map<std::string, std::vector<int>> KernelProfile::namedLines() const {
    std::map<std::string, std::vector<int>> lines;
    for (const auto& [offset, owner] : owners) {
        for (const KernelPlace* place : {&owner.own, &owner.users, &owner.shared}) {
            if (place->line > 0) lines[place->file].push_back(place->line);
        }
    }
    return lines;
}

void KernelProfile::holdText(const std::string& file, const std::vector<std::string>& lines,
                             const std::vector<int>& named) {
    constexpr int kMostBetween = 8;
    int last = -kMostBetween;
    for (const int number : std::set(named.begin(), named.end())) {
        if (number > std::ssize(lines)) break;
        for (int line = number - last <= kMostBetween ? last + 1 : number; line <= number; ++line)
            text[{file, line}] = lines[line - 1];
        last = number;
    }
}

} // namespace ks
