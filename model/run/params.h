#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ks {

using Value = std::variant<std::int64_t, double, bool, std::string>;

std::string textOf(const Value& value);
std::optional<double> numberOf(const Value& value);

/// A whole number, a real number, true or false where the text is one; otherwise the text.
Value parseValue(std::string_view text);

/// Named values in the order they were written: a config's parameters, or a shape's dimensions.
class Params {
public:
    using Item = std::pair<std::string, Value>;

    Params() = default;
    Params(std::initializer_list<Item> items) : m_items(items) {}

    /// From "A=1,B=2". Throws Error.
    static Params parse(std::string_view text);

    void set(const std::string& name, Value value);
    const Value* find(std::string_view name) const;

    /// "A=1 B=2".
    std::string text() const;

    /// Equal for the same values in any order.
    std::string key() const;

    /// Whether every value of `part` is here too.
    bool includes(const Params& part) const;

    auto begin() const { return m_items.begin(); }
    auto end() const { return m_items.end(); }
    std::size_t size() const { return m_items.size(); }
    bool empty() const { return m_items.empty(); }
    bool operator==(const Params&) const = default;

private:
    std::vector<Item> m_items;
};

} // namespace ks
