// Nsight Compute's own report: a mark, a header, and then blocks of protobuf messages, each with its size before it.

#include "model/io/nsight/ncu_report.h"

#include "model/core/limits.h"
#include "model/io/nsight/ncu_result.h"
#include "model/io/protobuf.h"
#include "model/io/source_text.h"

#include <cstring>

namespace ks {
namespace {

constexpr std::string_view kNcuMark("NVR\0", 4);

/// Takes a size, and that many bytes, off the front.
std::string_view takeSized(std::string_view& bytes) {
    std::uint32_t size = 0;
    if (bytes.size() < sizeof size) throw protozero::end_of_buffer_exception();
    std::memcpy(&size, bytes.data(), sizeof size);
    if (bytes.size() - sizeof size < size) throw protozero::end_of_buffer_exception();
    const std::string_view taken = bytes.substr(sizeof size, size);
    bytes.remove_prefix(sizeof size + size);
    return taken;
}

class NcuReportReader {
public:
    CountedLaunches read(std::string_view bytes, const Progress& progress) {
        keepingWhatIsWhole([&] {
            for (takeSized(bytes); !bytes.empty(); progress.checkCancel()) readBlock(bytes);
        });
        std::map<std::string, std::pair<double, std::string_view>> longest;
        for (const std::string_view& message : m_results) {
            progress.report(static_cast<double>(&message - m_results.data()) / static_cast<double>(m_results.size()));
            keepingWhatIsWhole([&] {
                const NcuResult result(message, m_strings);
                const CountedLaunch& launch = m_report.launches.emplace_back(result.launch());
                result.describeDevice(m_report);
                auto& [durationNs, kept] = longest[launch.name];
                if (kept.empty() || launch.durationNs > durationNs)
                    std::tie(durationNs, kept) = std::pair(launch.durationNs.value_or(0), message);
            });
        }
        for (const auto& [name, launch] : longest) {
            progress.checkCancel();
            keepingWhatIsWhole([&, message = launch.second] { addProfile(NcuResult(message, m_strings)); });
        }
        return std::move(m_report);
    }

    std::size_t otherResults = 0; ///< Of ranges and whole graphs.

private:
    struct Source {
        std::string_view binary;
        std::unique_ptr<Cubin> cubin;
        std::map<std::string, std::uint64_t> addresses; ///< By symbol.
    };

    template <class Work>
    void keepingWhatIsWhole(const Work& work) try {
        work();
    } catch (const protozero::exception&) {
        m_report.damage = "The report is cut short or damaged, so launches or their source may be missing.";
    }

    void readBlock(std::string_view& bytes) {
        enum { kSources = 1, kResults, kSession, kStrings, kPayloadSize, kProcess, kRanges, kLists, kGraphs };
        std::uint64_t sources = 0, results = 0, size = 0;
        forEachField(takeSized(bytes), [&](const Field& field) {
            if (field.tag == kSources) sources = field.number;
            if (field.tag == kResults) results = field.number;
            if (field.tag == kSession) readSession(field.bytes);
            if (field.tag == kStrings)
                forEachField(field.bytes, [&](const Field& one) { m_strings.push_back(one.bytes); });
            if (field.tag == kPayloadSize) size = field.number;
            if (field.tag >= kRanges && field.tag <= kGraphs && field.number > 0) ++otherResults;
        });
        std::string_view payload = bytes.substr(0, size);
        bytes.remove_prefix(payload.size());
        for (; sources > 0; --sources) readSource(takeSized(payload));
        for (; results > 0; --results) m_results.push_back(takeSized(payload));
    }

    void readSession(std::string_view session) {
        constexpr std::uint32_t kVersion = 8;
        forEachField(session, [&](const Field& field) {
            if (field.tag != kVersion || !fieldOf(field.bytes, 1).bytes.starts_with("Nsight Compute")) return;
            const std::vector<std::string_view> parts = split(fieldOf(field.bytes, 2).bytes.substr(0, 20), '.');
            if (parts.size() > 1) m_tool = validUtf8(fmt::format("Nsight Compute {}.{}", parts[0], parts[1]));
        });
    }

    /// A later message adds to an earlier one with its reference, as functions are loaded.
    void readSource(std::string_view message) {
        enum { kReference = 1, kBinary = 4, kFiles = 8, kAddresses = 9 };
        Source& source = m_sources[fieldOf(message, kReference).number];
        if (const std::string_view binary = fieldOf(message, kBinary).bytes; !binary.empty()) source.binary = binary;
        forEachField(fieldOf(message, kFiles).bytes, [&](const Field& file) {
            const std::string path = validUtf8(Path(fieldOf(file.bytes, 1).bytes).lexically_normal().string());
            if (const std::string_view text = fieldOf(file.bytes, 2).bytes; !text.empty())
                m_report.files.try_emplace(path, text);
        });
        forEachField(fieldOf(message, kAddresses).bytes, [&](const Field& entry) {
            if (entry.tag == 1) source.addresses[fieldOf(entry.bytes, 1).text()] = fieldOf(entry.bytes, 2).number;
        });
    }

    void addProfile(const NcuResult& result) {
        Source& source = m_sources[result.sourceReference()];
        if (!source.cubin) source.cubin = std::make_unique<Cubin>(std::string(source.binary));
        const auto address = source.addresses.find(result.symbol());
        KernelProfile profile = result.profile(
            *source.cubin, address != source.addresses.end() ? std::optional(address->second) : std::nullopt);
        profile.source = m_tool + ", one launch";
        constexpr std::size_t kBytesForEachByteOfCode = 40;
        m_codeBytes += profile.code.size();
        if (m_codeBytes * kBytesForEachByteOfCode > m_memoryLimit) limits::refuseMemory();
        addText(profile);
        m_report.profiles.push_back(std::move(profile));
    }

    void addText(KernelProfile& profile) {
        for (const auto& [file, lines] : profile.namedLines()) {
            const auto bytes = m_report.files.find(file);
            if (bytes == m_report.files.end()) continue;
            const auto [source, isNew] = m_texts.try_emplace(file);
            if (isNew) source->second = SourceText::of(bytes->second);
            profile.holdText(file, source->second.lines, lines);
        }
    }

    CountedLaunches m_report;
    std::map<std::string, SourceText> m_texts;
    std::string m_tool = "Nsight Compute";
    std::vector<std::string_view> m_strings, m_results;
    std::map<std::uint64_t, Source> m_sources;
    std::size_t m_codeBytes = 0, m_memoryLimit = limits::memoryBytes();
};

} // namespace

bool isNcuReport(std::string_view head) { return head.starts_with(kNcuMark); }

CountedLaunches readNcuReport(Input& input, const Progress& progress) {
    if (!isNcuReport(input.head())) throw Error("it does not begin as a report of Nsight Compute does");
    const std::string bytes = input.bytes().readAll(limits::memoryBytes() / 2);
    NcuReportReader reader;
    CountedLaunches report = reader.read(std::string_view(bytes).substr(kNcuMark.size()), progress);
    if (report.damage.empty()) report.damage = input.bytes().damage();
    if (!report.launches.empty()) return report;
    if (!report.damage.empty())
        throw Error("this report of Nsight Compute is cut short or damaged before its first launch");
    throw Error("this report of Nsight Compute has no kernel launch{}",
                reader.otherResults > 0 ? ", only ranges or whole graphs; use ncu --replay-mode kernel" : "");
}

} // namespace ks
