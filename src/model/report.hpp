// The record of a run. docs/reference/report.schema.json describes its JSON form.
#pragma once

#include "base/lists.hpp"
#include "model/event.hpp"
#include "model/health.hpp"
#include "model/progress.hpp"
#include "model/tuning.hpp"

namespace gpuvet {

// In rising order of weight.
enum class Verdict { pass, inconclusive, fail };

inline constexpr std::uint32_t report_schema = 1;

// A lasting fall in a check's rate.
struct RateFall {
  Seconds time{0};  // since the run began
  double from = 0;
  double to = 0;
};

// What the fold keeps to see one. Rates are taken over windows of about half a second.
struct RateWatch {
  Seconds window_began{0};
  std::vector<double> in_window;
  double last = 0;
  double best = 0;  // that two windows in a row reached
  std::optional<RateFall> low;
  int low_windows = 0;
};

// One of the card's best rates, beside the most that its make-up allows.
struct RateShare {
  std::string what;  // memory, fp32 or link
  std::string check;
  double rate = 0;
  double limit = 0;
};

struct CheckResult {
  std::string name;
  CheckTraits traits;
  Status status = Status::skip;
  std::optional<std::string> reason;
  std::optional<DriverFailure> driver_failure;  // the heaviest, in any case or pass
  Seconds seconds{0};
  std::uint64_t passes = 0;  // that reached their end, or were skipped as unsupported
  std::optional<std::uint64_t> first_bad_pass;
  Settings parameters;
  Settings adapted;                    // as the check chose them, in the first bad pass or else the latest
  Metrics metrics;                     // of the latest whole pass
  std::optional<Seconds> first_start;  // since the run began, as are the next two
  std::optional<Seconds> first_error;
  std::optional<Seconds> last_error;
  Tally tally;
  std::vector<Fault> faults;
  std::vector<CaseResult> cases;
  std::vector<std::string> notes;
  std::optional<std::string> shortened;  // the one among them that says that it ran fewer rounds
  std::optional<std::string> log;
  std::optional<FormResults> forms;  // tried in all passes, and faulty in the first that had any
  std::optional<RateFall> fall;
  // Not saved: the units were not seen to agree on some wrong words, in this pass or in an earlier one.
  bool differs_in_pass = false;
  bool has_differed = false;
  event::FaultsFound unexplained;  // not saved; see event::FaultsSeen
  RateWatch watch;                 // not saved
  std::optional<Finding> finding;  // as the check saw it; the device's findings are drawn from these
};

struct DeviceReport {
  DeviceInfo info;
  Verdict verdict = Verdict::inconclusive;
  std::optional<Action> action;  // the weightiest among its heaviest findings
  Coverage memory;
  std::optional<Channel> channel;
  Health health;
  Tuning tuning;
  std::vector<RateShare> shares;
  std::vector<Finding> findings;
  std::vector<CheckResult> checks;
  std::vector<std::string> notes;
  std::optional<std::string> driver_output;
  std::optional<std::string> injected;  // what --inject did to it
  std::optional<std::uint32_t> numa_node;
  std::optional<Ports> ports_before;  // the first reading
  std::optional<Ports> ports_after;   // the latest, if there was another
  DeviceProgress progress;            // not saved

  // In all its checks.
  [[nodiscard]] std::uint64_t wrong_words() const {
    return sum_of(checks, [](const CheckResult& check) { return check.tally.words; });
  }
};

struct Report {
  std::uint32_t schema = report_schema;
  Verdict verdict = Verdict::inconclusive;
  std::string version;
  std::string started;
  Seconds seconds{0};
  std::vector<std::string> command;
  Host host;
  Plan plan;
  std::optional<int> signal;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<DeviceReport> devices;
  std::vector<PeerLink> links;
  // Only for the fold: where each of them is, by its check and its cards.
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, std::size_t> link_places;
};

// Whether only the card's records and sensors were read. A watch may have had no room for its tests.
inline bool was_only_read(const DeviceReport& device, const Plan& plan) {
  return plan.records_only || (plan.is_watch && device.checks.empty());
}

// Null where the report has no device of that index.
auto* device_at(auto& report, std::optional<std::uint32_t> index) {
  const auto index_of = [](const DeviceReport& device) { return device.info.index; };
  return index ? find_by(report.devices, index_of, *index) : nullptr;
}

}  // namespace gpuvet
