#include "model/trace/operands.h"

#include <cstring>

namespace ks {
namespace {

constexpr std::pair<const char*, int> kTypes[] = {
    {"", 0},    {"fp64", 8}, {"fp32", 4}, {"fp16", 2}, {"bf16", 2}, {"fp8", 1}, {"fp4x2", 1}, {"i64", 8}, {"i32", 4},
    {"i16", 2}, {"i8", 1},   {"u64", 8},  {"u32", 4},  {"u16", 2},  {"u8", 1},  {"bool", 1},  {"c64", 8}, {"c128", 16}};
static_assert(std::size(kTypes) == static_cast<std::size_t>(ElementType::C128) + 1);

/// Walks every member in one order. `move(address, size)` copies its bytes, out to store it and in to restore it.
template <class Move>
class Transfer {
public:
    explicit Transfer(Move move) : m_move(move) {}

    void operands(Operands& all) {
        for (Operands::Input& input : sized(all.inputs)) {
            for (Tensor& tensor : sized(input.tensors)) {
                sequence(tensor.extents);
                sequence(tensor.strides);
                plain(tensor.type);
                plain(tensor.elementBytes);
            }
            plain(input.isList);
            sequence(input.value);
        }
        sequence(all.hash);
        sequence(all.config);
        if (!present(all.collective)) return;
        sequence(all.collective->name);
        sequence(all.collective->group);
        plain(all.collective->ranks);
        if (present(all.collective->bytes)) plain(*all.collective->bytes);
    }

private:
    void plain(auto& value) { m_move(&value, sizeof value); }

    auto& sized(auto& items) {
        auto count = static_cast<std::uint32_t>(items.size());
        plain(count);
        items.resize(count);
        return items;
    }

    void sequence(auto& items) {
        if (!sized(items).empty()) m_move(items.data(), items.size() * sizeof items[0]);
    }

    bool present(auto& optional) {
        bool isThere = optional.has_value();
        plain(isThere);
        if (isThere && !optional) optional.emplace();
        return isThere;
    }

    Move m_move;
};

} // namespace

const char* nameOf(ElementType type) { return kTypes[static_cast<std::size_t>(type)].first; }

int bytesOf(ElementType type) { return kTypes[static_cast<std::size_t>(type)].second; }

double Tensor::elements() const {
    double count = 1;
    for (const std::int64_t extent : extents) count *= static_cast<double>(extent);
    return count;
}

double Tensor::fromEnd(std::size_t axis) const {
    return axis < extents.size() ? static_cast<double>(extents[extents.size() - 1 - axis]) : 1;
}

double Tensor::distinctBytes() const {
    double total = elementBytes;
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        total *= !strides.empty() && strides[axis] == 0 && extents[axis] > 0 ? 1 : static_cast<double>(extents[axis]);
    return total;
}

OperandsId OperandTable::intern(Operands operands) {
    std::string bytes;
    Transfer([&](const void* from, std::size_t size) {
        bytes.append(static_cast<const char*>(from), size);
    }).operands(operands);
    return m_pool.internBytes(bytes);
}

Operands OperandTable::operator[](OperandsId id) const {
    Operands operands;
    if (id == kNoOperands) return operands;
    const char* next = m_pool[id].data();
    Transfer([&](void* to, std::size_t size) {
        std::memcpy(to, next, size);
        next += size;
    }).operands(operands);
    return operands;
}

} // namespace ks
