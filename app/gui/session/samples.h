#pragma once

#include "widgets/pages/start_page.h"

namespace ks {

/// The bundled recordings, all from an H200.
std::vector<StartPage::Sample> bundledSamples();
QStringList sampleRuns();

} // namespace ks
