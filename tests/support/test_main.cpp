#include "model/core/system/subprocess.h"
#include "tests/support/fixtures.h"

#include <QApplication>

#include <cmath>
#include <unistd.h>

namespace ks::testing {
namespace {

std::vector<SuiteFactory>& suites() {
    static std::vector<SuiteFactory> all;
    return all;
}

int runSuite(const std::string& name, const QStringList& arguments) {
    for (const SuiteFactory factory : suites()) {
        const auto suite = factory();
        if (suite->metaObject()->className() == name) return QTest::qExec(suite.get(), arguments) > 0 ? 1 : 0;
    }
    throw Error("there is no test class {}", name);
}

/// A process each: Qt Test silently runs nothing more in one whose initTestCase() has skipped, and a crash ends it.
int runEverySuite(const std::vector<std::string>& options) {
    int failures = 0;
    for (const SuiteFactory factory : suites()) {
        std::vector<std::string> command{std::filesystem::canonical("/proc/self/exe"),
                                         factory()->metaObject()->className()};
        command.insert(command.end(), options.begin(), options.end());
        const int status = Subprocess(command, {.sharesStreams = true}).wait(HUGE_VAL).value();
        if (status == 0) continue;
        fmt::print(stderr, "FAIL!  : {} {}\n", command[1], describeExit(status));
        ++failures;
    }
    return failures > 0 || suites().empty() ? 1 : 0;
}

} // namespace

bool registerSuite(SuiteFactory factory) noexcept {
    suites().push_back(factory);
    return true;
}

} // namespace ks::testing

/// A first argument that names a class runs only that class; the rest go to Qt Test. --list prints the classes.
int main(int argc, char** argv) try {
    using namespace ks::testing;
    if (argc == 2 && std::string_view(argv[1]) == "--list") {
        for (const SuiteFactory factory : suites()) std::puts(factory()->metaObject()->className());
        return 0;
    }
    isolateFromTheUser();
    // ctest leaves its log open, which the tests' programs would seem to be writing.
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    const QApplication application(argc, argv);
    QStringList arguments = QApplication::arguments();
    if (arguments.size() < 2 || arguments[1].startsWith('-')) return runEverySuite({argv + 1, argv + argc});
    const std::string name = arguments.takeAt(1).toStdString();
    return runSuite(name, arguments);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
