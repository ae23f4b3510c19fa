// Loads that stay on.
#include <fmt/format.h>

#include "checks/burn/checks.hpp"
#include "checks/burn/loads.hpp"

namespace gpuvet::burn {
namespace {

void run_load(Rig& rig, const std::string& name, Seconds time, Totals& totals) {
  const std::unique_ptr<Load> load = load_named(rig, name);
  Burner burner(rig, *load, {.time = time, .seed = rig.seed(totals.products), .shallow = name == "mixed"},
                totals);
  burn_for(rig, burner, *load, time);
}

// Near enough to the limit that no other load could draw noticeably more.
constexpr double full_power = 0.97;
// A power sensor averages over about a second.
constexpr Seconds trial_time{3};

// Starts with the load that usually draws the most. If that stays under the power limit, tries the others.
void run_hungriest(Rig& rig, Seconds time) {
  const Seconds end = monotonic_now() + time;
  Totals totals;
  std::string best;
  double most = 0;
  {
    const std::unique_ptr<Load> load = strongest_load(rig);
    Burner burner(rig, *load, {.time = time, .seed = rig.seed()}, totals);
    const Seconds start = monotonic_now();
    // Trials may take up to half of the time.
    const bool may_try = time >= 2 * trial_time * load_names().size() + 2 * trial_time;
    if (may_try) rig.within(0, trial_time / time, [&] { burn_for(rig, burner, *load, trial_time); });
    most = rig.station().power_share().value_or(1);
    if (!may_try || most >= full_power) {
      const Seconds spent = monotonic_now() - start;
      return rig.within(may_try ? spent / time : 0, 1, [&] { burn_for(rig, burner, *load, time - spent); });
    }
    best = load->tiled ? "bf16" : "fp32";
  }
  const std::string first = best;
  double tried = 1;
  for (const std::string& name : load_names()) {
    if (name == first || most >= full_power || (name == "fp64" && !rig.device().info().fp64)) continue;
    rig.metric("loads_tried", ++tried);
    Totals trial;
    const double done = 1 - (end - monotonic_now()) / time;
    rig.within(done, done, [&] { run_load(rig, name, trial_time, trial); });
    if (const double share = rig.station().power_share().value_or(0); share > most) {
      most = share;
      best = name;
    }
  }
  rig.note(
      fmt::format("Of the loads tried, {} drew the most: {:.0f}% of the power limit.", best, 100 * most));
  totals = {};
  const Seconds left = end - monotonic_now();
  rig.within(1 - left / time, 1, [&] { run_load(rig, best, left, totals); });
}

}  // namespace

const std::vector<std::string>& load_names() {
  static const std::vector<std::string> names{"mixed", "fp32", "fp64", "int32"};
  return names;
}

Check power_check() {
  Check check = timed_check("burn.power", "the load that draws the most power, with every product verified",
                            from_standard, {2, 75, 900}, [](Rig& rig) {
                              if (rig.choice("load") == "most") return run_hungriest(rig, rig.time("time"));
                              Totals totals;
                              run_load(rig, rig.choice("load"), rig.time("time"), totals);
                            });
  std::vector<std::string> choices{"most", "matrix", "bf16", "fp16", "tf32", "int8", "sgemm", "dgemm"};
  choices.insert(choices.end(), load_names().begin(), load_names().end());
  check.parameters.push_back(Parameter::choice("load", "most: the one that draws the most power", choices));
  return check;
}

Check load_check(const std::string& name) {
  const std::string what = name == "mixed" ? "short products that keep memory and arithmetic busy together"
                                           : name + " products on the vector units";
  Check check =
      timed_check("burn." + name, what + ", each verified", from_standard, {1, 4, 90}, [name](Rig& rig) {
        Totals totals;
        run_load(rig, name, rig.time("time"), totals);
      });
  if (name != "mixed") check.parameters.pop_back();
  return check;
}

Check matrix_check() {
  static const std::vector<std::string> formats{"bf16", "fp16", "tf32", "int8"};
  Check check = timed_check(
      "burn.matrix", "bf16, fp16, tf32 and int8 products on the matrix units, each verified", every_level,
      {0.02, 10, 240}, [](Rig& rig) {
        const Seconds time = rig.time("time") / formats.size();
        std::optional<Totals> headline;
        Totals totals;
        rig.each(formats.size(), [&](std::uint64_t index) {
          rig.run_case(formats[index], [&] {
            const std::unique_ptr<Load> load = load_named(rig, formats[index]);
            totals = {.units = totals.units, .faults_by_unit = totals.faults_by_unit};
            Burner burner(rig, *load, {.time = time, .seed = rig.seed(index), .spread = time >= Seconds(1)},
                          totals);
            burn_for(rig, burner, *load, time);
            if (time < Seconds(1)) rig.note(fmt::format("The matrix units ran through {}.", load->kernel));
            if (!totals.has_rate()) return;
            rig.metric(formats[index] + "_flops_per_second", totals.operations / totals.time.count());
            if (!headline) headline = totals;
            rig.metric("flops_per_second", headline->operations / headline->time.count());
          });
        });
      });
  check.cases = [] { return formats; };
  return check;
}

Check reload_check() {
  Check check = timed_check(
      "burn.reload", "idle until the card has cooled a little, then full load at once", from_standard,
      {1, 12, 180}, [](Rig& rig) {
        Totals totals;
        const std::unique_ptr<Load> load = strongest_load(rig);
        Burner burner(rig, *load, {.time = rig.time("time"), .seed = rig.seed()}, totals);
        rig.each(2, [&](std::uint64_t half) {
          half == 0 ? rig.sleep(rig.time("idle")) : burn_for(rig, burner, *load, rig.time("time"));
        });
      });
  check.parameters.push_back(Parameter::time("idle", "how long before the load", {0.5, 10, 60}));
  check.expected = [](const Settings& parameters) {
    return std::get<Seconds>(parameters.at("time")) + std::get<Seconds>(parameters.at("idle"));
  };
  return check;
}

}  // namespace gpuvet::burn
