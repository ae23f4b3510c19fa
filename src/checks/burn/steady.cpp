// Loads that stay on.
#include <fmt/format.h>

#include "checks/burn/burner.hpp"

namespace gpuvet::burn {
namespace {

bool is_wide(const CheckContext& context) {
  return context.has("range") && context.choice("range") == "wide";
}

// Those of burn.matrix.
std::vector<LoadKind> matrix_kinds() {
  return filtered(all_kinds(), [](const LoadKind& kind) { return kind.units == LoadKind::Units::matrix; });
}

// Those that any device can run, which have a check each.
std::vector<LoadKind> portable_kinds() {
  return filtered(all_kinds(),
                  [](const LoadKind& kind) { return kind.units == LoadKind::Units::vector || kind.shallow; });
}

void run_load(CheckContext& context, const LoadKind& kind, Seconds time) {
  const BurnSettings settings{
      .time = time, .seed = context.seed(0), .shallow = kind.shallow, .wide = is_wide(context)};
  Burner(context, kind, settings).burn_with_note(time);
}

// Near enough to the limit that no other load could draw noticeably more.
constexpr double full_power = 0.97;
// A power sensor averages over about a second.
constexpr Seconds trial_time{3};

// Starts with the load that usually draws the most. If that stays under the power limit, tries the others.
void run_highest_power(CheckContext& context, Seconds time) {
  const Seconds end = monotonic_now() + time;
  LoadKind best = strongest_kind;
  double most = 0;
  {
    Burner burner(context, strongest_kind, {.time = time, .seed = context.seed(), .wide = is_wide(context)});
    const Seconds start = monotonic_now();
    // Trials may take up to half of the time.
    const bool may_try = time >= 2 * trial_time * portable_kinds().size() + 2 * trial_time;
    if (may_try) context.within(0, trial_time / time, [&] { burner.burn_with_note(trial_time); });
    most = context.device_context().power_share().value_or(1);
    if (!may_try || most >= full_power) {
      const Seconds spent = monotonic_now() - start;
      return context.within(may_try ? spent / time : 0, 1, [&] { burner.burn_with_note(time - spent); });
    }
    if (const NumberFormat format = burner.load().format; format != best.format)
      best = {std::string(traits_of(format).name), format, LoadKind::Units::vector};
  }
  const LoadKind first = best;
  double tried = 1;
  for (const LoadKind& kind : portable_kinds()) {
    const bool ran = kind.format == first.format && kind.shallow == first.shallow;
    if (ran || most >= full_power || (kind.format == NumberFormat::fp64 && !context.device().info().fp64))
      continue;
    context.metrics().loads_tried = ++tried;
    const double done = 1 - (end - monotonic_now()) / time;
    context.within(done, done, [&] { run_load(context, kind, trial_time); });
    if (const double share = context.device_context().power_share().value_or(0); share > most) {
      most = share;
      best = kind;
    }
  }
  context.note_detail(fmt::format("Of the loads tried, {} drew the most: {:.0f}% of the power limit.",
                                  best.name, 100 * most));
  const Seconds left = end - monotonic_now();
  context.within(1 - left / time, 1, [&] { run_load(context, best, left); });
}

void run_chosen_load(CheckContext& context) {
  const std::size_t choice = context.choice_index("load");
  choice == 0 ? run_highest_power(context, context.time("time"))
              : run_load(context, all_kinds().at(choice - 1), context.time("time"));
}

// The check's own rate is that of the first format that has one.
void run_each_format(CheckContext& context) {
  // At the quick level the program for fp8 would take longer to build than to run.
  const std::vector<LoadKind> kinds = filtered(matrix_kinds(), [&](const LoadKind& kind) {
    return kind.format != NumberFormat::fp8 || context.level() != Level::quick ||
           context.wants_case(kind.name, Level::standard);
  });
  const Seconds time = context.time("time") / kinds.size();
  Metric first_rate;
  context.each(kinds.size(), [&](std::uint64_t index) {
    const LoadKind& kind = kinds[index];
    context.run_case(kind.name, [&] {
      Burner burner(context, kind, {.time = time, .seed = context.seed(index), .spread = time >= Seconds(1)});
      burner.burn_for(time);
      context.note_detail(fmt::format("The matrix units ran through {}.", burner.load().kernel));
      const std::optional<double> rate = burner.rate();
      if (!rate) return;
      context.metrics().listed[kind.name + "_flops_per_second"] = *rate;
      first_rate = first_rate.value_or(*rate);
      context.metrics().flops_per_second = first_rate;
    });
  });
}

// What is left of `idle` after the checks that let the card cool. The load must still set in at once.
Seconds rest_needed(const CheckContext& context) {
  constexpr Seconds least{0.5};
  const Seconds wanted = context.time("idle");
  if (context.is_set("idle")) return wanted;
  return std::max(wanted - context.device_context().sensors()->time_at_low_power(), least);
}

void idle_then_burn(CheckContext& context) {
  const Seconds rest = rest_needed(context);
  context.metrics().listed["idle_seconds"] = rest.count();
  Burner burner(context, strongest_kind, {.time = context.time("time"), .seed = context.seed()});
  context.within(0, 0.5, [&] { context.sleep(rest); });
  context.within(0.5, 1, [&] { burner.burn_with_note(context.time("time")); });
}

}  // namespace

Check power_check() {
  Check check =
      on_matrix_units(timed_check("burn.power", "verified products on the load that draws the most power",
                                  from_standard, {2, 75, 900}, run_chosen_load));
  std::vector<std::string> choices = transformed(all_kinds(), &LoadKind::name);
  choices.insert(choices.begin(), "most");
  check.parameters.push_back(Parameter::choice("load", "most: the one that draws the most power", choices));
  check.parameters.push_back(Parameter::choice(
      "range", "of the operands; narrow: 0.5 to 2; wide: moves through the format's exponents",
      {"narrow", "wide"}));
  return check;
}

std::vector<Check> load_checks() {
  std::vector<Check> checks;
  for (const LoadKind& kind : portable_kinds()) {
    const std::string what = kind.shallow ? "short products that keep memory and arithmetic busy together"
                                          : kind.name + " products on the vector units";
    Check check =
        timed_check("burn." + kind.name, "verified " + what, from_standard, {1, 4, 90},
                    [kind](CheckContext& context) { run_load(context, kind, context.time("time")); });
    check.traits.rates_fp32 = kind.format == NumberFormat::fp32;
    checks.push_back(kind.units == LoadKind::Units::vector ? check : on_matrix_units(check));
  }
  return checks;
}

Check matrix_check() {
  Check check = on_matrix_units(
      timed_check("burn.matrix", "verified bf16, fp16, tf32, int8 and fp8 products on the matrix units",
                  every_level, {0.02, 10, 240}, run_each_format));
  check.cases = [] { return transformed(matrix_kinds(), &LoadKind::name); };
  return check;
}

Check reload_check() {
  Check check = on_matrix_units(timed_check("burn.reload",
                                            "idle until the card has cooled a little, then full load at once",
                                            from_standard, {1, 12, 180}, idle_then_burn));
  check.traits.steady_rate = false;
  check.parameters.push_back(Parameter::time("idle", "how long before the load", {0.5, 10, 60}));
  check.expected = [](const Settings& parameters) {
    return std::get<Seconds>(parameters.at("time")) + std::get<Seconds>(parameters.at("idle"));
  };
  return check;
}

}  // namespace gpuvet::burn
