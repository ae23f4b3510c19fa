// Where the wrong words are, which of their bits are wrong, and a few of them in full.
#include "output/html/parts.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

using Faulty = std::vector<const CheckResult*>;

// Other checks count their offsets in a matrix or a transfer, which says nothing of a place in memory.
bool has_place(const CheckResult& check) {
  return !check.faults.empty() && std::ranges::all_of(check.faults, [](const Fault& fault) {
    return fault.region_offset.has_value();
  });
}

Html map_row(const CheckResult& check, double extent_bytes) {
  const auto percent = [&](std::uint64_t offset) { return 100 * static_cast<double>(offset) / extent_bytes; };
  Html marks;
  const Tally& tally = check.tally;
  if (tally.lowest_offset && tally.highest_offset > tally.lowest_offset) {
    marks += fill(R"(<rect class="span" x="{:.2f}%" width="{:.2f}%" height="16"/>)",
                  percent(*tally.lowest_offset), percent(*tally.highest_offset - *tally.lowest_offset));
  }
  for (const Fault& fault : check.faults) {
    marks +=
        fill(R"(<line class="hit" x1="{0:.2f}%" x2="{0:.2f}%" y2="16"/>)", percent(*fault.region_offset));
  }
  return fill(
      "<span>{0}</span><svg height=\"16\" role=\"img\" aria-label=\"Faults of {0}\"><rect class=\"ground\" "
      "width=\"100%\" height=\"16\"/>{1}</svg><span class=\"number muted\">{2} of {3}</span>\n",
      check.name, marks, check.faults.size(), format_count(tally.words, "word"));
}

Html memory_map(const Faulty& checks, std::uint64_t tested_bytes) {
  if (checks.empty()) return {};
  std::uint64_t extent = std::max<std::uint64_t>(tested_bytes, 1);
  for (const CheckResult* check : checks) {
    extent = std::max(extent, check->tally.highest_offset.value_or(0));
    for (const Fault& fault : check->faults) extent = std::max(extent, *fault.region_offset);
  }
  Html rows;
  for (const CheckResult* check : checks) rows += map_row(*check, static_cast<double>(extent));
  return fill(
      "<figure><figcaption><b>Over memory.</b> The map shows only the listed faults (lines; at most {} a "
      "check) and the range from the lowest to the highest wrong word (shaded), so a gap in that range may "
      "hold more. {}</figcaption>\n"
      "<div class=\"map\">\n{}<span></span><svg height=\"16\"><text y=\"12\">0</text>"
      "<text class=\"minor\" x=\"50%\" y=\"12\" text-anchor=\"middle\">{}</text><text x=\"100%\" y=\"12\" "
      "text-anchor=\"end\">{}</text></svg><span class=\"number muted\">listed</span></div></figure>\n",
      listed_fault_limit, offsets_caveat, rows, format_size(extent / 2), format_size(extent));
}

Html bit_chart(const Faulty& checks, std::string_view subject) {
  Tally tally;
  for (const CheckResult* check : checks) tally.add(check->tally);
  const std::uint64_t most =
      std::max(std::ranges::max(tally.read_as_one), std::ranges::max(tally.read_as_zero));
  if (most == 0) return {};
  constexpr double reach = 48;  // of the longest bar, above and below the row of bit numbers
  constexpr double gap = 20;
  constexpr double column = 100.0 / 32;
  Html marks;
  std::uint64_t as_one = 0;
  for (std::size_t bit = 0; bit < 32; ++bit) {
    const double left = static_cast<double>(31 - bit) * column;
    marks += fill(R"(<text{} x="{:.2f}%" y="{}" text-anchor="middle">{}</text>)",
                  Html{bit % 4 == 0 ? "" : " class=\"minor\""}, left + column / 2, reach + 14, bit);
    for (const bool one : {true, false}) {
      const std::uint64_t count = (one ? tally.read_as_one : tally.read_as_zero).at(bit);
      if (count == 0) continue;
      // One wrong bit stays visible beside millions.
      const double height = std::max(2.0, reach * static_cast<double>(count) / static_cast<double>(most));
      marks += fill(
          "<rect class=\"{}\" x=\"{:.2f}%\" width=\"2.5%\" y=\"{:.1f}\" height=\"{:.1f}\"><title>bit {} read "
          "as {}: {}</title></rect>\n",
          one ? "as-one" : "as-zero", left + 0.3, one ? reach - height : reach + gap, height, bit,
          one ? 1 : 0, format_count(count, "time"));
    }
    as_one += tally.read_as_one.at(bit);
  }
  return fill(
      "<figure><figcaption><b>By bit, {0}.</b> Every wrong word counts, listed or not; the longest bar is "
      "{1}.<br>"
      "<i class=\"key\"></i>Above, 0 read as 1 ({2}). &ensp;<i class=\"key second\"></i>Below, 1 read as 0 "
      "({3}).</figcaption>\n"
      "<svg height=\"{4}\" role=\"img\" aria-label=\"Wrong bits by position\"><rect class=\"ground\" "
      "width=\"100%\" height=\"{5}\"/>"
      "<rect class=\"ground\" y=\"{6}\" width=\"100%\" height=\"{5}\"/>{7}</svg></figure>\n",
      subject, format_count(most, "bit"), format_count(as_one, "bit"),
      format_count(tally.bits() - as_one, "bit"), 2 * reach + gap, reach, reach + gap, marks);
}

// With the digits that differ from `expected` marked.
Html hex_word(Word word, Word expected) {
  Html digits;
  for (int shift = 28; shift >= 0; shift -= 4) {
    const std::uint32_t digit = (word.bits >> shift) & 15;
    digits +=
        digit == ((expected.bits >> shift) & 15) ? fill("{:x}", digit) : fill("<mark>{:x}</mark>", digit);
  }
  return fill("<code>0x{}</code>", digits);
}

Html fault_table(const Faulty& checks) {
  constexpr std::size_t most_rows = 16;
  const std::size_t each = std::max<std::size_t>(1, most_rows / checks.size());
  Html rows;
  std::size_t shown = 0;
  std::size_t listed = 0;
  for (const CheckResult* check : checks) {
    listed += check->faults.size();
    for (std::size_t index = 0; index < std::min(each, check->faults.size()); ++index, ++shown) {
      const Fault& fault = check->faults[index];
      const Html place = fault.detail.empty()
                             ? fill("buffer&nbsp;{}, <code>{:#x}</code>", fault.buffer, fault.offset)
                             : fill("{}", fault.detail);
      rows += table_row(check->name, place, hex_word(fault.expected, fault.expected),
                        hex_word(fault.actual, fault.expected),
                        fault.reread ? hex_word(*fault.reread, fault.expected) : fill("&ndash;"));
    }
  }
  Html table = scrolling_table({"Check", "Place", "Expected", "Read", "Read again"}, rows);
  if (shown == listed) return table;
  return table += fill("<p class=\"muted\">These are {} of the {} faults that the JSON report lists.</p>\n",
                       shown, listed);
}

}  // namespace

Html faults_section(const DeviceReport& device) {
  Faulty all;
  Faulty placed;
  Faulty others;
  Faulty with_bits;  // of the others
  Tally total;
  for (const CheckResult& check : device.checks) {
    if (check.tally.words == 0) continue;
    all.push_back(&check);
    if (has_place(check)) {
      placed.push_back(&check);
    } else if (!check.forms) {
      others.push_back(&check);
      if (!check.traits.digests) with_bits.push_back(&check);
    }
    total.add(check.tally);
  }
  if (all.empty()) return {};
  return fill(
      "<h3>Faults</h3>\n<p class=\"lead\">{}{} in {}. A word counts each time that it is found "
      "wrong.{}</p>\n{}{}{}{}{}",
      format_count(total.words, "wrong word"),
      placed.size() + with_bits.size() < all.size() ? ""
                                                    : fmt::format(" ({})", format_count(total.bits(), "bit")),
      format_count(all.size(), "check"),
      others.empty() ? ""
                     : fmt::format(" The faults of {} have no known place in memory, and are not mapped.",
                                   format_count(others.size(), "check")),
      unit_faults(device), memory_map(placed, device.memory.tested_bytes),
      bit_chart(placed, "of the mapped faults"), bit_chart(with_bits, "of the faults that are not mapped"),
      fault_table(all));
}

}  // namespace gpuvet::output::html
