// The recorder is a guest in the user's program: it takes no core that is wanted, and ends it without harm.
#include "model/core/system/subprocess.h"
#include "profiler/record/gpu_numbers.h"
#include "profiler/record/idle_worker.h"
#include "profiler/record/launch_gate.h"
#include "profiler/record/launch_trigger.h"
#include "profiler/record/part_format.h"
#include "profiler/record/program_ender.h"
#include "profiler/record/recording.h"
#include "tests/support/fixtures.h"

#include <sched.h>
#include <unistd.h>

#include <future>

using namespace ks;
using namespace ks::testing;
namespace fs = std::filesystem;

class Guest : public QObject {
    Q_OBJECT
private slots:
    void init();
    void workIsDoneOnlyInIdleTime();
    void overdueWorkIsDoneByItsOwner();
    void aBusyMachineHasNoCoreToSpare();
    void anEarlyEndRunsNoHandlerOfAnyProcess();
    void anEarlyEndWaitsForACheckpoint();
    void anEarlyEndWaitsForALaunch();
    void aGateHoldsALaunchUntilItIsLetGo();
    void aTriggerActsBeforeALaunch();
    void aLateTriggerHoldsOnlyOnce();
    void aGpuHasOneNumberInAllProcesses();
    void onlyTheCountersThatWereAskedForMustFit();
};
const bool isGuestRegistered = registerSuite<Guest>();

namespace {

Path parts() { return scratchPath("guest/parts"); }
Path place(const char* name) { return scratchPath("guest") / name; }

/// Runs Python until it has made the file `ready`, and then ends it.
void endWhenReady(const std::string& script, ProgramEnder::Moment moment) {
    Subprocess program({"python3", "-c", "import os, signal, time\n" + script},
                       {.ownGroup = true, .directory = scratchPath("guest")});
    QTRY_VERIFY_WITH_TIMEOUT(fs::exists(place("ready")), 60'000);
    ProgramEnder ender(parts(), parts());
    bool hasEnded = false;
    QVERIFY(QTest::qWaitFor([&] { return hasEnded = hasEnded || ender.tryToEnd(program, moment); }, 60'000));
    VERIFY_CONTAINS(describeExit(program.wait(30).value()), "signal 9");
}

} // namespace

void Guest::init() {
    fs::remove_all(scratchPath("guest"));
    scratchFile(parts() / part::kLeaseFile, "");
}

void Guest::workIsDoneOnlyInIdleTime() {
    std::atomic<int> policy = -1;
    IdleWorker worker([&] {
        policy = sched_getscheduler(0);
        return false;
    });
    const auto isDone = [&] {
        worker.wake([] { return false; });
        return policy != -1;
    };
    QVERIFY(QTest::qWaitFor(isDone, 60'000));
    QCOMPARE(policy.load(), SCHED_IDLE);
}

void Guest::overdueWorkIsDoneByItsOwner() {
    int piecesLeft = 100, doneHere = 0;
    IdleWorker worker([&, owner = std::this_thread::get_id()] {
        if (piecesLeft == 0) return false;
        --piecesLeft;
        doneHere += std::this_thread::get_id() == owner ? 1 : 0;
        return true;
    });
    worker.wake([&] { return piecesLeft > 0; });
    QCOMPARE(doneHere, 100);
}

void Guest::aBusyMachineHasNoCoreToSpare() {
    QVERIFY(!wantsEveryCore(0.1));
    std::vector<std::jthread> busy(4 * std::thread::hardware_concurrency());
    for (std::jthread& thread : busy)
        thread = std::jthread([](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
            }
        });
    QVERIFY(!hasCoreToSpare(0.2));
}

void Guest::anEarlyEndRunsNoHandlerOfAnyProcess() {
    endWhenReady(
        "import atexit\n"
        "def save(*_): open('checkpoint', 'w').close()\n"
        "atexit.register(save)\n"
        "for name in 'TERM INT HUP QUIT USR1 USR2 CHLD'.split(): signal.signal(getattr(signal, 'SIG' + name), save)\n"
        "if os.fork() == 0:\n"
        "    os.setsid()\n"
        "    os.symlink(f'/proc/{os.getpid()}/cwd', 'ready')\n"
        "time.sleep(100)\n",
        ProgramEnder::Moment::Soonest);
    QTRY_VERIFY(!fs::exists(place("ready"))); // The child is gone too, though it had left the group.
    QVERIFY(!fs::exists(place("checkpoint")));
}

void Guest::anEarlyEndWaitsForACheckpoint() {
    endWhenReady("for name in ('weights', 'optimizer'):\n"
                 "    with open(name, 'wb', buffering=0) as file:\n"
                 "        open('ready', 'w').close()\n"
                 "        for _ in range(10): file.write(b'x' * 100); time.sleep(0.1)\n"
                 "time.sleep(100)\n",
                 ProgramEnder::Moment::Soonest);
    QCOMPARE(fs::file_size(place("weights")) + fs::file_size(place("optimizer")), 2000U);
}

void Guest::anEarlyEndWaitsForALaunch() {
    // It leaves the marks that its recorder would. It is asked to end in a long pause between two files.
    endWhenReady("open(f'parts/gated-{os.getpid()}', 'w').close()\n"
                 "open('ready', 'w').close()\n"
                 "while not os.path.exists('parts/hold'): time.sleep(0.01)\n"
                 "time.sleep(1.5)\n"
                 "open('second half', 'w').close()\n"
                 "open(f'parts/held-{os.getpid()}', 'w').close()\n"
                 "time.sleep(100)\n",
                 ProgramEnder::Moment::AtLaunch);
    QVERIFY(fs::exists(place("second half")));
}

void Guest::aGateHoldsALaunchUntilItIsLetGo() {
    LaunchGate gate(parts());
    const Path held = parts() / part::heldMark(getpid());
    QVERIFY(fs::exists(parts() / part::gatedMark(getpid())));
    scratchFile(parts() / part::kHoldFile, "");
    gate.poll();
    std::future<void> launch = std::async(std::launch::async, [&] { gate.pass(); });
    QTRY_VERIFY(fs::exists(held));
    QVERIFY(launch.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
    fs::remove(parts() / part::kHoldFile);
    launch.get();
    QVERIFY(!fs::exists(held));
}

void Guest::aTriggerActsBeforeALaunch() {
    LaunchTrigger trigger(std::chrono::minutes(1));
    std::atomic<int> acts = 0;
    trigger.pass();
    trigger.arm();
    std::future<int> launch = std::async(std::launch::async, [&] {
        trigger.pass();
        return acts.load();
    });
    QVERIFY(trigger.beforeNextLaunch([&] { ++acts; }));
    QCOMPARE(launch.get(), 1);

    std::future<bool> next = std::async(std::launch::async, [&] { return trigger.beforeNextLaunch([&] { ++acts; }); });
    trigger.close();
    QVERIFY(!next.get());
    QCOMPARE(acts.load(), 1);
}

void Guest::aLateTriggerHoldsOnlyOnce() {
    LaunchTrigger trigger(std::chrono::milliseconds(1));
    trigger.arm();
    trigger.pass();
    QVERIFY(!trigger.beforeNextLaunch([] {}));
}

void Guest::aGpuHasOneNumberInAllProcesses() {
    // Three ranks each see one GPU, by its UUID. The third shares the second's.
    QCOMPARE(gpuNumberIn(parts(), "GPU-a", visibleNumberOf(0, "GPU-a")), 0);
    QCOMPARE(gpuNumberIn(parts(), "GPU-b", visibleNumberOf(0, "GPU-b")), 1);
    QCOMPARE(gpuNumberIn(parts(), "GPU-b", visibleNumberOf(0, "GPU-b")), 1);
    QCOMPARE(gpuNumberIn(parts(), "GPU-a", visibleNumberOf(1, "GPU-b,GPU-a")), 0);
    QCOMPARE(gpuNumberIn(parts(), "GPU-c", visibleNumberOf(1, "4,6")), 6);
}

void Guest::onlyTheCountersThatWereAskedForMustFit() {
    const std::vector<std::string> asked = countersNamed({"lts__t_bytes.sum"}), needed = bandwidthCountersWith(asked);
    QCOMPARE(joined(needed, " "), "dram__bytes_read.sum dram__bytes_write.sum lts__t_bytes.sum");
    // A sampler takes counters in their order, and leaves out those that no longer fit.
    const std::vector<std::string> sampled = countersWith(asked);
    QVERIFY(sampled.size() > needed.size() && std::equal(needed.begin(), needed.end(), sampled.begin()));
}

#include "guest_test.moc"
