#pragma once

#include "model/io/chrome/json_scanner.h"

#include <array>
#include <unordered_map>

namespace ks {

/// Walks the members of objects that are much alike, as a trace's events are. It remembers the text between two values
/// (comma, spaces, key and colon), and which such text came next. When that comes again, one comparison has both read
/// the key and told what it means.
class KeyPredictor {
public:
    using Meaning = std::uint8_t;
    explicit KeyPredictor(Meaning (*meaningOf)(std::string_view key)) : m_meaningOf(meaningOf) {}
    KeyPredictor(const KeyPredictor&) = delete;
    KeyPredictor& operator=(const KeyPredictor&) = delete;

    /// Calls `read(key, meaning)`, which must read the value, and may not use this predictor.
    template <class Read>
    void forEachMember(JsonScanner& scanner, Read read) {
        for (Gap* gap = next(m_start, scanner); !gap->closes; gap = next(*gap, scanner)) read(gap->key, gap->meaning);
    }

private:
    struct Gap {
        JsonScanner::Phrase text;
        std::string_view key;
        Meaning meaning = 0;
        bool closes = false;
        std::array<Gap*, 6> followers{}; ///< The likeliest first.
    };

    Gap* next(Gap& previous, JsonScanner& scanner) {
        Gap* likeliest = previous.followers.front();
        return likeliest != nullptr && scanner.accept(likeliest->text) ? likeliest : search(previous, scanner);
    }
    Gap* search(Gap& previous, JsonScanner& scanner);
    Gap* learn(Gap& previous, JsonScanner& scanner);

    Meaning (*m_meaningOf)(std::string_view key);
    Gap m_start;
    Gap m_unkept; ///< Serves for each one that is too long, or too many, to remember.
    std::unordered_map<std::string, Gap> m_known;
};

} // namespace ks
