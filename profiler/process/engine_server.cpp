#include "profiler/process/engine_server.h"

#include "model/core/files.h"
#include "profiler/cpu/cpu_backend.h"
#include "profiler/cuda/cuda_backend.h"
#include "profiler/engine/local_engine.h"
#include "profiler/process/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

namespace ks {
namespace {

DeviceList listDevices() {
    DeviceList list;
    try {
        list.devices = listCudaDevices();
    } catch (const DeviceError& error) {
        list.whyNoGpu = error.what();
    }
    list.devices.push_back(describeCpu());
    return list;
}

std::unique_ptr<Backend> openBackend(const OpenRequest& request) {
    return request.backend == "cpu" ? openCpuBackend() : openCudaBackend(request.device, request.useEventTimer);
}

/// Ends at once, with any compilers it started: a kernel may be hung, so nothing can be waited for.
[[noreturn]] void leave() {
    if (getpgrp() == getpid()) {
        std::signal(SIGTERM, SIG_IGN);
        kill(0, SIGTERM);
    }
    removeCpuScratch();
    _exit(0);
}

class Server {
public:
    Server() : m_output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)), m_input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) {
        // Kernels and libraries print to stdout, and must not reach the protocol.
        dup2(STDERR_FILENO, STDOUT_FILENO);
        dup2(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
        m_engine.events.onCompiled = [this](std::size_t done, std::size_t total) {
            send({{"event", "compiled"}, {"done", done}, {"total", total}});
        };
        m_engine.events.onDeadline = [this](std::optional<double> seconds) {
            send({{"event", "deadline"}, {"seconds", seconds}});
        };
        m_engine.events.onFile = [this](const std::string& name, std::string_view bytes) {
            send({{"event", "file"}, {"name", name}}, bytes);
        };
    }

    [[noreturn]] void run() {
        std::thread([fd = m_input.get()] {
            pollfd closed{fd, POLLRDHUP, 0};
            while (poll(&closed, 1, -1) < 0 && errno == EINTR) {
            }
            leave();
        }).detach();
        send({{kGreetingKey, kProtocolVersion}, {"version", KERNELSCOPE_VERSION}});
        MessageReader reader;
        std::vector<char> block(1 << 18);
        while (const ssize_t count = read(m_input.get(), block.data(), block.size())) {
            if (count < 0 && errno != EINTR) break;
            if (count > 0) reader.feed({block.data(), static_cast<std::size_t>(count)});
            while (auto message = reader.next()) answer(*message);
        }
        leave();
    }

private:
    void answer(Message& request) {
        const auto fail = [&](const char* kind, const std::exception& error) {
            send({{"error", error.what()}, {"kind", kind}});
        };
        try {
            send({{"result",
                   dispatch(request.header.at("request").get<std::string>(), request.header["with"], request.bytes)}});
        } catch (const DeviceFault& fault) {
            fail("fault", fault);
            leave();
        } catch (const DeviceError& error) {
            fail("device", error);
        } catch (const Error& error) {
            fail("input", error);
        } catch (const std::exception& error) {
            fail("device", error);
        }
    }

    Json dispatch(const std::string& name, const Json& with, std::string& bytes) {
        if (name == "devices") return listDevices();
        if (name == "file") {
            m_files.contents[with.get<std::string>()] = std::move(bytes);
            return {};
        }
        if (name == "open") {
            m_files.origin = with.at("origin");
            m_files.text = std::move(bytes);
            Json device = m_engine.open(with.at("options"), std::exchange(m_files, {}));
            m_isOpen = true;
            return device;
        }
        if (!m_isOpen) throw DeviceError("no device is open");
        if (name == "peaks") return m_engine.measurePeaks(with);
        if (name == "check") return m_engine.check(with);
        if (name == "measure") return m_engine.measure(with);
        if (name == "whole") return m_engine.runWhole(with);
        if (name == "compile")
            m_engine.compile(with);
        else if (name == "prepare")
            m_engine.prepare(with);
        else
            throw DeviceError("unknown request '{}'", name);
        return {};
    }

    void send(Json header, std::string_view bytes = {}) {
        const std::lock_guard lock(m_outputMutex);
        if (!m_output.writeAll(encodeHeader(std::move(header), bytes)) || !m_output.writeAll(bytes)) leave();
    }

    Descriptor m_output;
    Descriptor m_input;
    std::mutex m_outputMutex;
    LocalEngine m_engine{openBackend};
    WorkloadFiles m_files;
    bool m_isOpen = false;
};

} // namespace

void serveEngine() {
    setpgid(0, 0);
    std::signal(SIGPIPE, SIG_IGN);
    const rlimit noCoreFiles{0, 0}; // A crashing config is an ordinary result here.
    setrlimit(RLIMIT_CORE, &noCoreFiles);
    Server().run();
}

} // namespace ks
