#pragma once

#include "profiler/process/engine_client.h"

#include <QTest>

#define SKIP_WITHOUT_GPU()                                                                                             \
    if (const std::string why = ks::EngineClient().listDevices().whyNoGpu; !why.empty()) QSKIP(why.c_str())
