#pragma once

#include "model/core/text/json.h"

#include <map>
#include <mutex>

namespace ks {

/// Bounds a JSON document, and keeps count of what that leaves out. A path is the keys that lead to a member, with dots
/// between. Any thread may use it.
class JsonCuts {
public:
    /// With any bound but SIZE_MAX, long texts are shortened too.
    explicit JsonCuts(std::size_t mostItems) : m_mostItems(mostItems) {}

    /// How many to write of a list that has `held` items at hand, out of `total`. Nothing is an unknown, larger total.
    std::size_t admit(const std::string& path, std::size_t held, std::optional<std::size_t> total);
    void shorten(const std::string& path, Json& value);

    /// An entry for each path at which something was left out, with sums over the lists or texts that were cut there.
    Json describe() const;

private:
    struct Cut {
        std::size_t shown = 0;
        std::optional<std::size_t> total = 0;
    };

    void note(const std::string& path, std::size_t shown, std::optional<std::size_t> total);

    const std::size_t m_mostItems;
    std::mutex m_mutex;
    std::map<std::string, Cut> m_cuts;
};

inline std::string jsonPathTo(const std::string& path, const std::string& key) {
    return path.empty() || key.empty() ? path + key : path + '.' + key;
}

} // namespace ks
