// What a card's sensors said during a run. Whatever is unknown is nothing.
#pragma once

#include <optional>
#include <vector>

#include "model/quantity.hpp"

namespace gpuvet {

struct Sample {
  Seconds time{0};  // since the run began
  std::optional<double> celsius;
};

struct Health {
  std::vector<Sample> samples;  // in order of time, and thinned evenly to a bounded number
};

}  // namespace gpuvet
