#pragma once

#include "model/core/system/files.h"

#include <vector>

namespace ks {

/// Where NVIDIA's libraries and headers may be: CUDA_HOME and CUDA_PATH; then NVIDIA's wheels, in the environments of
/// Python that this process has loaded anything from, or that are active; then the usual places.
std::vector<Path> toolkitRoots();

/// A shared library opened at run time, and never closed: NVIDIA's keep threads of their own.
class Library {
public:
    /// Tries the loader's own path, then the toolkit's directories. Throws DeviceError.
    explicit Library(const std::string& fileName);

    static bool isLoaded(const std::string& fileName);
    static bool canOpen(const std::string& fileName);

    /// Null if it is absent.
    void* find(const char* symbol) const;

    /// Throws DeviceError if it is absent.
    void* require(const char* symbol) const;

    /// The directory it was loaded from.
    Path directory() const;

private:
    std::string m_name;
    void* m_handle = nullptr;
};

} // namespace ks

// Declares `member` as the function of this name in `library`. NVIDIA's headers turn many names into versioned
// ones by macros; expanding the name first asks for exactly the symbol that linking would.
#define KS_STRINGIFY(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name being declared.
#define KS_IMPORT(member, name)                                                                                        \
    decltype(&::name) member = reinterpret_cast<decltype(&::name)>(library.require(KS_STRINGIFY(name)))
// NOLINTEND(bugprone-macro-parentheses)
