#pragma once

#include "model/qt/trace_document.h"

#include <QJsonObject>

namespace ks {

/// What the user chose for a trace, in terms that still mean something when the file is read again.
QJsonObject storedChoices(const TraceDocument& document);

void recallAssumptions(const QJsonObject& choices, Assumptions& assumptions);
QStringList recallAttachments(const QJsonObject& choices);
/// Leaves out what the trace no longer has.
FilterChoice recallFilter(const QJsonObject& choices, const TraceAnalysis& analysis);

} // namespace ks
