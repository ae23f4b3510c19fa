// The picture of a card, and that of a node's cards and links. Each state has a mark, a word and a kind of
// border besides its colour.
#include <cmath>
#include <numbers>

#include "analysis/channel.hpp"
#include "analysis/diagnosis_evidence.hpp"
#include "base/text.hpp"
#include "output/html/card_map.hpp"
#include "output/html/parts.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

struct Look {
  std::string_view style;
  std::string_view mark;
  std::string_view word;
};

const Look& look_of(PartState state) {
  static constexpr std::array looks{Look{"untested", "\u2013", "not tested"},
                                    Look{"sound", "\u2713", "passed"}, Look{"doubted", "?", "in doubt"},
                                    Look{"faulty", "\u2717", "FAULTY"}};
  return looks.at(static_cast<std::size_t>(state));
}

Html draw_part(const Part& part, const Html& inside = {}) {
  const Look& look = look_of(part.state);
  return fill("<div class=\"part {}\"><p><b>{}</b> <em>{} {}</em>{}</p>{}</div>\n", look.style, part.name,
              look.mark, look.word, fill_unless_empty(" <span>&middot; {}</span>", part.remark), inside);
}

Html draw_parts(const std::vector<Part>& parts) {
  return fill("<div class=\"parts\">{}</div>\n",
              sum_of(parts, [](const Part& part) { return draw_part(part); }));
}

Html draw_units(const CardMap& map) {
  Html cells;
  for (std::size_t number = 0; number < map.units.size(); ++number) {
    const ComputeUnit& unit = map.units[number];
    const Look& look = look_of(unit.state);
    Html quarters;
    const bool is_placed = unit.state == PartState::passed || !unit.faulty_quarters.empty();
    for (std::uint32_t quarter = 0; map.has_quarters && is_placed && quarter < 4; ++quarter)
      quarters += Html{unit.faulty_quarters.contains(quarter) ? "<i class=\"bad\"></i>" : "<i></i>"};
    cells += fill(R"(<li class="{}">{}{}{})", look.style, unit.state == PartState::passed ? "" : look.mark,
                  number, fill_unless_empty("<span>{}</span>", quarters));
  }
  return fill_unless_empty(R"(<ol class="cells">{}</ol>)", cells);
}

// The whole memory as a strip, of which the tested share comes first.
Html draw_strip(const diagnosis::Evidence& evidence) {
  const Coverage& memory = evidence.device.memory;
  const Tally& tally = evidence.tally;
  const std::uint64_t extent =
      std::max({memory.total_bytes, memory.tested_bytes, tally.highest_offset.value_or(0)});
  if (!memory_was_swept(evidence.device)) return {};
  const auto percent = [&](std::uint64_t offset) {
    return 100 * std::min(1.0, static_cast<double>(offset) / static_cast<double>(extent));
  };
  Html marks = fill(R"(<i class="swept" style="width:{:.1f}%"></i>)", percent(memory.tested_bytes));
  if (tally.lowest_offset && tally.highest_offset) {
    const double from = percent(*tally.lowest_offset);
    marks += fill(R"(<i class="spoiled" style="left:{:.1f}%;width:{:.1f}%"></i>)", from,
                  percent(*tally.highest_offset) - from);
  }
  return fill(
      R"({}<div class="strip">{}</div>)",
      Html{tally.words > 0
               ? "<p><span>By address: the stripes reach from the first wrong word to the last.</span></p>"
               : ""},
      marks);
}

// Timing gives the part's size and not its place, so the mark always stands first.
Html draw_channel(const DeviceReport& device) {
  const auto draw = [](const std::string& caption, double share) {
    return fill(R"(<p>{}</p><div class="strip"><i class="swept" style="width:100%"></i>)"
                R"(<i class="channel" style="width:{:.1f}%"></i></div>)",
                caption, 100 * std::clamp(share, 0.0, 1.0));
  };
  if (const ChannelJudgement* part = judged_as(device, ChannelExtent::one_part)) {
    return draw(
        fmt::format("Most faulty places lie in one part of the memory system, {} of it. The mark shows "
                    "its size, not its place on the board.",
                    describe_share(*part)),
        part->share);
  }
  if (judged_as(device, ChannelExtent::spread) == nullptr) return {};
  return draw("The errors are spread over the whole memory system.", 1);
}

Html draw_bits(const Tally& tally) {
  if (tally.words == 0) return {};
  Html cells;
  for (std::size_t bit = 32; bit-- > 0;)
    cells += fill(R"(<li class="{}">{})", diagnosis::wrong_at(tally, bit) > 0 ? "faulty" : "sound", bit);
  return fill(R"(<p><span>The 32 bits of a word: those that were wrong are filled in.</span></p>)"
              R"(<ol class="cells bits">{}</ol>)",
              cells);
}

bool shows_a_fault(const CardMap& map) {
  return map.compute.state == PartState::faulty || map.memory.state == PartState::faulty ||
         contains(map.surroundings, PartState::faulty, &Part::state);
}

// A card that fails for its link to another, or for its driver, is not itself shown to be faulty.
PartState state_of(const DeviceReport& device) {
  if (device.verdict == Verdict::pass) return PartState::passed;
  const CardMap map = map_card(device);
  const bool is_faulty = map.compute.state == PartState::faulty || map.memory.state == PartState::faulty ||
                         device.action == Action::replace;
  return is_faulty ? PartState::faulty : PartState::in_doubt;
}

// The cards stand on a circle. The heaviest links are drawn last, so that they lie on top.
Html draw_ring(const Report& report) {
  constexpr std::size_t most_cards = 16;
  if (report.devices.size() > most_cards) return {};
  std::map<std::uint32_t, std::pair<double, double>> places;
  Html cards;
  for (const DeviceReport& device : report.devices) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(places.size()) /
                         static_cast<double>(report.devices.size());
    const auto [x, y] =
        places[device.info.index] = {130 - 105 * std::cos(angle), 130 - 105 * std::sin(angle)};
    const Look& look = look_of(state_of(device));
    cards += fill(
        R"(<g class="{}"><circle cx="{:.0f}" cy="{:.0f}" r="19"/><text x="{:.0f}" y="{:.0f}">{}{}</text></g>)",
        look.style, x, y, x, y + 5, look.mark, device.info.index);
  }
  std::map<PartState, Html> lines;
  for (const auto& [pair, state] : map_links(report)) {
    if (!places.contains(pair.first) || !places.contains(pair.second)) continue;
    const auto [from, to] = std::pair(places[pair.first], places[pair.second]);
    lines[state] += fill(R"(<line class="{}" x1="{:.0f}" y1="{:.0f}" x2="{:.0f}" y2="{:.0f}"/>)",
                         look_of(state).style, from.first, from.second, to.first, to.second);
  }
  const bool is_pair = report.devices.size() == 2;
  return fill(R"(<svg viewBox="{}" role="img" aria-label="The cards and their links">{}{}</svg>)",
              is_pair ? "0 100 260 60" : "0 0 260 260",
              sum_of(lines, [](const auto& alike) { return alike.second; }), cards);
}

// One entry for each state that any pair of cards has.
std::vector<Part> list_links(const Report& report) {
  std::map<PartState, std::vector<std::string>, std::greater<>> names;
  for (const auto& [pair, state] : map_links(report))
    names[state].push_back(fmt::format("{}\u2194{}", pair.first, pair.second));
  if (names.empty()) return {{"Links between the cards"}};
  return transformed(names, [](const auto& alike) {
    return Part{format_count(alike.second.size(), "link"), alike.first,
                alike.first == PartState::passed ? "" : "devices " + name_few(alike.second, 8)};
  });
}

}  // namespace

Html card_picture(const DeviceReport& device, const Plan& plan) {
  if (was_only_read(device, plan) || plan.is_torch) return {};
  const CardMap map = map_card(device);
  const diagnosis::Evidence evidence(device);
  const bool lacks_place = device.verdict == Verdict::fail && !shows_a_fault(map);
  return fill(
      "<figure class=\"card\"><figcaption><b>Device {}, {}.</b> <span class=\"muted\">A diagram, not the "
      "board's layout.{}</span>{}</figcaption>\n{}{}{}{}</figure>\n",
      device.info.index, device.info.name,
      map.has_quarters && !map.units.empty() ? " The bars under a unit's number are its quarters." : "",
      lacks_place ? fill(R"( <b class="fail">The failure could not be traced to one of these parts.</b>)")
                  : Html{},
      draw_part(map.compute, draw_units(map)), draw_parts(map.storage),
      draw_part(map.memory, (draw_channel(device) += draw_strip(evidence)) += draw_bits(evidence.tally)),
      draw_parts(map.surroundings));
}

Html node_picture(const Report& report) {
  if (report.devices.size() < 2 || tested_nothing(report) || report.plan.is_torch) return {};
  const auto cards = transformed(report.devices, [](const DeviceReport& device) {
    return Part{fmt::format("Device {}", device.info.index), state_of(device), device.info.pci.value_or("")};
  });
  return fill("<figure class=\"card node\">{}<div>{}{}</div></figure>\n", draw_ring(report),
              draw_parts(cards), draw_parts(list_links(report)));
}

}  // namespace gpuvet::output::html
