#include "model/io/chrome/key_predictor.h"

#include <algorithm>

namespace ks {

KeyPredictor::Gap* KeyPredictor::search(Gap& previous, JsonScanner& scanner) {
    auto& followers = previous.followers;
    for (std::size_t rank = 1; rank < followers.size() && followers[rank] != nullptr; ++rank) {
        if (!scanner.accept(followers[rank]->text)) continue;
        std::swap(followers[rank - 1], followers[rank]);
        return followers[rank - 1];
    }
    return learn(previous, scanner);
}

KeyPredictor::Gap* KeyPredictor::learn(Gap& previous, JsonScanner& scanner) {
    // Profilers use a few dozen keys. A file that keeps inventing them is read all the same, with no prediction.
    constexpr std::size_t kMostKnown = 4096;
    const char* begin = scanner.position();
    const std::optional<std::string_view> key = scanner.readKey(&previous == &m_start);
    const std::string_view text(begin, scanner.position());

    Gap* gap = &m_unkept;
    gap->key = key.value_or("");
    const bool isPlain = text.size() <= JsonScanner::Phrase::kLongest && text.find('\\') == std::string_view::npos;
    if (isPlain && m_known.size() < kMostKnown) {
        auto& [ownText, known] = *m_known.try_emplace(std::string(text)).first;
        gap = &known;
        gap->text = JsonScanner::Phrase(text);
        if (key) gap->key = std::string_view(ownText).substr(key->data() - begin, key->size());
        *std::find(previous.followers.begin(), previous.followers.end() - 1, nullptr) = gap;
    }
    gap->closes = !key;
    gap->meaning = m_meaningOf(gap->key);
    return gap;
}

} // namespace ks
