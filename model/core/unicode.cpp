// The part of text.h that needs utf8proc, which the recorder does without.

#include "model/core/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace ks {

std::size_t utf8SequenceLength(std::string_view text) {
    utf8proc_int32_t codePoint = 0;
    return std::max<utf8proc_ssize_t>(
        0, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &codePoint));
}

std::string validUtf8(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = utf8SequenceLength(text);
        result += length > 0 ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string printable(std::string_view text, std::string_view kept) {
    const std::string valid = validUtf8(text);
    std::string result;
    for (std::size_t i = 0; i < valid.size(); ++i) {
        const auto byte = static_cast<unsigned char>(valid[i]);
        if (byte == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) { // The C1 controls.
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[++i]));
        } else if ((byte < 0x20 || byte == 0x7F) && kept.find(valid[i]) == std::string_view::npos) {
            result += fmt::format("\\x{:02x}", byte);
        } else {
            result += valid[i];
        }
    }
    return result;
}

} // namespace ks
