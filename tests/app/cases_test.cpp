// The small inputs in ../shared/cases and open-cases, each with its right answer as a Python expression over the
// command's JSON.
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class Cases : public QObject {
    Q_OBJECT
private slots:
    void everyCaseHasItsRightAnswer();
};
const bool isCasesRegistered = registerSuite<Cases>();

void Cases::everyCaseHasItsRightAnswer() {
    SKIP_WITHOUT(sharedFile("cases/CASES.json"));
    const Path program = Path(QCoreApplication::applicationDirPath().toStdString()) / "kernelscope";
    for (const char* folder : {"cases", "open-cases"}) {
        const ProgramResult result = runProgram(
            "/usr/bin/env", {"python3", "-B", sourceFile("tests/app/run_cases.py"), program, sharedFile(folder)});
        QVERIFY2(result.exitCode == 0, (result.output + result.errors).c_str());
    }
}

#include "cases_test.moc"
