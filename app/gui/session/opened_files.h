#pragma once

#include "model/io/runs/run_import.h"

#include <QStringList>

#include <functional>

class QWidget;

namespace ks {

/// Files sorted by kind. Runs are small enough to have been read already.
struct OpenedFiles {
    struct Question {
        QString path;
        ImportChoices answered;
        Ambiguity ambiguity;
    };

    QStringList traces, workloads, snapshots, jobs, watches, tunings, errors;
    std::vector<std::shared_ptr<const Run>> runs;
    std::vector<Question> questions;

    /// Reads from the disk, so not on the UI thread. Paths become absolute, so that they can be opened again later.
    void add(const QString& given, const ImportChoices& choices);
};

/// Returns at once. `answered` gets the question's choices with this answer added.
void askAbout(QWidget* parent, const OpenedFiles::Question& question,
              const std::function<void(const ImportChoices&)>& answered);

/// What each column that was taken for a parameter really is.
void askForRoles(QWidget* parent, const Run& run, const std::function<void(const ImportChoices&)>& answered);

/// The launcher is empty for this machine.
void askForRemoteFile(QWidget* parent,
                      const std::function<void(const std::string& launcher, const QString& path)>& chosen);

/// Offers `candidates`, and any other file.
void askForTwoTraces(QWidget* parent, const QStringList& candidates,
                     const std::function<void(const QString& before, const QString& after)>& chosen);

} // namespace ks
