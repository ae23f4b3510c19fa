// What a run showed of each part of a card, for the picture. A part is faulty only where a finding blames it,
// since one bad part spoils the tests of the others.
#pragma once

#include <set>

#include "model/report.hpp"

namespace gpuvet::output::html {

// In rising order of weight. A part is in doubt where its test was spoiled, or a warning names it.
enum class PartState { untested, passed, in_doubt, faulty };

struct Part {
  std::string name;
  PartState state = PartState::untested;
  std::string remark;
};

struct ComputeUnit {
  PartState state = PartState::untested;
  std::set<std::uint32_t> faulty_quarters;  // none where the fault was not traced to any
};

struct CardMap {
  Part compute;
  std::vector<ComputeUnit> units;  // by number; none where the run could not tell them apart
  bool has_quarters = false;
  std::vector<Part> storage;
  Part memory;
  std::vector<Part> surroundings;  // its links and its cooling
};

CardMap map_card(const DeviceReport& device);

// The worst of the copies between each pair of cards, by their indices with the lower first.
std::map<std::pair<std::uint32_t, std::uint32_t>, PartState> map_links(const Report& report);

}  // namespace gpuvet::output::html
