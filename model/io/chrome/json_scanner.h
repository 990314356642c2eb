#pragma once

#include "model/core/byte_lanes.h"

#include <bit>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

namespace ks {

/// Walks strict JSON in place, in one pass. A trace is mostly short tokens, and indexing them first, as simdjson does,
/// made a whole load a sixth slower. The text must be valid UTF-8, and kPadding bytes must be readable after it.
class JsonScanner {
public:
    struct Invalid {};

    /// A short text, in the form that compares fastest.
    struct Phrase {
        static constexpr std::size_t kLongest = 3 * sizeof(ByteLanes);
        Phrase() = default;
        explicit Phrase(std::string_view text)
            : size(text.copy(bytes, kLongest)), lanes((std::uint64_t{1} << size) - 1) {}

        char bytes[kLongest] = {};
        std::size_t size = 0;
        std::uint64_t lanes = 0; ///< A bit for each of its bytes.
    };
    static constexpr std::size_t kPadding = Phrase::kLongest;

    explicit JsonScanner(std::string_view text) : m_at(text.data()), m_end(m_at + text.size()) {}

    /// The first byte of the next token.
    [[gnu::always_inline]] char peek() {
        while (m_at < m_end && isSpace(*m_at)) ++m_at;
        if (m_at >= m_end) reject();
        return *m_at;
    }
    /// After peek(), the next token; after reading one, its end.
    const char* position() const { return m_at; }
    bool isAtEnd() const { return m_at == m_end; }

    /// Passes `phrase` if exactly that comes next. It must be whole tokens that are valid here.
    bool accept(const Phrase& phrase) {
        const auto alikeFrom = [&](std::size_t at) {
            return std::uint64_t{bitsOf(lanesAt(m_at + at) == lanesAt(phrase.bytes + at))} << at;
        };
        std::uint64_t alike = alikeFrom(0);
        if (phrase.size > sizeof(ByteLanes)) alike |= alikeFrom(16) | alikeFrom(32);
        if ((phrase.lanes & ~alike) != 0 || m_at + phrase.size > m_end) return false;
        m_at += phrase.size;
        return true;
    }

    /// Reads up to the value of an object's first or next member. Nothing, where it reads the closing brace.
    std::optional<std::string_view> readKey(bool isFirst);

    /// Calls `read(key)`, which must read the value.
    template <class Read>
    void forEachMember(Read read) {
        for (auto key = readKey(true); key; key = readKey(false)) read(*key);
    }

    template <class Read>
    void forEachItem(Read read) {
        expect('[');
        if (accept(']')) return;
        do {
            read();
        } while (accept(','));
        expect(']');
    }

    /// A string's text or another scalar's token, which lasts as long as this. A container is checked, and gives a null
    /// view.
    [[gnu::always_inline]] std::string_view readValue(int depth) {
        const char first = peek();
        if (first == '"') return readString();
        if (first != '[' && first != '{') return readBareToken();
        skipContainer(depth);
        return {};
    }

private:
    [[noreturn]] static void reject();
    static bool isSpace(char byte) {
        return static_cast<unsigned char>(byte) <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
    }
    static bool isDigit(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

    bool accept(char byte) {
        if (peek() != byte) return false;
        ++m_at;
        return true;
    }
    void expect(char byte) {
        if (!accept(byte)) reject();
    }

    /// The first byte from `at` on for which `stops` holds, or else some place from the end on.
    template <class Stops>
    const char* find(const char* at, Stops stops) const {
        for (; at < m_end; at += sizeof(ByteLanes)) {
            if (const unsigned found = bitsOf(stops(lanesAt(at))); found != 0) return at + std::countr_zero(found);
        }
        return at;
    }

    std::string_view readString() {
        const char* begin = m_at + 1;
        const char* stop = find(begin, [](ByteLanes text) { return (text == '"') | (text == '\\') | (text < ' '); });
        if (stop >= m_end || *stop != '"') return readEscapedString();
        m_at = stop + 1;
        return {begin, stop};
    }

    std::string_view readBareToken() {
        const auto isNoDigit = [](ByteLanes text) { return text - '0' > 9; };
        const char *begin = m_at, *at = find(begin, isNoDigit);
        if (at == begin || (*begin == '0' && at - begin > 1)) return readUnusualToken();
        if (*at == '.' && isDigit(at[1])) at = find(at + 1, isNoDigit);
        if (at > m_end || *at == 'e' || *at == 'E') return readUnusualToken();
        m_at = at;
        return {begin, at};
    }

    void skipContainer(int depth);
    std::string_view readEscapedString();
    std::string_view readUnusualToken();

    const char *m_at, *m_end;
    std::deque<std::string> m_unescaped;
};

} // namespace ks
