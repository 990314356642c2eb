#pragma once

#include "model/run/params.h"

#include <functional>
#include <map>
#include <set>

namespace ks {

using Variables = std::map<std::string, double, std::less<>>;

/// Adds the values that are numbers.
void addVariables(Variables& variables, const Params& params);

/// Arithmetic over a shape, a config and the device's limits, such as "cdiv(M, BLOCK_M)".
class Expression {
public:
    /// Says where the expression stands in its file; called only for a message.
    using Place = std::function<std::string()>;

    Expression() = default;
    explicit Expression(double constant, Place place = {}) : m_constant(constant), m_place(std::move(place)) {}

    /// Throws Error if the text is malformed.
    Expression(std::string text, Place place);

    /// Throws Error for an unknown name or a result that is not finite.
    double evaluate(const Variables& variables) const;

    /// As evaluate(), for a result that must be a whole number and not negative.
    std::int64_t count(const Variables& variables) const;

    const std::set<std::string>& names() const { return m_names; }
    [[noreturn]] void fail(std::string_view problem) const;

private:
    std::string m_text; ///< Empty for a constant.
    double m_constant = 0;
    std::set<std::string> m_names;
    Place m_place;
};

} // namespace ks
