// For the checks' notes that a reader of a passing report can do without.
#pragma once

#include "base/lists.hpp"
#include "harness/step_context.hpp"

namespace gpuvet {

// A note that only says how the check worked. One that says what was left untested is never a detail.
inline void note_detail(StepContext& context, const std::string& text) {
  context.note(text);
  add_once(context.metrics().details, text);
}

}  // namespace gpuvet
