#include "output/html/card_map.hpp"

#include <fmt/ranges.h>

#include "analysis/causes.hpp"
#include "analysis/channel.hpp"
#include "analysis/diagnosis_evidence.hpp"
#include "analysis/peer_speed.hpp"
#include "base/text.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

using diagnosis::Checks;
using diagnosis::Evidence;

// A damaged file could ask for any size of grid.
constexpr std::uint32_t most_drawn_units = 1024;

constexpr std::string_view not_the_shown_cause =
    "its tests did not pass, but it is not shown to be the cause";

bool has_finding(const DeviceReport& device, std::initializer_list<Cause> causes) {
  return std::ranges::any_of(device.findings, [&](const Finding& finding) {
    return !finding.is_ignored() && is_among(finding.code, causes);
  });
}

bool is_arithmetic(const CheckResult& check) { return check.traits.subject == Subject::arithmetic; }

PartState state_after(const CheckResult& check) {
  if (check.status >= Status::error) return PartState::in_doubt;
  return check.status == Status::pass && check.passes > 0 ? PartState::passed : PartState::untested;
}

template <class Predicate>
PartState state_after_all(const DeviceReport& device, Predicate tests_part) {
  PartState state = PartState::untested;
  for (const CheckResult& check : device.checks) {
    if (tests_part(check)) state = std::max(state, state_after(check));
  }
  return state;
}

// The units on which any result was wrong.
std::set<std::uint32_t> erring_units(const Evidence& evidence) {
  std::set<std::uint32_t> units;
  for (const CheckResult* check : evidence.wrong) {
    for (const auto& [unit, count] : check->metrics.errors.by_unit) units.insert(unit);
  }
  return units;
}

// Heat takes the place of the finding that would have named the unit.
bool blames_a_unit(const Evidence& evidence) {
  return has_finding(evidence.device, {cause::compute_unit}) ||
         (has_finding(evidence.device, {cause::hot_errors}) && evidence.placed.empty() &&
          erring_units(evidence).size() == 1);
}

// Those that were wrong more than once.
std::set<Lane> faulty_lanes(const Evidence& evidence) {
  std::set<Lane> lanes;
  for (const CheckResult* check : evidence.wrong) {
    if (!check->forms) continue;
    for (const FaultyForm& form : check->forms->faulty) {
      if (form.example && form.example->wrong_replays > 0 && !form.everywhere)
        lanes.insert(form.example->where);
      for (const FaultyLane& lane : form.lanes) {
        if (lane.errors > 1) lanes.insert(lane.where);
      }
    }
  }
  return lanes;
}

std::string name_lane(const Lane& lane) {
  return lane.unit ? fmt::format("unit {}, {}", *lane.unit, lane.name()) : lane.name();
}

// How many units, at most, one check saw at work.
std::uint32_t units_that_ran(const DeviceReport& device) {
  double most = 0;
  for (const CheckResult& check : device.checks) {
    if (is_arithmetic(check) && check.passes > 0)
      most = std::max(most, check.metrics.compute_units_ran.value_or(0));
  }
  return static_cast<std::uint32_t>(std::min<double>(most, most_drawn_units));
}

void mark_units(CardMap& map, const Evidence& evidence) {
  const auto unit_at = [&](std::uint32_t number) -> ComputeUnit& {
    if (number >= map.units.size()) map.units.resize(number + 1);
    return map.units[number];
  };
  const std::set<Lane> lanes = faulty_lanes(evidence);
  for (const std::uint32_t number : erring_units(evidence)) {
    if (number < most_drawn_units)
      unit_at(number).state = lanes.empty() ? PartState::faulty : PartState::in_doubt;
  }
  for (const Lane& lane : lanes) {
    if (!lane.unit || *lane.unit >= most_drawn_units) continue;
    unit_at(*lane.unit).state = PartState::faulty;
    if (!lane.quarter) continue;
    unit_at(*lane.unit).faulty_quarters.insert(*lane.quarter);
    map.has_quarters = true;
  }
}

void map_compute(CardMap& map, const Evidence& evidence) {
  const DeviceReport& device = evidence.device;
  const std::uint32_t ran = units_that_ran(device);
  const bool all_ran = ran >= device.info.compute_units;
  const bool is_numbered = ran > 0 && numbers_all_units(device.info);
  Part& compute = map.compute = {"Compute units", state_after_all(device, is_arithmetic)};
  map.has_quarters = maker_of(device.info) == Maker::nvidia &&
                     std::ranges::any_of(device.checks, [](const CheckResult& check) {
                       return check.forms && check.forms->lanes == 4 * 32;
                     });
  const std::set<std::uint32_t> units = erring_units(evidence);
  if (!units.empty()) compute.state = PartState::in_doubt;
  if (blames_a_unit(evidence)) {
    const std::set<Lane> lanes = faulty_lanes(evidence);
    compute.state = PartState::faulty;
    compute.remark =
        lanes.empty() ? fmt::format("unit {}", fmt::join(units, ", "))
                      : name_lane(*lanes.begin()) +
                            (lanes.size() > 1 ? ", and " + format_count(lanes.size() - 1, "more lane") : "");
    const bool is_traced = !units.empty() || (!lanes.empty() && lanes.begin()->unit);
    if (!is_traced || !is_numbered) return;
    // Where only some units ran, no record says which.
    map.units.assign(std::min(std::max(ran, device.info.compute_units), most_drawn_units),
                     {all_ran ? PartState::passed : PartState::in_doubt});
    mark_units(map, evidence);
  } else if (compute.state == PartState::in_doubt) {
    compute.remark = "their tests did not pass, but no unit is shown to be the cause";
  } else if (compute.state == PartState::passed && is_numbered && all_ran) {
    compute.remark = fmt::format("all {}", ran);
    map.units.assign(ran, {PartState::passed});
  } else if (compute.state == PartState::passed) {
    compute.remark = is_numbered ? fmt::format("only {} of the {} ran", ran, device.info.compute_units)
                                 : "the run did not tell them apart";
  }
}

// A bad lane or bad memory fails the test of a store too, so a store is faulty only where nothing else
// failed.
PartState state_of_store(const Evidence& evidence, const CheckResult& check, std::string_view part) {
  const bool is_blamed = evidence.wrong == Checks{&check} && blames_a_unit(evidence);
  if (check.traits.part == part) return is_blamed ? PartState::faulty : state_after(check);
  if (!check.forms || !std::ranges::any_of(check.forms->groups, [&](const FormGroup& group) {
        return group.part == part && !group.left_out;
      }))
    return PartState::untested;
  const std::vector<FaultyForm>& faulty = check.forms->faulty;
  if (faulty.empty() || check.passes == 0) return state_after(check);
  const auto own = std::ranges::count_if(faulty, [&](const FaultyForm& form) { return form.part == part; });
  if (own == 0) return check.status == Status::fail ? PartState::passed : PartState::in_doubt;
  return is_blamed && own == std::ssize(faulty) ? PartState::faulty : PartState::in_doubt;
}

std::vector<Part> map_storage(const Evidence& evidence) {
  const auto store_of = [&](const char* name, std::string_view part) {
    Part store{name};
    for (const CheckResult& check : evidence.device.checks)
      store.state = std::max(store.state, state_of_store(evidence, check, part));
    return store;
  };
  std::vector<Part> stores;
  for (const auto& [name, part] : {std::pair{"Registers", "the register file"},
                                   {"Local memory", "local memory"},
                                   {"L1 cache", "the L1 cache"},
                                   {"Constant cache", "the constant cache"},
                                   {"Instruction cache", "the instruction cache"},
                                   {"L2 cache", "the L2 cache"}}) {
    stores.push_back(store_of(name, part));
  }
  // Few cards have one.
  const Part tensor = store_of("Tensor memory", "the tensor memory");
  if (tensor.state != PartState::untested) stores.insert(stores.begin() + 1, tensor);
  // A bad slice of the L2 cache has the same timing as the memory behind it.
  if (judged_as(evidence.device, ChannelExtent::one_part) != nullptr)
    stores.back().state = PartState::in_doubt;
  return stores;
}

Part map_memory(const Evidence& evidence) {
  const DeviceReport& device = evidence.device;
  Part memory{"Memory", state_after_all(device, [](const CheckResult& check) {
                return check.traits.subject == Subject::memory;
              })};
  const auto was_cut_short = [](const CheckResult& check) {
    return check.traits.subject == Subject::memory && check.first_start && check.passes == 0;
  };
  const auto was_cleared = [](const CheckResult& check) {
    return check.traits.clears_memory && state_after(check) == PartState::passed;
  };
  if (memory.state == PartState::passed && std::ranges::any_of(device.checks, was_cut_short) &&
      std::ranges::none_of(device.checks, was_cleared))
    memory.state = PartState::untested;
  if (memory_was_swept(device)) memory.remark = describe_coverage(device.memory) + " tested";
  const bool is_unexplained = evidence.tally.words > 1 && !blames_a_unit(evidence);
  if (is_unexplained ||
      has_finding(device, {cause::stuck_cell, cause::bad_block, cause::bad_stride, cause::bad_channel,
                           cause::bit_lane, cause::aliasing, cause::retention, cause::bad_read,
                           cause::remap_failed, cause::remap_pending})) {
    memory.state = PartState::faulty;
  } else if (has_finding(device, {cause::ecc_uncorrectable, cause::ecc_corrected, cause::earlier_errors,
                                  cause::worn_out, cause::damaged, cause::repair_pending})) {
    memory = {memory.name, PartState::in_doubt, "the card has errors or damage on record"};
  } else if (memory.state == PartState::in_doubt) {
    memory.remark = not_the_shown_cause;
  }
  return memory;
}

Part map_host_link(const DeviceReport& device) {
  Part link{
      "Link to the host",
      state_after_all(device, [](const CheckResult& check) { return check.traits.subject == Subject::link; }),
      describe_link(device.health).value_or("")};
  if (link.state == PartState::passed && !has_crossed_link(device)) link.state = PartState::untested;
  if (link.state == PartState::in_doubt && !has_finding(device, {cause::host_link}))
    link.remark = not_the_shown_cause;
  if (has_finding(device, {cause::narrow_link, cause::slow_link, cause::link_errors, cause::link_replays}))
    link.state = PartState::in_doubt;
  if (has_finding(device, {cause::host_link})) link.state = PartState::faulty;
  return link;
}

bool blames_peer_links(const DeviceReport& device) {
  return has_finding(device, {cause::peer_link, cause::peer_card});
}

Part map_peer_links(const DeviceReport& device) {
  Part links{"Links to other cards", state_after_all(device, [](const CheckResult& check) {
               return check.traits.subject == Subject::peers;
             })};
  if (has_finding(device, {cause::peer_slow, cause::port_down, cause::port_errors, cause::fabric_fault,
                           cause::fabric_degraded}))
    links.state = PartState::in_doubt;
  if (blames_peer_links(device)) links.state = PartState::faulty;
  return links;
}

// The links behind each card's warning of slow copies. Where none is slow beside the others, as against a
// baseline, the warning is about all of that card's links.
std::set<const PeerLink*> links_warned_of(const Report& report) {
  const Links all = transformed(report.links, [](const PeerLink& link) { return &link; });
  const Links slow = slow_links(report);
  std::set<const PeerLink*> warned;
  for (const DeviceReport& card : report.devices) {
    if (!has_finding(card, {cause::peer_slow})) continue;
    const auto is_its = [&](const PeerLink* link) {
      return link->from == card.info.index || link->to == card.info.index;
    };
    const Links own = filtered(std::ranges::any_of(slow, is_its) ? slow : all, is_its);
    warned.insert(own.begin(), own.end());
  }
  return warned;
}

// Errors when hot may be the chip's fault as well as the cooler's, so this stands for both.
Part map_heat(const DeviceReport& device) {
  const std::optional<Range>& celsius = device.health.celsius;
  Part heat{"When hot", PartState::untested,
            celsius ? fmt::format("it reached {:.0f} C", celsius->highest) : ""};
  if (was_tested_hot(device))
    heat.state = state_after_all(device, [](const CheckResult& check) { return check.traits.heats; });
  if (has_finding(device, {cause::overheated, cause::thermal_slowdown, cause::fan_stopped, cause::too_hot}))
    heat.state = PartState::in_doubt;
  if (has_finding(device, {cause::hot_errors})) heat.state = PartState::faulty;
  return heat;
}

}  // namespace

CardMap map_card(const DeviceReport& device) {
  const Evidence evidence(device);
  CardMap map{.storage = map_storage(evidence),
              .memory = map_memory(evidence),
              .surroundings = {map_host_link(device)}};
  map_compute(map, evidence);
  if (const Part links = map_peer_links(device); links.state != PartState::untested || device.ports_before)
    map.surroundings.push_back(links);
  map.surroundings.push_back(map_heat(device));
  if (has_finding(device, {cause::blind})) {
    // It missed a planted fault, so its passes show nothing.
    const auto distrust = [](auto& part) {
      if (part.state == PartState::passed) part.state = PartState::in_doubt;
    };
    distrust(map.compute);
    distrust(map.memory);
    std::ranges::for_each(map.units, distrust);
    std::ranges::for_each(map.storage, distrust);
    std::ranges::for_each(map.surroundings, distrust);
  }
  return map;
}

std::map<std::pair<std::uint32_t, std::uint32_t>, PartState> map_links(const Report& report) {
  const auto is_blamed = [&](std::uint32_t index) {
    const DeviceReport* device = device_at(report, index);
    return device != nullptr && blames_peer_links(*device);
  };
  const std::set<const PeerLink*> slow = links_warned_of(report);
  std::map<std::pair<std::uint32_t, std::uint32_t>, PartState> pairs;
  for (const PeerLink& link : report.links) {
    PartState state =
        link.status == Status::pass && link.verified_bytes > 0 ? PartState::passed : PartState::untested;
    if (link.status >= Status::error || (state == PartState::passed && slow.contains(&link)))
      state = PartState::in_doubt;
    if (link.status >= Status::fail && !link.bad_memory && (is_blamed(link.from) || is_blamed(link.to)))
      state = PartState::faulty;
    PartState& worst = pairs[std::minmax(link.from, link.to)];
    worst = std::max(worst, state);
  }
  return pairs;
}

}  // namespace gpuvet::output::html
