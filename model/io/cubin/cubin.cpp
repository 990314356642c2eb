// Each function has a section of its own, and its addresses count from 0. Lines are ordinary DWARF, with NVIDIA's
// extension for inlined code.

#include "model/io/cubin/cubin.h"

#include "model/core/system/files.h"
#include "model/core/text/text.h"
#include "model/trace/code_origin.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <cstring>
#include <unordered_map>

namespace ks {
namespace {

/// One address for the whole file: a section's index, and an offset in it.
std::uint64_t addressIn(std::size_t section, std::uint64_t offset) { return std::uint64_t{section} << 32 | offset; }

/// Turns a table's rows into owners. A row of inlined code names the row of its call, counting within its function.
class LineReader {
public:
    explicit LineReader(std::map<std::uint64_t, CodeOwner>& owners) : m_owners(owners) {}

    void read(Dwarf_Lines* lines, std::size_t count) {
        std::unordered_map<const Dwarf_Line*, std::size_t> indices;
        std::vector<CodeOwner> ofFunction;
        for (std::size_t i = 0; i < count; ++i) {
            Dwarf_Line* line = dwarf_onesrcline(lines, i);
            indices[line] = i;
            Dwarf_Addr address = 0;
            bool isEnd = false;
            if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineendsequence(line, &isEnd) != 0 || isEnd) {
                ofFunction.clear();
                continue;
            }
            CodeOwner owner{.own = placeOf(line)};
            const auto call = indices.find(dwarf_linecontext(lines, line));
            const bool isInlined = call != indices.end() && call->second < ofFunction.size();
            owner.users = isInlined && !isUsers(owner.own.file) ? ofFunction[call->second].users : owner.own;
            if (const auto earlier = m_owners.find(address);
                earlier != m_owners.end() && earlier->second.own != owner.own)
                owner.shared = earlier->second.own;
            m_owners[address] = ofFunction.emplace_back(std::move(owner));
        }
    }

private:
    KernelPlace placeOf(Dwarf_Line* line) {
        const char* file = dwarf_linesrc(line, nullptr, nullptr);
        const auto [entry, isNew] = m_files.try_emplace(file);
        if (isNew && file != nullptr) entry->second = validUtf8(Path(file).lexically_normal().string());
        KernelPlace place{entry->second};
        dwarf_lineno(line, &place.line);
        return place;
    }

    bool isUsers(const std::string& file) {
        const auto [entry, isNew] = m_isUsers.try_emplace(file);
        if (isNew) entry->second = originOfFile(file) == CodeOrigin::User;
        return entry->second;
    }

    std::map<std::uint64_t, CodeOwner>& m_owners;
    std::map<const char*, std::string> m_files;
    std::map<std::string, bool> m_isUsers;
};

} // namespace

struct Cubin::Contents {
    struct Symbol {
        std::string name;
        std::size_t section = 0;
        std::uint64_t offset = 0;
        bool isFunction = false;
    };

    std::string bytes;
    std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
    int architecture = 0;
    std::vector<Symbol> symbols;
    std::map<std::string, std::size_t> sectionOfFunction;
    std::optional<std::map<std::uint64_t, CodeOwner>> owners;

    template <class Visit>
    void forEachSection(const Visit& visit) const {
        for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
            GElf_Shdr header;
            if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
        }
    }

    void readSymbols() {
        forEachSection([&](Elf_Scn* section, const GElf_Shdr& header) {
            Elf_Data* data = header.sh_type == SHT_SYMTAB && symbols.empty() ? elf_getdata(section, nullptr) : nullptr;
            GElf_Sym symbol;
            for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
                const bool isFunction = GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
                const char* name = isFunction ? elf_strptr(elf.get(), header.sh_link, symbol.st_name) : nullptr;
                symbols.push_back({name != nullptr ? name : "", symbol.st_shndx, symbol.st_value, isFunction});
                if (isFunction && symbol.st_value == 0) sectionOfFunction[symbols.back().name] = symbol.st_shndx;
            }
        });
    }

    /// Gives each function's rows their own addresses, since libdw sorts all rows by those.
    void relocateLines() const {
        std::size_t names = 0;
        elf_getshdrstrndx(elf.get(), &names);
        forEachSection([&](Elf_Scn* section, const GElf_Shdr& header) {
            const char* name = elf_strptr(elf.get(), names, header.sh_name);
            if (name == nullptr ||
                (name != std::string_view(".rela.debug_line") && name != std::string_view(".rel.debug_line")))
                return;
            Elf_Data* data = elf_getdata(section, nullptr);
            const Elf_Data* lines = elf_getdata(elf_getscn(elf.get(), header.sh_info), nullptr);
            if (data == nullptr || lines == nullptr || lines->d_buf == nullptr || lines->d_size < sizeof(Elf64_Addr))
                return;
            GElf_Rela entry{};
            GElf_Rel brief;
            for (int i = 0; gelf_getrela(data, i, &entry) != nullptr || gelf_getrel(data, i, &brief) != nullptr; ++i) {
                if (header.sh_type == SHT_REL) entry = {brief.r_offset, brief.r_info, 0};
                const std::size_t index = GELF_R_SYM(entry.r_info);
                if (index >= symbols.size() || entry.r_offset > lines->d_size - sizeof(Elf64_Addr)) continue;
                const Elf64_Addr address = addressIn(symbols[index].section, symbols[index].offset + entry.r_addend);
                std::memcpy(static_cast<char*>(lines->d_buf) + entry.r_offset, &address, sizeof address);
            }
        });
    }

    void readLines() {
        LineReader reader(owners.emplace());
        relocateLines();
        const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                                 dwarf_end);
        Dwarf_CU* unit = nullptr;
        Dwarf_Lines* lines = nullptr;
        std::size_t count = 0;
        for (Dwarf_Off offset = 0;
             dwarf && dwarf_next_lines(dwarf.get(), offset, &offset, &unit, nullptr, nullptr, &lines, &count) == 0;)
            reader.read(lines, count);
    }
};

Cubin::Cubin(std::string bytes) : m_contents(std::make_unique<Contents>(std::move(bytes))) {
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    Contents& contents = *m_contents;
    contents.elf.reset(elf_memory(contents.bytes.data(), contents.bytes.size()));
    GElf_Ehdr header;
    if (gelf_getehdr(contents.elf.get(), &header) == nullptr || header.e_machine != EM_CUDA) return;
    constexpr int kAbiOfCuda13 = 8; // It moved the architecture up by a byte.
    contents.architecture =
        static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= kAbiOfCuda13 ? 8 : 0) & 0xFF);
    contents.readSymbols();
}

Cubin::~Cubin() = default;

bool Cubin::has(const std::string& symbol) const { return m_contents->sectionOfFunction.contains(symbol); }

void Cubin::describe(const std::string& symbol, KernelProfile& profile) {
    Contents& contents = *m_contents;
    if (!has(symbol)) return;
    const std::size_t section = contents.sectionOfFunction.at(symbol);
    const Elf_Data* code = elf_rawdata(elf_getscn(contents.elf.get(), section), nullptr);
    if (code == nullptr || code->d_buf == nullptr) return;
    profile.code.assign(static_cast<const char*>(code->d_buf), code->d_size);
    profile.architecture = contents.architecture;

    if (!contents.owners) contents.readLines();
    const auto end = contents.owners->lower_bound(addressIn(section, code->d_size));
    for (auto row = contents.owners->lower_bound(addressIn(section, 0)); row != end; ++row)
        profile.owners[static_cast<std::uint32_t>(row->first)] = row->second;
    // The subroutines that only it calls follow its body.
    std::map<std::uint32_t, std::string> routines;
    for (const Contents::Symbol& one : contents.symbols) {
        if (!one.isFunction || one.section != section || one.offset == 0 || one.offset >= code->d_size) continue;
        const auto offset = static_cast<std::uint32_t>(one.offset);
        routines[offset] = validUtf8(demangled(one.name.substr(one.name.rfind('$') + 1)));
        profile.owners.emplace(offset, profile.ownerOf(offset));
    }
    for (auto& [offset, owner] : profile.owners) {
        if (const auto after = routines.upper_bound(offset); after != routines.begin())
            owner.routine = std::prev(after)->second;
    }
}

} // namespace ks
