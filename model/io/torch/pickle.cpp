#include "model/io/torch/pickle.h"

#include "model/core/limits.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ks {

class Pickle::Machine {
public:
    explicit Machine(Pickle& pickle) : m_bytes(pickle.m_bytes), m_nodes(pickle.m_nodes) {}

    Id run(const Progress& progress) {
        const std::size_t mostNodes = std::min<std::size_t>(UINT32_MAX, limits::memoryBytes() / (2 * sizeof(Node)));
        for (std::size_t count = 0;; ++count) {
            progress.checkCancelAt(count);
            if (m_nodes.size() > mostNodes)
                throw Error("needs more memory than the limit; KERNELSCOPE_MEMORY_MB changes it");
            m_opcodeAt = m_at;
            const auto opcode = static_cast<unsigned char>(take(1).front());
            if (opcode == '.') return top();
            if (!pushScalar(opcode) && !buildContainer(opcode) && !useMemo(opcode)) refuse(opcode);
        }
    }

private:
    using Kind = Node::Kind;

    [[noreturn]] void fail(std::string_view problem) const { throw Error("byte {}: {}", m_opcodeAt, problem); }

    [[noreturn]] void refuse(unsigned char opcode) const {
        const bool runsCode = std::string_view("cRbio\x93\x81\x92\x82\x83\x84PQ").find(static_cast<char>(opcode)) !=
                              std::string_view::npos;
        fail(runsCode ? "this pickle would import or call Python code, so it is not a memory snapshot; nothing was run"
                      : fmt::format("opcode 0x{:02x} is not plain data of pickle protocol 2 or later", opcode));
    }

    std::string_view take(std::uint64_t count) {
        if (count > m_bytes.size() - m_at) fail("the pickle is cut short");
        m_at += count;
        return m_bytes.substr(m_at - count, count);
    }

    std::uint64_t takeUnsigned(std::size_t size) {
        std::uint64_t value = 0;
        const std::string_view bytes = take(size);
        for (std::size_t i = size; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
        return value;
    }

    double takeSigned(std::uint64_t size) {
        const std::string_view bytes = take(size);
        double value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
        for (std::size_t i = bytes.size(); i-- > 0;) value = value * 256 + static_cast<unsigned char>(bytes[i]);
        return std::clamp(value, -1e30, 1e30);
    }

    void push(Node node) {
        m_stack.push_back(static_cast<Id>(m_nodes.size()));
        m_nodes.push_back(std::move(node));
    }

    Id top() const {
        if (m_stack.size() <= (m_marks.empty() ? 0 : m_marks.back())) fail("the pickle is damaged: its stack is empty");
        return m_stack.back();
    }

    std::vector<Id> pop(std::size_t count) {
        if (count > m_stack.size() - (m_marks.empty() ? 0 : m_marks.back()))
            fail("the pickle is damaged: its stack is too short");
        std::vector<Id> popped(m_stack.end() - static_cast<std::ptrdiff_t>(count), m_stack.end());
        m_stack.resize(m_stack.size() - count);
        return popped;
    }

    std::vector<Id> popToMark() {
        if (m_marks.empty()) fail("the pickle is damaged: a mark is missing");
        std::vector<Id> popped = pop(m_stack.size() - m_marks.back());
        m_marks.pop_back();
        return popped;
    }

    void extend(Kind kind, const std::vector<Id>& added) {
        Node& node = m_nodes[top()];
        if (node.kind != kind || (kind == Kind::Dictionary && added.size() % 2 != 0))
            fail("the pickle is damaged: items do not fit their container");
        node.items.insert(node.items.end(), added.begin(), added.end());
    }

    bool pushScalar(unsigned char opcode) {
        switch (opcode) {
        case 0x80: take(1); break; // The protocol.
        case 0x95: take(8); break; // A frame's length.
        case 'N':
        case 0x89: m_stack.push_back(kNone); break;
        case 0x88: push({.number = 1}); break;
        case 'K': push({.number = static_cast<double>(takeUnsigned(1))}); break;
        case 'M': push({.number = static_cast<double>(takeUnsigned(2))}); break;
        case 'J': push({.number = takeSigned(4)}); break;
        case 0x8a: push({.number = takeSigned(takeUnsigned(1))}); break;
        case 'G': push({.number = finiteOrZero(std::bit_cast<double>(__builtin_bswap64(takeUnsigned(8))))}); break;
        case 0x8c:
        case 'C':
        case 'U': push({.text = take(takeUnsigned(1))}); break;
        case 'X':
        case 'B':
        case 'T': push({.text = take(takeUnsigned(4))}); break;
        case 0x8d:
        case 0x8e: push({.text = take(takeUnsigned(8))}); break;
        default: return false;
        }
        return true;
    }

    static double finiteOrZero(double value) { return std::abs(value) < 1e30 ? value : 0; }

    bool buildContainer(unsigned char opcode) {
        switch (opcode) {
        case '(': m_marks.push_back(m_stack.size()); break;
        case ']':
        case ')':
        case 0x8f: push({Kind::List}); break;
        case '}': push({Kind::Dictionary}); break;
        case 't':
        case 0x91: push({.kind = Kind::List, .items = popToMark()}); break;
        case 0x85:
        case 0x86:
        case 0x87: push({.kind = Kind::List, .items = pop(opcode - 0x84)}); break;
        case 'a': extend(Kind::List, pop(1)); break;
        case 'e':
        case 0x90: extend(Kind::List, popToMark()); break;
        case 's': extend(Kind::Dictionary, pop(2)); break;
        case 'u': extend(Kind::Dictionary, popToMark()); break;
        default: return false;
        }
        return true;
    }

    bool useMemo(unsigned char opcode) {
        if (opcode == 'h' || opcode == 'j') {
            const std::uint64_t index = takeUnsigned(opcode == 'h' ? 1 : 4);
            if (index >= m_memo.size()) fail("the pickle is damaged: it refers to a value that it never stored");
            m_stack.push_back(m_memo[index]);
            return true;
        }
        if (opcode != 0x94 && opcode != 'q' && opcode != 'r') return false;
        const std::uint64_t index = opcode == 0x94 ? m_memo.size() : takeUnsigned(opcode == 'q' ? 1 : 4);
        if (index > m_bytes.size()) fail("the pickle is damaged: it stores a value out of range");
        m_memo.resize(std::max<std::size_t>(m_memo.size(), index + 1));
        m_memo[index] = top();
        return true;
    }

    std::string_view m_bytes;
    std::vector<Node>& m_nodes;
    std::size_t m_at = 0, m_opcodeAt = 0;
    std::vector<Id> m_stack, m_memo;
    std::vector<std::size_t> m_marks;
};

Pickle::Pickle(std::string bytes, const Progress& progress) : m_bytes(std::move(bytes)) {
    m_root = Machine(*this).run(progress);
}

std::span<const Pickle::Id> Pickle::items(Id list) const {
    return m_nodes[list].kind == Node::Kind::List ? std::span(m_nodes[list].items) : std::span<const Id>();
}

Pickle::Id Pickle::member(Id dictionary, std::string_view key) const {
    constexpr std::size_t kMostSearched = 512; // A shared dictionary is searched once for each reference to it.
    const Node& node = m_nodes[dictionary];
    for (std::size_t i = 0; node.kind == Node::Kind::Dictionary && i < std::min(node.items.size(), kMostSearched);
         i += 2) {
        if (text(node.items[i]) == key) return node.items[i + 1];
    }
    return kNone;
}

} // namespace ks
