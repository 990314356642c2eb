#pragma once

#include "model/core/progress.h"

#include <span>
#include <string>
#include <vector>

namespace ks {

/// The plain data of a Python pickle: numbers, text, lists, tuples and dictionaries. It has no way to name or call
/// anything, and refuses a pickle that tries. Values may be shared or circular, so they are reached by id.
class Pickle {
public:
    using Id = std::uint32_t;
    /// Also what a lookup gives when it finds nothing.
    static constexpr Id kNone = 0;

    /// Throws an Error that gives the offset.
    explicit Pickle(std::string bytes, const Progress& progress = {});
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;
    ~Pickle() = default;

    Id root() const { return m_root; }
    /// Of a list or a tuple; empty for anything else.
    std::span<const Id> items(Id list) const;
    Id member(Id dictionary, std::string_view key) const;
    /// Zero and empty for anything else.
    double number(Id id) const { return m_nodes[id].number; }
    std::string_view text(Id id) const { return m_nodes[id].text; }

private:
    class Machine;
    struct Node {
        enum class Kind : std::uint8_t { Scalar, List, Dictionary } kind = Kind::Scalar;
        double number = 0;
        std::string_view text;
        std::vector<Id> items; ///< A dictionary's keys and values alternate.
    };

    std::string m_bytes;
    std::vector<Node> m_nodes{1};
    Id m_root = kNone;
};

} // namespace ks
