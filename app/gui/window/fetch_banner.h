#pragma once

#include "model/cache/remote_copies.h"
#include "model/qt/job.h"
#include "widgets/common/messages.h"

namespace ks {

/// Where a name that the user gave, or the copy of an earlier fetch, comes from. A host is reached as the saved machine
/// is that names it, if one does.
std::optional<RemotePlace> remotePlaceOf(const QString& name);

/// Shows that files are on their way from other machines, until they have come or it is cancelled. It then deletes
/// itself.
class FetchBanner : public Banner {
public:
    struct Outcome {
        QStringList paths; ///< All are here, and in the order in which they were given.
        std::vector<RemotePlace> runningWatches;
        QStringList errors;
    };
    struct File {
        QString path;
        std::optional<RemotePlace> place; ///< Nothing for a file that is here.
    };

    /// `done` gets nothing after a cancel.
    FetchBanner(std::vector<File> files, std::function<void(const Outcome&)> done);

private:
    void finish(const Outcome& outcome);

    std::function<void(const Outcome&)> m_done;
    Job m_fetching;
};

} // namespace ks
