#pragma once

#include "widgets/pages/start_page.h"

namespace ks {

/// The bundled recordings. The first is a trace; the second is the runs for Compare.
std::vector<StartPage::Sample> bundledSamples();

} // namespace ks
