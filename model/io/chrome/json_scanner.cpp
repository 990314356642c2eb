#include "model/io/chrome/json_scanner.h"

#include "model/core/limits.h"
#include "model/io/chrome/json_repair.h"

#include <algorithm>
#include <simdjson.h>

namespace ks {

void JsonScanner::reject() { throw Invalid(); }

std::optional<std::string_view> JsonScanner::readKey(bool isFirst) {
    if (isFirst) expect('{');
    if (accept('}')) return std::nullopt;
    if (!isFirst) expect(',');
    if (peek() != '"') reject();
    const std::string_view key = readString();
    expect(':');
    peek();
    return key;
}

void JsonScanner::skipContainer(int depth) {
    if (depth >= limits::kNesting) refuseNesting();
    if (*m_at == '[')
        forEachItem([&] { readValue(depth + 1); });
    else
        forEachMember([&](std::string_view) { readValue(depth + 1); });
}

std::string_view JsonScanner::readEscapedString() {
    const char* close = m_at + 1;
    while (close < m_end && *close != '"') close += *close == '\\' ? 2 : 1;
    thread_local simdjson::dom::parser parser;
    std::string_view text;
    if (close >= m_end || parser.parse(m_at, close + 1 - m_at).get(text) != simdjson::SUCCESS) reject();
    m_at = close + 1;
    return m_unescaped.emplace_back(text);
}

std::string_view JsonScanner::readUnusualToken() {
    const std::string_view token(m_at, std::find_if(m_at, m_end, [](char byte) {
                                     return byte == ',' || byte == ']' || byte == '}' || isSpace(byte);
                                 }));
    if (!isJsonNumber(token) && token != "true" && token != "false" && token != "null") reject();
    m_at += token.size();
    return token;
}

} // namespace ks
