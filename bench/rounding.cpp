// Holds the host's model of rounded sums to a card's matrix instructions, through the instruction test's own
// kernels. --record FILE also writes a few of the card's sums, for the tests.
#include <cmath>
#include <fstream>

#include "harness.hpp"
#include "os/parallel.hpp"
#include "search/launcher.hpp"

namespace gpuvet::bench {
namespace {

using namespace search;

constexpr std::uint32_t parts = 128;  // of a launch, each with new entries
constexpr std::uint64_t launches = 5;
constexpr std::size_t recorded_of_each_kind = 2;

// What makes a sum hard to get right.
std::string_view kind_of(const Form& form, const ProductSum& sum, double result) {
  double largest = std::abs(sum.addend);
  bool has_zero = false;
  bool has_subnormal = false;
  for (const Term& term : sum.terms) {
    largest = std::max(largest, std::abs(term.left * term.right));
    has_zero = has_zero || term.left == 0;
    has_subnormal = has_subnormal || form.operands[0].is_subnormal(term.left);
  }
  if (std::abs(result) < largest / 256) return "cancelling";
  if (form.result.is_subnormal(result)) return "subnormal_results";
  return has_subnormal ? "subnormal_operands" : has_zero ? "zero_operands" : "ordinary";
}

// The form, the result, the addend, and the factors of each term.
std::string line_of(const Form& form, const ProductSum& sum, double result) {
  std::string line = fmt::format("{} {:a} {:a}", form.name, result, sum.addend);
  for (const Term& term : sum.terms) line += fmt::format(" {:a} {:a}", term.left, term.right);
  return line;
}

struct Tally {
  std::map<std::string_view, double> by_kind;
  double wrong = 0;
  std::vector<std::string> wrong_lines;
  std::multimap<std::string_view, std::string> recorded;  // by kind

  void add(const Form& form, const ProductSum& sum, double result, bool is_right) {
    const std::string_view kind = kind_of(form, sum, result);
    if (++by_kind[kind] == 1) recorded.emplace(kind, line_of(form, sum, result));
    if (!is_right && ++wrong == 1) wrong_lines.push_back(line_of(form, sum, result));
  }

  void add(const Tally& part) {
    for (const auto& [kind, count] : part.by_kind) by_kind[kind] += count;
    wrong += part.wrong;
    wrong_lines.insert(wrong_lines.end(), part.wrong_lines.begin(), part.wrong_lines.end());
    for (const auto& line : part.recorded) {
      if (recorded.count(line.first) < recorded_of_each_kind) recorded.insert(line);
    }
  }
};

// Only the sums that the instruction test holds to the model are counted.
Tally judge_part(const Batch& batch, const OperandTable& table, const Digests& digests, std::uint32_t part) {
  const Form& form = *batch.forms.back();
  const Target& target = digests.target;
  const std::optional<SumRounding> rounding = rounding_of(form, target.device);
  Tally tally;
  for (std::uint32_t stream = 0; stream < target.span(); ++stream) {
    const Trial trial{form, table, target.first_entry(part * target.lanes) + stream, stream % batch.block};
    const Result result = digests.of({0, part, stream}, batch.first_word(1), form.result.words());
    for (int index = 0; index < form.result.count; ++index) {
      const ProductSum sum = product_sum(trial, index);
      const Expected expected = expect_sum(form, sum, rounding);
      if (expected.kind == Expected::Kind::open || sum.addend == 0) continue;
      const std::uint64_t bits = number_in(form.result, result, index);
      tally.add(form, sum, static_cast<double>(form.result.decode(bits)), bits == expected.bits);
    }
  }
  return tally;
}

void try_form(Tally& tally, opencl::Device& device, Launcher& launcher, const Form& form) {
  const Target& target = launcher.target();
  const Batch batch = plan_programs({&form}, target).at(0).at(0);
  const Built built{batch, {device.build(source_of({batch}, target)), kernel_name(0).c_str()}};
  for (std::uint64_t launch = 0; launch < launches; ++launch) {
    const OperandTable table = OperandTable::draw(batch.table, std::size_t{parts + 1} * target.span(),
                                                  derive_seed(launch, form.name));
    launcher.load(table);
    launcher.launch(built, {.parts = parts, .advance = target.lanes, .words = batch.words()},
                    /*all_teams=*/false);
    const Digests digests = launcher.read_digests();
    std::vector<Tally> tallies(parts);
    os::in_parallel(parts, os::worth_a_thread,
                    [&](std::uint32_t part) { tallies[part] = judge_part(batch, table, digests, part); });
    for (const Tally& part : tallies) tally.add(part);
  }
}

void try_all_forms(opencl::Device& device, std::ostream& record) {
  const Target target = Target::of(device);
  opencl::LaunchTracker tracker(device);
  Launcher launcher(device, tracker, target, mib, 1);
  std::map<std::string_view, double> totals;
  for (const Form* form : matrix_forms()) {
    if (target.reason_to_leave_out(*form) || !rounding_of(*form, target.device)) continue;
    Tally tally;
    try_form(tally, device, launcher, *form);
    for (const std::string& line : tally.wrong_lines) fmt::print("# {}\n", line);
    for (const auto& [kind, line] : tally.recorded) record << line << '\n';
    print_figure(form->name + ".wrong", tally.wrong);
    for (const auto& [kind, count] : tally.by_kind) {
      totals[kind] += count;
      totals["results"] += count;
    }
    totals["wrong"] += tally.wrong;
    ++totals["forms"];
  }
  for (const auto& [name, total] : totals) print_figure(std::string(name), total);
  if (totals["results"] < 1e8 || totals["wrong"] > 0) throw std::runtime_error("a target was missed");
}

}  // namespace
}  // namespace gpuvet::bench

int main(int count, char** arguments) {
  using namespace gpuvet::bench;
  return guarded([&] {
    gpuvet::opencl::Device device = open_nvidia_card();
    std::ofstream record;
    if (count == 3 && std::string_view(arguments[1]) == "--record") {
      record.exceptions(std::ios::failbit);
      record.open(arguments[2]);
    }
    try_all_forms(device, record);
  });
}
