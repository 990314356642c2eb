// The `apply` command. What its hooks do to PyTorch and Triton is tested in tests/python.
#include "profiler/optimize/recipe.h"
#include "profiler/optimize/winners_module.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class Apply : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void itLoadsTheWinnersAndPassesEverythingThrough();
    void itSurvivesAPythonPathOfTheUsers();
    void itSaysWhenItsHooksAreMissed();
    void aStoredModuleIsReadAndNeverRun();
    void aModuleIsWrittenAgainWithTodaysHooks();
};
const bool isApplyRegistered = registerSuite<Apply>();

namespace {

ProgramResult applied(const Path& directory, std::vector<std::string> command) {
    command.insert(command.begin(), {"apply", directory, "--"});
    command.insert(command.end(), {"-B", scratchPath("program/train.py"), "[a,b]", ""});
    return runKernelscope(command);
}

} // namespace

void Apply::initTestCase() {
    const Recipe recipe = readRecipe(dataFile("formats/optimize_v1/workload"), 0);
    scratchFile("tuned/kernelscope_winners.py",
                winnersModule(listOfWinners({{"odd''' name\\", recipe.match, recipe.own}})));
    scratchFile("program/triton/__init__.py", "__version__ = '3.6.0'");
    scratchFile("program/triton/runtime/__init__.py", "");
    scratchFile("program/triton/runtime/autotuner.py", "class Autotuner:\n    def prune_configs(self): pass\n");
    scratchFile("program/train.py", "import os, sys\n"
                                    "sys.path.append(os.path.dirname(__file__))\n"
                                    "from triton.runtime.autotuner import Autotuner\n"
                                    "winners = Autotuner.prune_configs.__globals__.get('WINNERS')\n"
                                    "print(winners and winners[0]['kernel'], sys.argv[1:])\n"
                                    "sys.exit(7)\n");
}

void Apply::itLoadsTheWinnersAndPassesEverythingThrough() {
    const ProgramResult result = applied(scratchPath("tuned"), {"python3"});
    QCOMPARE(result.output, "odd''' name\\ ['[a,b]', '']\n");
    QCOMPARE(result.errors, "");
    QCOMPARE(result.exitCode, 7);

    const ProgramResult missing = applied(scratchPath("absent"), {"python3"});
    QCOMPARE(missing.exitCode, 2);
    VERIFY_CONTAINS(missing.errors, "has no kernelscope_winners.py");
}

void Apply::itSurvivesAPythonPathOfTheUsers() {
    VERIFY_CONTAINS(applied(scratchPath("tuned"), {"env", "A=1", "PYTHONPATH=src", "python3"}).output, "odd");
}

void Apply::itSaysWhenItsHooksAreMissed() {
    const ProgramResult result = applied(scratchPath("tuned"), {"python3", "-I"});
    VERIFY_CONTAINS(result.output, "None");
    VERIFY_CONTAINS(result.errors, "no winner was used");
    QCOMPARE(result.exitCode, 7);
}

void Apply::aStoredModuleIsReadAndNeverRun() {
    const std::string stored = readFile(dataFile("formats/optimize_v1/kernelscope_winners.py"));
    scratchFile("old/kernelscope_winners.py", stored + "\nprint('the old hooks ran')\n");
    QCOMPARE(applied(scratchPath("old"), {"python3"}).output, "scale ['[a,b]', '']\n");
}

void Apply::aModuleIsWrittenAgainWithTodaysHooks() {
    const Path stored = dataFile("formats/optimize_v1/kernelscope_winners.py");
    const Path copy = scratchFile("project/kernelscope_winners.py", readFile(stored));
    QCOMPARE(runKernelscope({"apply", stored.parent_path(), "-o", copy}).exitCode, 0);
    QVERIFY(readWinners(copy) == readWinners(stored));
    VERIFY_CONTAINS(readFile(copy), "def patch_autotuner");

    const Path script = scratchFile("project/train.py", "mine");
    QCOMPARE(runKernelscope({"apply", stored.parent_path(), "-o", script}).exitCode, 2);
    QCOMPARE(readFile(script), "mine");
}

#include "apply_test.moc"
