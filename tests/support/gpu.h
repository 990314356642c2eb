#pragma once

#include "profiler/process/engine_client.h"

#include <QTest>

/// CI lets no other skip pass, and knows this one by its first words.
#define SKIP_WITHOUT_GPU()                                                                                             \
    if (const std::string why = ks::EngineClient().listDevices().whyNoGpu; !why.empty())                               \
    QSKIP(("needs a GPU: " + why).c_str())
