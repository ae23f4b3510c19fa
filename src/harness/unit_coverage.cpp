#include "harness/unit_coverage.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet {

void UnitCoverage::report(event::CheckFinished& end) const {
  if (expects_all_ || !errors_.empty()) end.metrics.compute_units = stated_units_;
  const bool alike = has_seen(Agreement::all_units) && !has_seen(Agreement::none);
  end.metrics.errors.alike_on_all_units = alike;
  if (errors_.empty()) return;
  end.metrics.compute_units_ran = static_cast<double>(errors_.size());
  std::vector<std::string> bad;
  for (const auto& [unit, errors] : errors_) {
    if (errors == 0 || alike) continue;
    end.metrics.errors.by_unit[unit] = errors;
    bad.push_back(std::to_string(unit));
  }
  if (bad.size() > 1 && bad.size() == errors_.size()) {
    end.notes.push_back(fmt::format("Wrong answers came from all {} compute units that ran.", bad.size()));
  } else if (!bad.empty()) {
    end.notes.push_back(fmt::format("Wrong answers came from compute unit{} {}, of {} that ran.",
                                    bad.size() > 1 ? "s" : "", join(bad, ", "), errors_.size()));
  }
  if (expects_all_ && misses_units()) {
    end.notes.push_back(fmt::format("Only {} of {} compute units ran this check; the others were not tested.",
                                    errors_.size(), stated_units_));
  }
}

}  // namespace gpuvet
