#pragma once

#include "model/io/json.h"
#include "model/run/run.h"

namespace ks {

// nlohmann's conversion hooks, for the engine's protocol.
void to_json(Json& json, const Params& params);
void from_json(const Json& json, Params& params);

/// With the figures derived from the samples; readers ignore those.
Json caseAsJson(const Case& benchCase);
Json runAsJson(const Run& run);

} // namespace ks
