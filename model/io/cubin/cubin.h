#pragma once

#include "model/kernel/kernel_profile.h"

#include <memory>

namespace ks {

/// A binary for one NVIDIA architecture. One that is damaged gives what it still has.
class Cubin {
public:
    explicit Cubin(std::string bytes);
    Cubin(const Cubin&) = delete;
    Cubin& operator=(const Cubin&) = delete;
    ~Cubin();

    bool has(const std::string& symbol) const;
    /// Fills in the code of the function with this symbol, its architecture and its lines.
    void describe(const std::string& symbol, KernelProfile& profile);

private:
    struct Contents;
    std::unique_ptr<Contents> m_contents;
};

} // namespace ks
