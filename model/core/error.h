#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace ks {

/// Bad usage or input. The message says what failed, where, and what to do.
class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// No usable device, or the engine failed.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// Calls `work`, and puts a file's name before the message of any Error that it throws.
template <class Work>
auto namingFile(const std::string& name, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error("{}: {}", name, error.what());
    } catch (const std::bad_alloc&) {
        throw Error("{}: there is not enough memory to open it", name);
    }
}

/// Unwinds a job whose stop was requested. Not an Error, so that handlers of bad input let it pass.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

} // namespace ks
