#include "model/report/render/json_cuts.h"

#include "model/core/text/text.h"

namespace ks {
namespace {

constexpr std::size_t kLongestJsonText = 1000;

/// Not a tuple, such as a grid or a row of SQL, and not the names that go with one.
bool isOpenEnded(const Json& list) {
    constexpr std::size_t kLongestTuple = 8;
    return !list.empty() && (list.front().is_structured() || (list.front().is_number() && list.size() > kLongestTuple));
}

} // namespace

std::size_t JsonCuts::admit(const std::string& path, std::size_t held, std::optional<std::size_t> total) {
    const std::size_t shown = std::min(held, m_mostItems);
    if (shown != total) note(path, shown, total);
    return shown;
}

void JsonCuts::shorten(const std::string& path, Json& value) {
    if (m_mostItems == SIZE_MAX) return;
    if (value.is_object()) {
        for (const auto& member : value.items()) shorten(jsonPathTo(path, member.key()), member.value());
    } else if (value.is_array()) {
        if (isOpenEnded(value)) value.get_ref<Json::array_t&>().resize(admit(path, value.size(), value.size()));
        for (Json& item : value) {
            if (!item.is_array()) shorten(path, item);
            for (std::size_t i = 0; item.is_array() && i < item.size(); ++i) shorten(path, item[i]);
        }
    } else if (auto* text = value.get_ptr<std::string*>();
               text != nullptr && characterCount(*text) > kLongestJsonText) {
        note(path + " (text)", kLongestJsonText, characterCount(*text));
        *text = elided(*text, kLongestJsonText);
    }
}

void JsonCuts::note(const std::string& path, std::size_t shown, std::optional<std::size_t> total) {
    const std::lock_guard lock(m_mutex);
    Cut& cut = m_cuts[path];
    cut.shown += shown;
    cut.total = cut.total && total ? std::optional(*cut.total + *total) : std::nullopt;
}

Json JsonCuts::describe() const {
    Json list = Json::array();
    for (const auto& [path, cut] : m_cuts) list.push_back({{"path", path}, {"shown", cut.shown}, {"total", cut.total}});
    return list;
}

} // namespace ks
