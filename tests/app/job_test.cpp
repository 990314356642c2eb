#include "model/qt/job.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class Jobs : public QObject {
    Q_OBJECT
private slots:
    void aHandlersExceptionIsAFailure();
    void aHandlerMayDestroyItsJobAndThrow();
};
const bool isJobsRegistered = registerSuite<Jobs>();

void Jobs::aHandlersExceptionIsAFailure() {
    Job job;
    QString failure;
    job.onFailure = [&](const QString& message) { failure = message; };
    job.start([](const Progress&) { return 1; }, [](int) { throw Error("in the handler"); });
    QTRY_COMPARE(failure, "in the handler");
}

void Jobs::aHandlerMayDestroyItsJobAndThrow() {
    auto job = std::make_unique<Job>();
    job->onFailure = [](const QString&) { QFAIL("its owner is gone"); };
    QTest::ignoreMessage(QtWarningMsg, "too late");
    job->start([](const Progress&) { return 1; },
               [&](int) {
                   job.reset();
                   throw Error("too late");
               });
    QTRY_VERIFY(!job);
}

#include "job_test.moc"
