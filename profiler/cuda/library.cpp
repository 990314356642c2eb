#include "profiler/cuda/library.h"

#include "model/core/error.h"
#include "model/core/system/locations.h"

#include <algorithm>
#include <dlfcn.h>
#include <link.h>
#include <set>

namespace ks {
namespace {

namespace fs = std::filesystem;

std::set<Path> entriesOf(const Path& directory) {
    std::error_code ignored;
    return {fs::directory_iterator(directory, ignored), fs::directory_iterator()};
}

/// In the order of loading, so that a program's own packages come before the recorder's.
std::vector<Path> loadedFiles() {
    std::vector<Path> files;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
            static_cast<std::vector<Path>*>(found)->emplace_back(object->dlpi_name);
            return 0;
        },
        &files);
    std::error_code ignored;
    files.push_back(fs::read_symlink("/proc/self/exe", ignored));
    return files;
}

std::vector<Path> packageDirectories() {
    std::vector<Path> directories;
    const auto add = [&](const Path& directory) {
        if (std::ranges::count(directories, directory) == 0) directories.push_back(directory);
    };
    for (const Path& file : loadedFiles()) {
        for (Path above = file; above.has_relative_path(); above = above.parent_path()) {
            if (above.filename() == "site-packages" || above.filename() == "dist-packages") add(above);
        }
    }
    for (const std::string& prefix : {environment("VIRTUAL_ENV"), environment("CONDA_PREFIX")}) {
        if (prefix.empty()) continue;
        for (const Path& entry : entriesOf(Path(prefix) / "lib")) {
            if (entry.filename().string().starts_with("python3")) add(entry / "site-packages");
        }
    }
    return directories;
}

} // namespace

std::vector<Path> toolkitRoots() {
    std::vector<Path> roots{environment("CUDA_HOME"), environment("CUDA_PATH")};
    for (const Path& packages : packageDirectories())
        std::ranges::copy(entriesOf(packages / "nvidia"), std::back_inserter(roots));
    roots.insert(roots.end(), {environment("CONDA_PREFIX"), "/usr/local/cuda", "/opt/cuda"});
    std::erase(roots, Path());
    return roots;
}

Library::Library(const std::string& fileName)
    : m_name(fileName), m_handle(dlopen(fileName.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (m_handle != nullptr) return;
    const std::string firstError = dlerror();
    for (const Path& root : toolkitRoots()) {
        for (const char* directory : {"lib64", "lib", "extras/CUPTI/lib64"}) {
            m_handle = dlopen((root / directory / fileName).c_str(), RTLD_NOW | RTLD_LOCAL);
            if (m_handle != nullptr) return;
        }
    }
    throw DeviceError("{}", firstError);
}

bool Library::isLoaded(const std::string& fileName) {
    return dlopen(fileName.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

bool Library::canOpen(const std::string& fileName) try {
    const Library opened(fileName);
    return true;
} catch (const DeviceError&) {
    return false;
}

void* Library::find(const char* symbol) const { return dlsym(m_handle, symbol); }

void* Library::require(const char* symbol) const {
    void* address = find(symbol);
    if (address == nullptr) throw DeviceError("{} is too old: it has no {}", m_name, symbol);
    return address;
}

Path Library::directory() const {
    link_map* map = nullptr;
    return dlinfo(m_handle, RTLD_DI_LINKMAP, &map) == 0 ? Path(map->l_name).parent_path() : Path();
}

} // namespace ks
