// What a saved report or log may hold, so that no small file costs much time or memory. Each limit is several
// times what the largest machine gives. docs/reference/fleet.md lists them. Everything throws a PastLimit.
#pragma once

#include "serialize/json.hpp"

namespace gpuvet {

class JsonDocument;

struct PastLimit : FormatError {
  using FormatError::FormatError;
};

// Before a report is read from its JSON, since the result of a check is large even where its JSON is "{}".
void require_few_results(const JsonDocument& report);

void require_within_limits(const Report& report);
// The same after one more event of a log, which was about that device or else about the run.
void require_within_limits(const Report& report, std::optional<std::uint32_t> changed_device);

// Each device that a log names gets a result for every step of its run.
void require_room_in_log(std::uint64_t planned_results, std::uint64_t bytes);

}  // namespace gpuvet
