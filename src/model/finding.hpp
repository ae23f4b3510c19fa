// Why a verdict is not a plain pass, and what to do about it.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpuvet {

enum class Severity { warning, inconclusive, fail };

// What a script should do about a finding, in rising order of weight.
enum class Action { none, retest, change_driver, check_cooling, reseat, reset, reboot, replace };

// A kind of finding. Its code is part of the contract; docs/reference/findings.md lists them all.
struct Cause {
  std::string_view code;
  Severity severity;
  Action action;
  std::string_view next_step;
};

struct Finding {
  std::string code;
  Severity severity = Severity::warning;
  std::string message;
  std::string next_step;
  std::optional<std::string> command;  // reproduces it
  std::optional<Action> action;        // unknown in the reports of older releases
  std::string subject;  // tells apart a card's findings of one code as their numbers change; not saved
};

Finding make_finding(const Cause& cause, std::string message, std::string subject = "");

// Ends the work in hand with a finding. Its severity makes a check `fail` or `error`.
struct Failure : std::runtime_error {
  Failure(const Cause& why, const std::string& reason) : std::runtime_error(reason), cause(why) {}
  Cause cause;
};

// Ends work that this device cannot do, so that its check or case is skipped.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace cause {

inline constexpr Cause wrong_data{
    "wrong-data", Severity::fail, Action::replace,
    "Take the card out of service. If it is overclocked, restore its clocks and test again; if the errors "
    "stay, return it with this report."};
inline constexpr Cause stuck_cell{
    "stuck-cell", Severity::fail, Action::replace,
    "Take the card out of service. If it can retire bad memory (ECC with row remapping or page retirement), "
    "turn that on, reset it and test again; otherwise return it with this report."};
inline constexpr Cause bit_lane{
    "bit-lane", Severity::fail, Action::replace,
    "Take the card out of service. Restore its memory clock and test again; if the errors stay, it needs "
    "repair, so return it with this report."};
inline constexpr Cause aliasing{
    "address-aliasing", Severity::fail, Action::replace,
    "Take the card out of service. Check that its firmware is the maker's and states the true memory size, "
    "and try another driver version; if the errors stay, return it with this report."};
inline constexpr Cause retention{
    "retention", Severity::fail, Action::replace,
    "Take the card out of service. Restore its memory clock and timings, check the memory's cooling and test "
    "again; if the errors stay, return it with this report."};
inline constexpr Cause bad_read{"bad-read", Severity::fail, Action::replace,
                                "Take the card out of service. Restore or lower its clocks, check its power "
                                "supply and test again; if the "
                                "errors stay, return it with this report."};
inline constexpr Cause compute_unit{
    "compute-unit", Severity::fail, Action::replace,
    "Take the card out of service. Restore its core clock and voltage and test again; if the same unit "
    "fails, return it with this report."};
inline constexpr Cause compiler{"compiler-suspect", Severity::fail, Action::change_driver,
                                "Do not return the card. The compiler or the driver is the suspect, so try "
                                "another driver version, and send "
                                "the program that --reproducer DIR writes to the driver's maker."};
inline constexpr Cause host_link{
    "host-link", Severity::fail, Action::reseat,
    "Reseat the card, remove any riser or try another slot, and test the host's memory. Return the card only "
    "if the errors follow it to another machine."};
inline constexpr Cause hot_errors{
    "errors-when-hot", Severity::fail, Action::check_cooling,
    "Take the card out of service. Check its fans, heat sink and airflow, restore its clocks and test again; "
    "if it still fails within its rated temperature, return it with this report."};
inline constexpr Cause did_not_run{
    "launch-did-not-run", Severity::fail, Action::reset,
    "Look for a driver reset in the kernel log (dmesg), reload the driver and test again. This says nothing "
    "about the memory."};
inline constexpr Cause blind{
    "planted-fault-missed", Severity::fail, Action::change_driver,
    "The device or its compiler does not compare correctly, so none of its results can be trusted. Try "
    "another driver version, then replace the card."};
inline constexpr Cause hang{
    "hang", Severity::fail, Action::reset,
    "Read the kernel log (dmesg), reset the card or reboot, and test again. On a very slow or shared device, "
    "raise --hang-timeout."};
inline constexpr Cause device_lost{
    "device-lost", Severity::fail, Action::reboot,
    "Read the kernel log (dmesg), check the card's seating and power cables, reboot and test again."};
inline constexpr Cause driver_reset{
    "driver-reset", Severity::fail, Action::retest,
    "Restore the card's clocks and voltage, check its power and cooling, and test again. If it is reset at "
    "its own "
    "settings too, try another driver version, and then return it with this report."};
inline constexpr Cause api_deviation{
    "api-deviation", Severity::fail, Action::change_driver,
    "The driver is at fault, not the card, which can stay in service. Try another driver version, or send "
    "this report to the driver's maker."};
inline constexpr Cause missing_device{"missing-device", Severity::fail, Action::reseat,
                                      "Run `gpuvet doctor`, and check the card's seating and power cables."};
inline constexpr Cause image_speedup_missed{
    "image-speedup-missed", Severity::fail, Action::none,
    "This is about speed only. Many GPUs read buffers through the same cache as images and gain nothing from "
    "them; if this is one, lower or drop --require-image-speedup."};

inline constexpr Cause no_device{"no-device", Severity::inconclusive, Action::none,
                                 "Run `gpuvet doctor` for the fix."};
inline constexpr Cause card_dropped{
    "card-without-driver", Severity::inconclusive, Action::reboot,
    "Read the kernel log (dmesg), check the card's seating and power cables, and reboot. If it is left out "
    "on purpose, name the others with --device."};
inline constexpr Cause broken_driver{
    "broken-driver", Severity::inconclusive, Action::change_driver,
    "Reinstall or remove that driver, or name the devices to test with --device. `gpuvet doctor` says more."};
inline constexpr Cause not_opened{
    "device-not-opened", Severity::inconclusive, Action::retest,
    "See whether another program holds the device exclusively. `gpuvet doctor` says more."};
inline constexpr Cause build_failed{
    "build-failed", Severity::inconclusive, Action::change_driver,
    "The driver's compiler is at fault, not the card. The JSON report has the build log; try another driver "
    "version."};
inline constexpr Cause busy{"memory-busy", Severity::inconclusive, Action::retest,
                            "Stop the programs that use the card, or accept a part with --memory."};
inline constexpr Cause not_allocated{"memory-not-allocated", Severity::inconclusive, Action::retest,
                                     "Stop the programs that use the card, or ask for less with --memory."};
inline constexpr Cause api_error{"driver-error", Severity::inconclusive, Action::retest,
                                 "Test again. If it repeats, read the kernel log (dmesg)."};
inline constexpr Cause worker_died{
    "worker-died", Severity::inconclusive, Action::retest,
    "Test again. If it repeats, read the kernel log (dmesg) and try another driver version."};
inline constexpr Cause deadline{"deadline", Severity::inconclusive, Action::retest,
                                "Allow more time with --deadline, or select fewer checks."};
inline constexpr Cause interrupted{"interrupted", Severity::inconclusive, Action::retest,
                                   "Run it again, to the end."};
inline constexpr Cause nothing_verified{"nothing-verified", Severity::inconclusive, Action::none,
                                        "Select checks that this device supports; see `gpuvet checks`."};
inline constexpr Cause report_not_written{"report-not-written", Severity::inconclusive, Action::none,
                                          "Free some space, or name another place with --report."};

inline constexpr Cause spilled{"not-in-device-memory", Severity::warning, Action::none,
                               "Stop the programs that use the card, to test more of it."};
inline constexpr Cause path_unusable{
    "matrix-path-unusable", Severity::warning, Action::change_driver,
    "The same units were verified by another way, so suspect the driver. Try another version."};
inline constexpr Cause worker_left{"worker-left", Severity::warning, Action::reset,
                                   "The process is stuck inside the driver. Reset the card or reboot."};

}  // namespace cause
}  // namespace gpuvet
