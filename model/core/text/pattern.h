#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace ks {

/// A regular expression (RE2 syntax) that runs in linear time, whatever a file or a user supplies.
class Pattern {
public:
    enum class Case { Sensitive, Ignored };

    /// Matches everything.
    Pattern() = default;

    /// Throws Error if `expression` is malformed.
    explicit Pattern(const std::string& expression, Case letterCase = Case::Sensitive);

    /// For search boxes: ignores case, and finds `text` both as it stands and, if it is one, as an expression.
    static Pattern lenient(const std::string& text);

    /// An expression that matches just `text`.
    static std::string exactly(std::string_view text);

    /// An expression that matches `text` with any numbers in the place of its own.
    static std::string withAnyNumbers(std::string_view text);

    bool foundIn(std::string_view text) const;
    bool matchesWhole(std::string_view text) const;

    /// The first group of the first match, or nothing.
    std::string capture(std::string_view text) const;

    /// Every group of the first match; none if there is no match.
    std::vector<std::string> captures(std::string_view text) const;
    /// With every match replaced; `\1` stands for its first group.
    std::string replaced(std::string_view text, std::string_view by) const;
    bool empty() const { return !m_compiled; }

private:
    std::shared_ptr<const re2::RE2> m_compiled;
};

} // namespace ks
