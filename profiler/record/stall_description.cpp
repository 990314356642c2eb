#include "profiler/record/stall_description.h"

#include "model/core/text/text.h"
#include "model/io/cubin/cubin.h"
#include "profiler/record/part_format.h"

#include <charconv>
#include <list>
#include <set>

namespace ks {
namespace {

struct PartSample {
    std::uint64_t offset = 0, count = 0;
    std::string_view reason;
};

/// The samples of one binary's kernel, in one round of one process.
struct Round {
    std::uint64_t binary = 0, count = 0;
    std::vector<PartSample> samples;
};

std::uint64_t wholeIn(std::string_view text) {
    std::uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

/// By a kernel's symbol. Its last round that has enough samples is of the steady steps, and in that the binary with
/// most is the config that autotuning chose.
void chooseRounds(std::string_view text, std::map<std::string, Round>& chosen) {
    constexpr std::uint64_t kEnoughSamples = 1000;
    std::map<std::tuple<std::string_view, std::uint64_t, std::uint64_t>, Round> rounds;
    for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
        const std::vector<std::string_view> fields = split(line, '\t');
        if (fields.size() == 1 && !line.empty()) chosen.try_emplace(std::string(line));
        if (fields.size() != 6) continue;
        Round& round = rounds[{fields[0], wholeIn(fields[1]), wholeIn(fields[2])}];
        round.binary = wholeIn(fields[2]);
        round.count += round.samples.emplace_back(PartSample{wholeIn(fields[3]), wholeIn(fields[5]), fields[4]}).count;
    }
    std::map<std::string_view, std::uint64_t> numbers;
    for (auto& [key, round] : rounds) {
        const auto [symbol, number, binary] = key;
        Round& best = chosen[std::string(symbol)];
        const bool isLater = numbers.contains(symbol) && number > numbers[symbol] && round.count >= kEnoughSamples;
        if (!isLater && round.count <= best.count) continue;
        best = std::move(round);
        numbers[symbol] = number;
    }
}

} // namespace

std::vector<KernelProfile> profilesInParts(const Path& parts) {
    const std::set<Path> files(std::filesystem::directory_iterator(parts), {});
    std::list<std::string> texts;
    std::map<std::string, Round> rounds;
    for (const Path& path : files) {
        if (path.filename().string().starts_with(part::kStallsPrefix))
            chooseRounds(texts.emplace_back(readFile(path)), rounds);
    }
    std::map<std::string, KernelProfile> profiles;
    for (const Path& path : files) {
        if (path.extension() != ".cubin") continue;
        Cubin cubin(readFile(path));
        for (const auto& [symbol, round] : rounds) {
            const bool fits = round.samples.empty() || path.filename() == part::binaryFile(round.binary);
            if (fits && cubin.has(symbol)) cubin.describe(symbol, profiles[symbol] = {});
        }
    }
    std::vector<KernelProfile> all;
    for (const auto& [symbol, round] : rounds) {
        KernelProfile& profile = profiles[symbol];
        profile.name = validUtf8(demangled(symbol));
        for (const PartSample& sample : round.samples)
            profile.addSamples(profile.offsetFor(sample.offset), sample.reason, static_cast<double>(sample.count));
        profile.source = profile.stalls.empty() ? "its binary" : "samples of the running program";
        if (!profile.stalls.empty() || !profile.code.empty()) all.push_back(std::move(profile));
    }
    return all;
}

} // namespace ks
