#pragma once

#include "model/core/files.h"

#include <optional>

namespace ks {

/// A temporary directory of the engine's process, which may have to exit without unwinding.
class ScratchDirectory {
public:
    ScratchDirectory();
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory();

    const Path& path() const { return m_directory->path(); }

    /// Just before such an exit. Making or destroying one afterwards blocks for ever.
    static void removeAll() noexcept;

private:
    std::optional<TemporaryDirectory> m_directory;
};

} // namespace ks
