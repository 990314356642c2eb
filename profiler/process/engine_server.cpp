#include "profiler/process/engine_server.h"

#include "profiler/cpu/cpu_backend.h"
#include "profiler/cuda/cuda_backend.h"
#include "profiler/engine/device/local_engine.h"
#include "profiler/process/checkup.h"
#include "profiler/process/nsight_compute.h"
#include "profiler/process/remote_files.h"
#include "profiler/process/remote_source.h"
#include "profiler/process/server_channel.h"
#include "profiler/record/remote_recording.h"
#include "profiler/watch/watch_link.h"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <map>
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
    return request.backend == "cpu" ? openCpuBackend()
                                    : openCudaBackend(request.device, request.useEventTimer, request.samplesStalls);
}

/// Ends at once, with any compilers it started: a kernel may be hung, so nothing can be waited for.
[[noreturn]] void leave() {
    if (getpgrp() == getpid()) {
        std::signal(SIGTERM, SIG_IGN);
        kill(0, SIGTERM);
    }
    OnAbruptEnd::runAll();
    _exit(0);
}

class Server {
public:
    Server() {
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
        std::thread([this] {
            m_channel.waitForHangUp();
            if (!m_isRecording) leave(); // A recording sees the end itself, and has files to remove.
        }).detach();
        m_channel.announceCrashes();
        send({{kGreetingKey, kProtocolVersion}, {"version", KERNELSCOPE_VERSION}});
        while (auto message = m_channel.receive()) {
            if (message->header.contains("request")) answer(*message);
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
        if (name == "record") {
            m_isRecording = true;
            return serveRecording(m_channel, with, bytes);
        }
        if (name == "source") return serveSource(with, bytes);
        if (name == "list") return serveListing(m_channel, bytes);
        if (name == "send") {
            serveFiles(m_channel, bytes);
            return {};
        }
        if (name == "checkup") return serveCheckup(bytes);
        if (name == "watch") return serveWatch(with, bytes, m_engine.events);
        if (name == "file") {
            m_files.contents[with.get<std::string>()] = std::move(bytes);
            return {};
        }
        if (name == "open") return open(with, std::move(bytes));
        if (!m_open) throw DeviceError("no device is open");
        if (name == "peaks") return m_engine.measurePeaks(with);
        if (name == "check") return m_engine.check(with);
        if (name == "measure") return m_engine.measure(with);
        if (name == "whole") return m_engine.runWhole(with);
        if (name == "stalls") return m_engine.sampleStalls(with.at("candidate"), with.at("us"));
        if (name == "counters") return collectCounters(with);
        if (name == "compile")
            m_engine.compile(with);
        else if (name == "prepare")
            m_engine.prepare(with);
        else
            throw DeviceError("unknown request '{}'", name);
        return {};
    }

    /// The engine under ncu has deadlines of its own, so any wait for it is fine.
    Json collectCounters(const std::vector<Candidate>& candidates) {
        auto counting = std::async(std::launch::async, runUnderNsightCompute, *m_open, std::cref(m_files), candidates);
        while (counting.wait_for(kHeartbeatPeriod) == std::future_status::timeout) send({{"event", "alive"}});
        const CounterReport counted = counting.get();
        m_engine.events.onFile("report.ncu-rep", counted.report);
        return {{"csv", counted.csv}, {"launches", counted.launches}};
    }

    Json open(const Json& with, std::string text) {
        m_files.origin = with.at("origin");
        m_files.text = std::move(text);
        m_files.data = with.at("data").get<std::map<std::string, std::string>>();
        m_files.dataDirectory = with.value("data_directory", "");
        m_files.readData = [this](const std::string& key) {
            send({{"event", "need"}, {"name", key}});
            auto answer = m_channel.receive();
            if (!answer) leave();
            if (answer->header.contains("problem")) throw Error("{}", answer->header["problem"].get<std::string>());
            return std::move(answer->bytes);
        };
        const OpenRequest request = with.at("options");
        Json device = m_engine.open(request, m_files);
        m_open = request;
        return device;
    }

    void send(Json header, std::string_view bytes = {}) {
        if (!m_channel.send(std::move(header), bytes)) leave();
    }

    ServerChannel m_channel;
    LocalEngine m_engine{openBackend};
    WorkloadFiles m_files;
    std::optional<OpenRequest> m_open;
    std::atomic<bool> m_isRecording = false;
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
