#include "profiler/engine/scratch_directory.h"

#include <mutex>
#include <set>

namespace ks {
namespace {

struct Registry {
    std::mutex mutex;
    std::set<Path> live;
};

Registry& registry() {
    static Registry instance;
    return instance;
}

} // namespace

ScratchDirectory::ScratchDirectory() {
    const std::lock_guard lock(registry().mutex);
    m_directory.emplace();
    registry().live.insert(path());
}

ScratchDirectory::~ScratchDirectory() {
    const std::lock_guard lock(registry().mutex);
    registry().live.erase(path());
    m_directory.reset();
}

void ScratchDirectory::removeAll() noexcept {
    registry().mutex.lock();
    std::error_code ignored;
    for (const Path& directory : registry().live) std::filesystem::remove_all(directory, ignored);
}

} // namespace ks
