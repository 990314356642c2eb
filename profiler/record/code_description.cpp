#include "profiler/record/code_description.h"

#include "model/core/hash.h"
#include "model/core/text/text.h"
#include "model/io/chrome/table_rows.h"
#include "model/io/source_text.h"
#include "model/trace/code_origin.h"
#include "model/trace/profile_rows.h"
#include "profiler/record/native_symbols.h"
#include "profiler/record/part_format.h"
#include "profiler/record/stall_description.h"

#include <charconv>

namespace ks {
namespace {

class CodeDescriber {
public:
    void addFramesOf(const Path& path) {
        const std::string lines = readFile(path);
        for (const std::string_view line : split(lines, '\n')) {
            const Json frame = Json::parse(line, nullptr, false);
            if (frame.is_array()) addFrame(frame.at(0), frame.at(1), {frame.at(2), frame.at(3), frame.at(4)});
        }
    }

    void addProfile(KernelProfile profile) {
        // A compiler's file is the only source that its kernel has.
        for (const auto& [offset, owner] : profile.owners) {
            for (const KernelPlace& place : {owner.own, owner.users}) {
                const bool tells = place == owner.users || originOfFile(place.file) == CodeOrigin::User;
                if (place.line > 0 && place.file.starts_with('/') && tells)
                    m_kernelsLines[place.file].insert(place.line);
            }
        }
        const ProfileRows rows =
            rowsOf(std::move(profile), [&](std::string_view text) { return m_strings.intern(text); });
        addRow(rows.kernel);
        for (const Stall& stall : rows.stalls) addRow(stall);
    }

    void addSources(HeldSource held, std::filesystem::file_time_type started) {
        for (const auto& [file, lines] : m_kernelsLines) m_namedLines[file].insert(lines.begin(), lines.end());
        for (const auto& [file, named] : m_namedLines) {
            std::error_code error;
            // A compiler writes its files as the program runs, under names that follow from what they hold.
            const bool isGenerated = m_kernelsLines.contains(file) && originOfFile(file) == CodeOrigin::Platform;
            const bool isAsItRan = (std::filesystem::last_write_time(file, error) <= started || isGenerated) && !error;
            const std::optional<SourceText> source = isAsItRan ? SourceText::read(file) : std::nullopt;
            if (!source) continue;
            const StringId path = m_strings.intern(file);
            addRow(SourceFile{path, m_strings.intern(source->hash)});
            const bool holdsAll = held == HeldSource::Files && originOfFile(file) == CodeOrigin::User;
            for (int line = 1; held != HeldSource::None && line <= std::ssize(source->lines); ++line) {
                if (holdsAll || named.contains(line))
                    addRow(SourceLine{path, line, m_strings.intern(source->lines[line - 1])});
            }
        }
    }

    const std::string& text() const { return m_text; }

private:
    template <class Row>
    void addRow(const Row& row) {
        m_text += fmt::format("{{\"ph\":\"M\",\"pid\":0,\"tid\":0,{}}}\n", membersOfRow(row, m_strings));
    }

    void addFrame(StackId id, StackId caller, const CodePlace& place) {
        std::uint64_t address = 0;
        const std::string& digits = place.function;
        const bool isNative = digits.starts_with("0x") &&
                              std::from_chars(&digits[2], digits.data() + digits.size(), address, 16).ec == std::errc();
        const std::vector<CodePlace> places = isNative ? m_symbols.placesAt(place.file, address) : std::vector{place};
        for (const CodePlace& one : places) {
            const StackId own = &one == &places.back() ? id : --m_lastAdded;
            addRow(StackFrame{own, std::exchange(caller, own), m_strings.intern(one.file),
                              m_strings.intern(one.function), one.line});
            const auto [entry, isNew] = m_tells.try_emplace(one.file);
            if (isNew) entry->second = one.file.starts_with('/') && originOfFile(one.file) != CodeOrigin::Platform;
            if (entry->second && one.line > 0) m_namedLines[one.file].insert(one.line);
        }
    }

    StringPool m_strings;
    NativeSymbols m_symbols;
    StackId m_lastAdded = 0;             ///< Frames of inlined functions count down from here.
    std::map<std::string, bool> m_tells; ///< By file: whether its lines tell a reader anything.
    std::map<std::string, std::set<int>> m_namedLines, m_kernelsLines;
    std::string m_text;
};

} // namespace

void describeCode(const Path& parts, HeldSource held, std::filesystem::file_time_type started) try {
    CodeDescriber describer;
    for (const Path& path : std::set<Path>(std::filesystem::directory_iterator(parts), {})) {
        if (path.filename().string().starts_with(part::kFramesPrefix)) describer.addFramesOf(path);
    }
    for (KernelProfile& profile : profilesInParts(parts)) describer.addProfile(std::move(profile));
    describer.addSources(held, started);
    if (!describer.text().empty()) writeAtomically(parts / part::kCodeFile, describer.text(), Durability::SurvivesKill);
} catch (const std::exception&) {
    return; // The rest of the recording is worth more, and joining it will say what is wrong with the disk.
}

} // namespace ks
