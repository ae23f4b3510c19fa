// Faults of memory cells. The layer cannot see inside a command, so a fault acts between commands, on what
// the last one changed.
#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "layer.hpp"

namespace fault_layer {
namespace {

// The large buffers as one address space.
class Cells {
 public:
  explicit Cells(cl_command_queue queue) : queue_(queue), buffers_(large_buffers()) {
    driver().clFinish(queue);
  }

  [[nodiscard]] std::uint64_t size_bytes() const {
    return buffers_.empty() ? 0 : buffers_.back().start + buffers_.back().size_bytes;
  }

  [[nodiscard]] std::vector<cl_uint> read(std::uint64_t offset, std::size_t count) const {
    std::vector<cl_uint> words(count);
    const Buffer& buffer = holder(offset);
    driver().clEnqueueReadBuffer(queue_, buffer.handle, CL_TRUE, offset - buffer.start, 4 * count,
                                 words.data(), 0, nullptr, nullptr);
    return words;
  }

  void write(std::uint64_t offset, const std::vector<cl_uint>& words) const {
    const Buffer& buffer = holder(offset);
    driver().clEnqueueWriteBuffer(queue_, buffer.handle, CL_TRUE, offset - buffer.start, 4 * words.size(),
                                  words.data(), 0, nullptr, nullptr);
  }

  // A bit's address is 32 times its word's index plus its position.
  [[nodiscard]] cl_uint word_of(std::uint64_t bit) const { return read(bit / 32 * 4, 1)[0]; }
  [[nodiscard]] bool get(std::uint64_t bit) const { return ((word_of(bit) >> (bit % 32)) & 1) != 0; }
  void set(std::uint64_t bit, bool value) const {
    if (get(bit) != value) write(bit / 32 * 4, {word_of(bit) ^ (1U << (bit % 32))});
  }

 private:
  [[nodiscard]] const Buffer& holder(std::uint64_t offset) const {
    return *std::find_if(buffers_.rbegin(), buffers_.rend(),
                         [&](const Buffer& one) { return one.start <= offset; });
  }

  cl_command_queue queue_;
  std::vector<Buffer> buffers_;
};

struct CellFault {
  std::uint64_t last_byte = 0;  // it acts once the buffers reach this far
  std::function<void(const Cells&)> after;
  std::function<void(const Cells&, bool is_launch)> before = [](const Cells&, bool) {};
  std::optional<bool> is_planted{};  // as the log last said
};

std::uint64_t span_of(const Rule& rule) { return rule.number("span", 8 << 20); }

std::uint64_t place_bit(const Rule& rule, const std::string& prefix = "") {
  const std::uint64_t offset = rule.drawn(prefix + "offset", span_of(rule)) / 4 * 4;
  return 8 * offset + rule.drawn(prefix + "bit", 32);
}

std::uint64_t logged(const Rule& rule, std::uint64_t bit) {
  log(rule.kind() + " " + std::to_string(bit / 32 * 4) + " " + std::to_string(bit % 32));
  return bit;
}

CellFault stuck(Rule& rule) {
  const std::uint64_t bit = logged(rule, place_bit(rule));
  return {bit / 8, [bit, value = rule.drawn("value", 2) != 0](const Cells& cells) { cells.set(bit, value); }};
}

// The bits of `mask` are stuck in every word.
CellFault lane(Rule& rule) {
  const auto mask = static_cast<cl_uint>(rule.number("mask", 1U << rule.drawn("bit", 32)));
  const auto value = static_cast<cl_uint>(rule.number("word", rule.drawn("value", 2) != 0 ? ~0U : 0U));
  logged(rule, std::countr_zero(mask));
  return {0, [=](const Cells& cells) {
            constexpr std::size_t step_bytes = 1 << 20;
            for (std::uint64_t offset = 0; offset + step_bytes <= cells.size_bytes(); offset += step_bytes) {
              std::vector<cl_uint> words = cells.read(offset, step_bytes / 4);
              for (cl_uint& word : words) word = (word & ~mask) | (value & mask);
              cells.write(offset, words);
            }
          }};
}

// The bits of `mask` are stuck in `count` runs of words, which begin `stride` bytes apart.
CellFault runs(Rule& rule) {
  const std::uint64_t first = logged(rule, place_bit(rule)) / 32 * 4;
  const std::uint64_t run_words = rule.number("bytes", 4) / 4;
  const std::uint64_t stride = rule.number("stride", 4096);
  const std::uint64_t last = first + (rule.number("count", 1) - 1) * stride;
  const auto mask = static_cast<cl_uint>(rule.number("mask", ~0U));
  const auto value = static_cast<cl_uint>(rule.number("word", 0));
  return {last + 4 * run_words - 1, [=](const Cells& cells) {
            std::vector<cl_uint> words = cells.read(first, (last - first) / 4 + run_words);
            for (std::size_t start = 0; start < words.size(); start += std::max(stride / 4, run_words)) {
              for (cl_uint& word : std::span(words).subspan(start, run_words))
                word = (word & ~mask) | (value & mask);
            }
            cells.write(first, words);
          }};
}

// The cell holds either value, but cannot change to `value`. It starts out there.
CellFault transition(Rule& rule) {
  const std::uint64_t bit = logged(rule, place_bit(rule));
  return {bit / 8, [bit, barred = rule.drawn("value", 2) != 0, has_left = false](const Cells& cells) mutable {
            if (has_left) cells.set(bit, !barred);
            has_left = cells.get(bit) != barred;
          }};
}

// When the aggressor changes to `edge`, the victim becomes `effect`; 2 inverts it.
CellFault coupling(Rule& rule) {
  const std::uint64_t victim = logged(rule, place_bit(rule));
  std::uint64_t aggressor = place_bit(rule, "aggressor_");
  if (rule.has("near")) {
    const std::uint64_t window = 8 * rule.number("near", 0);
    aggressor = victim / window * window + aggressor % window;
  }
  if (aggressor / 32 == victim / 32) aggressor ^= 32;
  logged(rule, aggressor);
  return {std::max(victim, aggressor) / 8,
          [=, edge = rule.drawn("edge", 2) != 0, effect = rule.drawn("effect", 2),
           was = std::optional<bool>()](const Cells& cells) mutable {
            const bool is = cells.get(aggressor);
            if (was == !edge && is == edge) cells.set(victim, effect == 2 ? !cells.get(victim) : effect != 0);
            was = is;
          }};
}

// Two bits of a 32-byte sector both take their AND (value 0) or their OR.
CellFault bridge(Rule& rule) {
  const std::uint64_t first = logged(rule, place_bit(rule));
  const std::uint64_t second = logged(rule, first ^ (1 + rule.drawn("other", 255)));
  return {first / 8, [=, wins = rule.drawn("value", 2) != 0](const Cells& cells) {
            if (cells.get(first) == cells.get(second)) return;
            cells.set(first, wins);
            cells.set(second, wins);
          }};
}

// Two pages whose addresses differ in one bit are the same cells. Where one command changed both, a seeded
// one wins.
CellFault alias(Rule& rule) {
  constexpr std::uint64_t page_words = 1024;
  const std::uint64_t choices = std::bit_width(span_of(rule) - 1) - 12;
  const std::uint64_t distance = std::uint64_t{1}
                                 << rule.number("address_bit", 12 + rule.drawn("choice", choices));
  std::uint64_t upper = (place_bit(rule) / 8 / 4096 * 4096) | distance;
  if (upper >= span_of(rule)) upper = distance;
  const std::array pages{logged(rule, 8 * (upper ^ distance)) / 8, logged(rule, 8 * upper) / 8};
  return {upper + 4095, [=, winner = rule.drawn("winner", 2),
                         held = std::vector<cl_uint>(page_words)](const Cells& cells) mutable {
            const std::vector<cl_uint> later = cells.read(pages[winner], page_words);
            const std::vector<cl_uint> earlier = cells.read(pages[1 - winner], page_words);
            for (std::size_t word = 0; word < page_words; ++word) {
              held[word] = later[word] != held[word] ? later[word] : earlier[word];
            }
            for (const std::uint64_t page : pages) cells.write(page, held);
          }};
}

// The bit falls to `value` once its word has not changed for `ms`.
CellFault fade(Rule& rule) {
  using Clock = std::chrono::steady_clock;
  const std::uint64_t bit = logged(rule, place_bit(rule));
  const auto last_change = std::make_shared<std::pair<cl_uint, Clock::time_point>>(0, Clock::now());
  return {bit / 8,
          [=](const Cells& cells) {
            if (cells.word_of(bit) != last_change->first) *last_change = {cells.word_of(bit), Clock::now()};
          },
          [=, value = rule.drawn("value", 2) != 0, life = std::chrono::milliseconds(rule.number("ms", 500))](
              const Cells& cells, bool) {
            if (Clock::now() - last_change->second > life) cells.set(bit, value);
          }};
}

// The bit is wrong during one launch, and right again afterwards.
CellFault misread(Rule& rule) {
  const std::uint64_t bit = logged(rule, place_bit(rule));
  const auto shown = std::make_shared<std::optional<cl_uint>>();
  return {bit / 8,
          [=](const Cells& cells) {
            if (*shown == cells.word_of(bit)) cells.set(bit, !cells.get(bit));
            shown->reset();
          },
          [=, &rule](const Cells& cells, bool is_launch) {
            if (!is_launch || !rule.fires()) return;
            cells.set(bit, !cells.get(bit));
            *shown = cells.word_of(bit);
          }};
}

std::vector<std::pair<const Rule*, CellFault>>& cell_faults() {
  static auto faults = [] {
    const std::map<std::string, CellFault (*)(Rule&)> makers{
        {"stuck", stuck},       {"lane", lane},       {"transition", transition},
        {"coupling", coupling}, {"bridge", bridge},   {"alias", alias},
        {"fade", fade},         {"misread", misread}, {"runs", runs}};
    std::vector<std::pair<const Rule*, CellFault>> made;
    for (Rule& rule : rules()) {
      if (makers.contains(rule.kind())) made.emplace_back(&rule, makers.at(rule.kind())(rule));
    }
    return made;
  }();
  return faults;
}

void for_each_fault(cl_command_queue queue, const std::function<void(CellFault&, const Cells&)>& act) {
  for (auto& [rule, fault] : cell_faults()) {
    if (!rule->is_active()) continue;
    const Cells cells(queue);
    const bool is_inside = fault.last_byte < cells.size_bytes();
    if (fault.is_planted != true && fault.is_planted != is_inside) {
      fault.is_planted = is_inside;
      log(is_inside ? "planted " + rule->kind()
                    : "unplanted " + rule->kind() + ": no buffer of 2 MiB or more holds it yet");
    }
    if (is_inside) act(fault, cells);
  }
}

template <auto Member, class... Arguments>
cl_int bracketed(cl_command_queue queue, Arguments... arguments) {
  before_command(queue, false);
  const cl_int result = (driver().*Member)(queue, arguments...);
  after_command(queue);
  return result;
}

}  // namespace

void before_command(cl_command_queue queue, bool is_launch) {
  for_each_fault(queue, [&](CellFault& fault, const Cells& cells) { fault.before(cells, is_launch); });
}

void after_command(cl_command_queue queue) {
  for_each_fault(queue, [](CellFault& fault, const Cells& cells) { fault.after(cells); });
}

void install_cells(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = bracketed<&cl_icd_dispatch::clEnqueueReadBuffer>;
  table.clEnqueueWriteBuffer = bracketed<&cl_icd_dispatch::clEnqueueWriteBuffer>;
  table.clEnqueueCopyBuffer = bracketed<&cl_icd_dispatch::clEnqueueCopyBuffer>;
  table.clEnqueueFillBuffer = bracketed<&cl_icd_dispatch::clEnqueueFillBuffer>;
}

}  // namespace fault_layer
