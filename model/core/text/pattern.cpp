#include "model/core/text/pattern.h"

#include "model/core/error.h"

#include <re2/re2.h>

namespace ks {

Pattern::Pattern(const std::string& expression, Case letterCase) {
    if (expression.empty()) return;
    RE2::Options options;
    options.set_log_errors(false);
    options.set_case_sensitive(letterCase == Case::Sensitive);
    m_compiled = std::make_shared<const RE2>(expression, options);
    if (!m_compiled->ok()) throw Error("'{}' is not a regular expression: {}", expression, m_compiled->error());
}

Pattern Pattern::lenient(const std::string& text) {
    if (text.empty()) return {};
    const std::string literal = RE2::QuoteMeta(text);
    try {
        return Pattern(literal + "|" + text, Case::Ignored);
    } catch (const Error&) {
        return Pattern(literal, Case::Ignored);
    }
}

bool Pattern::foundIn(std::string_view text) const {
    return empty() || RE2::PartialMatch({text.data(), text.size()}, *m_compiled);
}

bool Pattern::matchesWhole(std::string_view text) const {
    return empty() || RE2::FullMatch({text.data(), text.size()}, *m_compiled);
}

std::vector<std::string> Pattern::captures(std::string_view text) const {
    std::vector<re2::StringPiece> groups(m_compiled->NumberOfCapturingGroups() + 1);
    std::vector<std::string> found;
    if (!m_compiled->Match({text.data(), text.size()}, 0, text.size(), re2::RE2::UNANCHORED, groups.data(),
                           static_cast<int>(groups.size())))
        return found;
    for (std::size_t i = 1; i < groups.size(); ++i) found.emplace_back(groups[i].begin(), groups[i].end());
    return found;
}

std::string Pattern::replaced(std::string_view text, std::string_view by) const {
    std::string result(text);
    if (m_compiled) RE2::GlobalReplace(&result, *m_compiled, {by.data(), by.size()});
    return result;
}

std::string Pattern::capture(std::string_view text) const {
    std::string group;
    if (!empty()) RE2::PartialMatch({text.data(), text.size()}, *m_compiled, &group);
    return group;
}

std::string Pattern::exactly(std::string_view text) {
    return '^' + re2::RE2::QuoteMeta({text.data(), text.size()}) + '$';
}

std::string Pattern::withAnyNumbers(std::string_view text) {
    std::string expression = "^";
    while (!text.empty()) {
        const std::size_t digits = std::min(text.find_first_of("0123456789"), text.size());
        expression += re2::RE2::QuoteMeta(std::string(text.substr(0, digits))) + (digits < text.size() ? "\\d+" : "");
        text.remove_prefix(std::min(text.find_first_not_of("0123456789", digits), text.size()));
    }
    return expression + '$';
}

} // namespace ks
