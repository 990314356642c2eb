#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>

namespace ks {

/// Walks strict JSON in place, in one pass. A trace is mostly short tokens, and indexing them first, as simdjson does,
/// made a whole load a sixth slower. The text must be valid UTF-8, and 8 more bytes must be readable after it.
class JsonScanner {
public:
    struct Invalid {};

    explicit JsonScanner(std::string_view text) : m_at(text.data()), m_end(m_at + text.size()) {}

    /// The first byte of the next token.
    char peek() {
        while (m_at < m_end && isSpace(*m_at)) ++m_at;
        if (m_at >= m_end) reject();
        return *m_at;
    }
    /// After peek(), the next token; after reading one, its end.
    const char* position() const { return m_at; }
    bool isAtEnd() const { return m_at == m_end; }

    /// Calls `read(key)`, which must read the value.
    template <class Read>
    void forEachMember(Read read) {
        expect('{');
        if (accept('}')) return;
        do {
            if (peek() != '"') reject();
            const std::string_view key = readString();
            expect(':');
            read(key);
        } while (accept(','));
        expect('}');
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
    std::string_view readValue(int depth) {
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

    std::string_view readString() {
        static_assert(std::endian::native == std::endian::little);
        constexpr std::uint64_t kEach = 0x0101010101010101, kTops = 0x80 * kEach;
        const char* begin = m_at + 1;
        for (const char* at = begin; at < m_end; at += sizeof kEach) {
            std::uint64_t word = 0;
            std::memcpy(&word, at, sizeof word);
            // The lowest byte of this that is set is the first quote, backslash or control byte.
            const std::uint64_t found =
                (((word ^ ('"' * kEach)) - kEach) | ((word ^ ('\\' * kEach)) - kEach) | (word - ' ' * kEach)) & ~word &
                kTops;
            if (found == 0) continue;
            const char* stop = at + std::countr_zero(found) / 8;
            if (*stop != '"' || stop >= m_end) break;
            m_at = stop + 1;
            return {begin, stop};
        }
        return readEscapedString();
    }

    std::string_view readBareToken() {
        const char *begin = m_at, *at = begin;
        while (at < m_end && isDigit(*at)) ++at;
        if (at == begin || (*begin == '0' && at - begin > 1)) return readUnusualToken();
        if (*at == '.' && isDigit(at[1])) {
            for (++at; at < m_end && isDigit(*at);) ++at;
        }
        if (*at == 'e' || *at == 'E') return readUnusualToken();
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
