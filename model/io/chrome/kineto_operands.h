#pragma once

#include "model/trace/operands.h"

#include <string_view>

namespace ks {

/// Whether readKinetoOperands() needs this argument of an event. The decoder keeps these, and only these, at hand.
bool isOperatorFact(std::string_view key);

/// `facts` is a JSON object of those arguments. What is malformed is left out.
Operands readKinetoOperands(std::string_view facts);

} // namespace ks
