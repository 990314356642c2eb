#pragma once

#include "model/trace/notes.h"

#include <optional>
#include <string_view>

namespace ks {

/// Whether `token` is a number by JSON's grammar.
bool isJsonNumber(std::string_view token);

/// Throws the Error for nesting past the limit.
[[noreturn]] void refuseNesting();

/// Rewrites damaged JSON as valid JSON, one value at a time. Valid JSON keeps its meaning, and loses its whitespace.
///
/// A decision depends only on the bytes from the value's start on. Where those run out and the file goes on,
/// NeedsMore is thrown. So the result is the same however the file is cut into chunks.
class JsonRepairer {
public:
    struct NeedsMore {};

    /// What surrounds a value; it decides which quote ends a damaged string.
    enum class Context { Key, EventMember, Member, Item };

    JsonRepairer(std::string_view text, bool endsFile) : m_text(text), m_endsFile(endsFile) {}

    /// Appends the value at `position` to `output` and moves past it. False if it cannot be repaired.
    bool copyValue(Context context, int depth);
    bool copyEvent() { return copyObject(Context::EventMember, 1); }

    /// The byte at `index`; zero past the end of the file.
    char at(std::size_t index) const {
        if (index < m_text.size()) return m_text[index];
        if (!m_endsFile) throw NeedsMore();
        return '\0';
    }
    bool isEnd(std::size_t index) const { return at(index) == '\0' && index >= m_text.size(); }
    std::size_t afterSpace(std::size_t index) const;

    struct Separator {
        bool closes = false;        ///< The container ends here.
        std::optional<Fault> fault; ///< Too many commas, or too few.
    };
    /// Moves past the commas and space before a container's next entry, or before its `closer`.
    Separator skipSeparator(bool first, char closer);

    /// Whether an object opens at `index` with one of an event's keys.
    bool looksLikeEvent(std::size_t index) const;

    std::size_t position = 0;
    std::string output;
    std::vector<Fault> faults; ///< One for each repair.

private:
    bool copyObject(Context memberContext, int depth);
    bool copyArray(int depth);
    bool copyString(Context context);
    bool copyBareToken(Context context);
    void appendStringBody(std::string_view body, bool backslashesAreText);

    /// The key that starts at `index` and is followed by a colon, or nothing.
    std::string_view keyAt(std::size_t index) const;
    bool mayEndString(std::size_t quote, Context context) const;
    bool surelyEndsString(std::size_t quote, Context context) const;

    std::string_view m_text;
    bool m_endsFile;
};

} // namespace ks
