#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace ks {

/// Something that was repaired, skipped or is doubtful in a file.
struct Note {
    std::string kind;
    std::string message; ///< Says what, how many and where the first one is.
    std::size_t count = 1;
    std::string first;
};

/// Faults found while reading. notes.cpp describes each, in this order.
enum class Fault : std::uint8_t {
    BareQuote,
    LoneBackslash,
    ControlByte,
    InvalidUtf8,
    DecimalComma,
    BareWord,
    MissingValue,
    StrayComma,
    MissingComma,
    Unreadable,
    CutShort,
    TrailingText,
    UnknownPhase,
    BadTimestamp,
    BadDuration,
    NegativeDuration,
    MissingDuration,
    BadRow,
    Count
};

constexpr std::size_t kNoLine = SIZE_MAX;

/// A place in a file; both counts start at 0.
struct FilePlace {
    std::size_t event = 0;
    std::size_t line = 0;
    auto operator<=>(const FilePlace&) const = default;
};

/// Counts faults by kind, and keeps the place of the first of each.
class FaultTally {
public:
    /// Returns true for the first of its kind, so that the caller works out the place only then.
    bool count(Fault fault) { return m_entries[static_cast<std::size_t>(fault)].count++ == 0; }
    void setFirst(Fault fault, FilePlace place) { m_entries[static_cast<std::size_t>(fault)].first = place; }
    void add(Fault fault, FilePlace place) {
        if (count(fault)) setFirst(fault, place);
    }

    /// Adds the tally of a part of the file that begins at `origin`.
    void merge(const FaultTally& part, FilePlace origin);

    std::vector<Note> notes() const;

private:
    struct Entry {
        std::size_t count = 0;
        FilePlace first;
    };
    std::array<Entry, static_cast<std::size_t>(Fault::Count)> m_entries;
};

Note makeNote(std::string kind, std::string_view what, std::size_t count, std::string first);

} // namespace ks
