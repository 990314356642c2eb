#include "model/core/files.h"

#include "model/core/error.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>

namespace ks {

namespace fs = std::filesystem;

Descriptor::Descriptor(Descriptor&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    std::swap(m_fd, other.m_fd);
    return *this;
}

void Descriptor::close() {
    if (m_fd >= 0) ::close(std::exchange(m_fd, -1));
}

bool Descriptor::writeAll(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t written = write(m_fd, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes.remove_prefix(written);
    }
    return true;
}

std::string systemError() { return std::generic_category().message(errno); }

std::string readFile(const Path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) throw Error("{}: cannot open: {}", path.string(), systemError());
    std::string bytes;
    char block[1 << 16];
    while (const ssize_t count = read(file.get(), block, sizeof block)) {
        if (count < 0 && errno != EINTR) throw Error("{}: cannot read: {}", path.string(), systemError());
        if (count > 0) bytes.append(block, count);
    }
    return bytes;
}

void writeAtomically(const Path& path, std::string_view bytes, Durability durability) {
    std::error_code ignored;
    const auto failure = [&] { return Error("{}: cannot write: {}", path.string(), systemError()); };
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) { // A pipe or device cannot be replaced.
        const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
        if (stream.get() < 0 || !stream.writeAll(bytes)) throw failure();
        return;
    }
    const Path target = fs::exists(path, ignored) ? fs::canonical(path) : path; // Keeps a symbolic link.
    const Path partial = target.parent_path() / fmt::format(".kernelscope-{}-{:08x}", getpid(), std::random_device()());
    const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.get() < 0) throw failure();
    if (fs::exists(target, ignored)) fs::permissions(partial, fs::status(target).permissions(), ignored);
    if (file.writeAll(bytes) && (durability == Durability::SurvivesKill || fsync(file.get()) == 0) &&
        rename(partial.c_str(), target.c_str()) == 0) {
        return;
    }
    const int cause = errno;
    fs::remove(partial, ignored);
    errno = cause;
    throw failure();
}

void requireWritable(const Path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw Error("{}: cannot write: it is a directory", path.string());
    const Path probe = fs::exists(path, ignored) ? path : fs::absolute(path).parent_path();
    if (access(probe.c_str(), W_OK) != 0) throw Error("{}: cannot write: {}", path.string(), systemError());
}

void createDirectories(const Path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) throw Error("{}: cannot create the directory: {}", path.string(), error.message());
}

TemporaryDirectory::TemporaryDirectory(const Path& parent) {
    std::string name = parent / "kernelscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("{}: cannot create a directory: {}", name, systemError());
    m_path = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

} // namespace ks
