#pragma once

#include <optional>
#include <string_view>

namespace ks {

/// "1,234" is a thousand or one, and only a file's other numbers can tell which.
class NumberStyle {
public:
    void observe(std::string_view text);

    bool isMixed() const { return m_sawComma && m_sawPoint; }
    /// Nothing until a number has shown it, and where numbers disagree.
    std::optional<char> decimalMark() const;

private:
    bool m_sawComma = false, m_sawPoint = false;
};

} // namespace ks
