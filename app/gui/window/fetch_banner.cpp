#include "app/gui/window/fetch_banner.h"

#include "model/qt/strings.h"
#include "profiler/process/remote_files.h"
#include "widgets/common/controls.h"
#include "widgets/common/machine_chooser.h"

#include <QFileInfo>
#include <QProgressBar>

namespace ks {
namespace {

FetchBanner::Outcome fetchAll(const std::vector<FetchBanner::File>& files, const Progress& progress) {
    FetchBanner::Outcome outcome;
    const double share = 1 / static_cast<double>(files.size());
    double done = 0;
    for (const auto& [path, place] : files) {
        const Progress own = progress.part(done, done + share);
        done += share;
        try {
            if (!place) {
                outcome.paths << path;
            } else if (RemoteFetch fetch(*place, progress.stop); fetch.isRunningWatch()) {
                outcome.runningWatches.push_back({place->launcher, fetch.absolutePath()});
            } else {
                outcome.paths << qs(fetch.copy(own).string());
            }
        } catch (const Error& error) {
            outcome.errors << error.what();
            if (!RemotePlace::ofCopy(path.toStdString()) || !QFileInfo::exists(path)) continue;
            outcome.errors << "This is the copy that was fetched earlier.";
            outcome.paths << path;
        }
    }
    return outcome;
}

} // namespace

std::optional<RemotePlace> remotePlaceOf(const QString& name) {
    std::optional<RemotePlace> place = RemotePlace::named(name.toStdString());
    if (!place) return RemotePlace::ofCopy(name.toStdString());
    // Such a machine says where the command is, as in a virtual environment.
    QStringList machines = savedMachines();
    machines.removeIf([&](const QString& saved) {
        return !saved.startsWith(qs(place->launcher) + ' ') || !saved.endsWith("/kernelscope");
    });
    if (machines.size() == 1) place->launcher = machines.front().toStdString();
    return place;
}

FetchBanner::FetchBanner(std::vector<File> files, std::function<void(const Outcome&)> done)
    : Banner(Kind::News), m_done(std::move(done)) {
    std::vector<std::string> names;
    for (const File& file : files) {
        if (file.place) names.push_back(file.place->name());
    }
    auto* bar = named(new QProgressBar, "Fetched so far");
    bar->setFixedWidth(200);
    bar->setValue(0);
    addControl(bar);
    addButton("Cancel", [this] { finish({}); });
    onDismissed = [this] { finish({}); };
    named(this, "Fetching")->setMessage(qs("Fetching " + joined(names, ", ") + "…"));
    m_fetching.onProgress = [bar](double fraction) { bar->setValue(static_cast<int>(100 * fraction)); };
    m_fetching.onFailure = [this](const QString& message) { finish({.errors = {message}}); };
    m_fetching.start([files = std::move(files)](const Progress& progress) { return fetchAll(files, progress); },
                     [this](const Outcome& outcome) { finish(outcome); });
}

void FetchBanner::finish(const Outcome& outcome) {
    m_fetching.cancel();
    hide();
    deleteLater();
    m_done(outcome);
}

} // namespace ks
