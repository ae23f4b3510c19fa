#include "supervisor/device_choice.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/missing_cards.hpp"
#include "base/text.hpp"
#include "supervisor/driver_advice.hpp"
#include "supervisor/visibility.hpp"

namespace gpuvet {
namespace {

bool wants_every_gpu(const RunRequest& request) {
  return std::ranges::any_of(request.selectors, [](const Selector& one) {
    return one.kind == Selector::Kind::gpu || one.kind == Selector::Kind::all;
  });
}

class Chooser {
 public:
  Chooser(const RunRequest& request, Purpose purpose, const DeviceInventory& inventory, const Emit& emit)
      : request_(request),
        purpose_(purpose),
        inventory_(inventory),
        emit_(emit),
        selectors_(request.selectors) {
    std::ranges::for_each(selectors_, [&](Selector& selector) { name_whole_card(selector); });
    selection_ = select_devices(inventory.all_devices(), selectors_);
  }

  // CUDA takes long to start, so it is asked only about a card that OpenCL should have offered.
  [[nodiscard]] bool needs_cuda() const {
    if (purpose_ == Purpose::watch) return false;
    const bool has_nvidias_driver = std::ranges::any_of(inventory_.drivers, [](const DriverEntry& entry) {
      return entry.broken || entry.driver.library.find("nvidia") != std::string::npos;
    });
    return std::ranges::any_of(selection_.devices, [&](const DeviceInfo& device) {
      return !is_offered(device) && maker_of(device) == Maker::nvidia &&
             (has_nvidias_driver || (purpose_ == Purpose::test && is_needed(device)));
    });
  }

  std::vector<ChosenDevice> choose(const std::optional<Finding>& cuda_failure) {
    for (const DeviceInfo& device : selection_.devices) consider(device, cuda_failure);
    report_drivers();
    report_unmatched();
    report_shortfall();
    if (wants_every_gpu(request_)) report_other_cards();
    report_untested();
    for (const Selector& selector : selectors_) report_none_of_kind(selector);
    return chosen_;
  }

 private:
  // Without OpenCL, a MIG instance or a partition is read as its card.
  void name_whole_card(Selector& selector) const {
    for (const ListedCard& card : inventory_.beyond_opencl) {
      if (contains(card.parts, selector.value)) selector = parse_selector(selector_for(card.info, true));
    }
  }

  [[nodiscard]] const ListedCard& card_of(const DeviceInfo& device) const {
    const auto index_of = [](const ListedCard& card) { return card.info.index; };
    return *find_by(inventory_.beyond_opencl, index_of, device.index);
  }

  // Whether a pass without this card would mislead: it was named, or no other real card is tested.
  [[nodiscard]] bool is_needed(const DeviceInfo& device) const {
    const auto is_named_by = [&](const Selector& one) {
      return one.names_one_device() && one.matches(device);
    };
    const auto is_substitute = [&](const DeviceInfo& other) {
      if (!is_offered(other)) return false;
      if (other.kind == DeviceKind::cpu) return contains(selectors_, Selector::Kind::all, &Selector::kind);
      return !other.shares_host_memory || !card_of(device).is_from_nvml;
    };
    return std::ranges::any_of(selectors_, is_named_by) ||
           std::ranges::none_of(selection_.devices, is_substitute);
  }

  void consider(const DeviceInfo& device, const std::optional<Finding>& cuda_failure) {
    if (is_offered(device) || purpose_ == Purpose::watch) return chosen_.push_back({device});
    const ListedCard& card = card_of(device);
    const std::optional<Finding> fault = judge_absence(card, inventory_.cards, cuda_failure);
    has_explained_ = has_explained_ || fault;
    if (fault || purpose_ == Purpose::status) return chosen_.push_back({device, fault});
    if (is_needed(device)) untested_.push_back(card);
  }

  void report(const Cause& why, std::string message) const {
    emit_(event::Found{make_finding(why, std::move(message))});
  }

  // Of any driver, which may be why a device is not there.
  [[nodiscard]] std::optional<DriverFailure> heaviest_driver_failure() const {
    std::optional<DriverFailure> heaviest;
    for (const DriverEntry& entry : inventory_.drivers) {
      if (entry.broken) heaviest = std::max(heaviest, entry.driver_failure);
    }
    return heaviest;
  }

  void report_drivers() const {
    for (const DriverEntry& entry : inventory_.drivers) {
      const std::string& library = entry.driver.library;
      if (contains(selection_.devices, library, &DeviceInfo::library) && entry.driver.source.empty())
        emit_(event::Note{
            fmt::format("Using {}, which is installed but not registered with OpenCL.", library)});
      const bool has_device =
          std::ranges::any_of(chosen_, [&](const ChosenDevice& one) { return is_usable(one); });
      if (!entry.remark || (!entry.broken && has_device)) continue;
      const std::string text = fmt::format("The driver {} lists no device: {}.", library, *entry.remark);
      // It may hide a card that was to be tested.
      if (entry.broken && wants_every_gpu(request_) && !has_explained_) {
        Finding finding = make_finding(cause::broken_driver, text);
        finding.driver_failure = entry.driver_failure;
        emit_(event::Found{finding});
      } else {
        emit_(event::Note{text});
      }
    }
  }

  void report_unmatched() const {
    for (const Selector& selector : selection_.unmatched) {
      // A UUID or an address names a card that should be here. An index is more likely a slip.
      const Cause& why = selector.kind == Selector::Kind::index ? cause::no_device : cause::missing_device;
      const auto card = std::ranges::find_if(inventory_.cards, [&](const ListedCard& one) {
        return selector.kind != Selector::Kind::index && selector.matches(one.info);
      });
      std::optional<std::string> reason;
      if (card != inventory_.cards.end())
        reason =
            card->state == CardState::not_started ? card->evidence : reason_left_out(*card, inventory_.cards);
      Finding finding = make_finding(
          why, fmt::format("There is no device {}{}.", selector.value, reason ? ": " + *reason : ""));
      finding.driver_failure = heaviest_driver_failure();
      emit_(event::Found{finding});
    }
  }

  [[nodiscard]] bool is_usable(const ChosenDevice& device) const {
    return is_offered(device.info) || purpose_ != Purpose::test;
  }

  // A card that waits for the fabric manager is there. A processor's own graphics, which only sysfs shows,
  // does not make up for a card of another kind.
  void report_shortfall() const {
    const auto is_certain = [&](const ChosenDevice& one) {
      if (is_offered(one.info) || (one.absence && one.absence->code == cause::fabric_not_ready.code))
        return true;
      return is_usable(one) && card_of(one.info).is_from_nvml;
    };
    std::size_t count = filtered(chosen_, is_certain).size();
    if (count == 0 && purpose_ != Purpose::test) count = chosen_.size();
    if (count >= request_.plan.expected_devices.value_or(0)) return;
    report(cause::missing_device,
           fmt::format("Expected {}, and found {}.", format_count(*request_.plan.expected_devices, "device"),
                       count));
  }

  // A job that was given some cards does not answer for the others, unless it has none.
  void report_other_cards() {
    const std::vector<DeviceInfo> devices = transformed(chosen_, &ChosenDevice::info);
    const std::vector<ListedCard> ours = filtered(inventory_.cards, [&](const ListedCard& card) {
      const Maker maker = maker_of(card.info);
      return devices.empty() || may_be_asked_for(maker, std::ranges::count(devices, maker, maker_of));
    });
    std::vector<Finding> findings = judge_lost_cards(ours, devices);
    if (is_nvml_error_unexplained())
      findings.push_back(
          make_finding(cause::card_unreadable,
                       fmt::format("NVML cannot list all of its cards: {}.", *inventory_.nvml_error)));
    for (const Finding& finding : findings) emit_(event::Found{finding});
    has_explained_ = has_explained_ || !findings.empty();

    const std::vector<ListedCard> left_out = filtered(inventory_.cards, [&](const ListedCard& card) {
      const auto is_its = [&](const DeviceInfo& device) { return is_on_card(device, card); };
      // Only a test misses a card that merely lacks OpenCL, and report_untested() names those that it needs.
      const bool needs_no_note =
          card.state == CardState::not_offered && (purpose_ != Purpose::test || !untested_.empty());
      return std::ranges::none_of(devices, is_its) && !contains(findings, card.info.pci, &Finding::subject) &&
             !needs_no_note;
    });
    for (const std::string& text : describe_left_out(left_out, inventory_.cards)) emit_(event::Note{text});
  }

  // Where the bus shows the cards that NVML fails to list, they are devices, and their readings have the
  // error. A library that lists nothing may be left over on a machine with another maker's cards.
  [[nodiscard]] bool is_nvml_error_unexplained() const {
    if (!inventory_.nvml_error) return false;
    if (chosen_.empty()) return true;
    const bool is_on_device = std::ranges::any_of(chosen_, [&](const ChosenDevice& one) {
      return !is_offered(one.info) && maker_of(one.info) == Maker::nvidia && !card_of(one.info).is_from_nvml;
    });
    return !is_on_device && !are_devices_chosen(request_) &&
           contains(inventory_.cards, true, &ListedCard::is_from_nvml);
  }

  void report_untested() {
    if (untested_.empty()) return;
    Finding finding =
        make_finding(cause::no_device, join(describe_left_out(untested_, inventory_.cards), " "));
    if (const std::string advice = join(explain_missing_gpus(inventory_), " "); !advice.empty())
      finding.next_step = advice;
    emit_(event::Found{finding});
    has_explained_ = true;
  }

  void report_none_of_kind(const Selector& selector) const {
    const bool found =
        std::ranges::any_of(chosen_, [&](const ChosenDevice& one) { return selector.matches(one.info); });
    const bool wants_cpu = selector.kind == Selector::Kind::cpu;
    if (found || selector.names_one_device() || (has_explained_ && !wants_cpu)) return;
    Finding finding =
        make_finding(cause::no_device, wants_cpu ? "No CPU device was found." : "No GPU was found.");
    finding.next_step = wants_cpu ? "Install a CPU driver, such as pocl-opencl-icd."
                                  : join(explain_missing_gpus(inventory_), " ");
    finding.driver_failure = heaviest_driver_failure();
    emit_(event::Found{finding});
  }

  const RunRequest& request_;
  Purpose purpose_;
  const DeviceInventory& inventory_;
  const Emit& emit_;
  std::vector<Selector> selectors_;
  Selection selection_;
  std::vector<ChosenDevice> chosen_;
  std::vector<ListedCard> untested_;  // which the run needs, and no OpenCL driver offers
  bool has_explained_ = false;  // a finding says why cards are missing, so advice on drivers would mislead
};

}  // namespace

bool are_devices_chosen(const RunRequest& request) {
  return is_any_visibility_set() || !wants_every_gpu(request);
}

std::vector<ChosenDevice> choose_devices(const RunRequest& request, Purpose purpose,
                                         StopController& stop_controller, const Emit& emit) {
  const Seconds hang_timeout = request.plan.hang_timeout;
  const DeviceInventory inventory =
      request.inventory ? *request.inventory : take_inventory(stop_controller, hang_timeout);
  Chooser chooser(request, purpose, inventory, emit);
  const std::optional<Finding> cuda_failure =
      chooser.needs_cuda() ? ask_why_cuda_fails(stop_controller, hang_timeout) : std::nullopt;
  if (stop_controller.request()) {
    // The list may be unfinished, so no card can be called missing.
    emit(event::Found{*stop_controller.request()->why});
    return {};
  }
  return chooser.choose(cuda_failure);
}

}  // namespace gpuvet
