// Judges what the sensors said, and the limits that the user set. Pure functions of the report.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// `length` is the run's.
std::vector<Finding> judge_health(const Health& health, const Plan& plan, Seconds length);

// Of the warnings, for --strict.
void make_failures(std::vector<Finding>& findings);

// The card's lasting damage, its driver's events and its counts from before the run. judge_health() calls it.
void judge_records(const Health& health, std::vector<Finding>& findings);

// The kinds of evidence that could not be read, such as "the kernel log".
std::vector<std::string> unread_evidence(const Health& health);

// Call it when the device has its other findings, since only an undisturbed run can miss a floor.
std::vector<Finding> judge_floors(const DeviceReport& device, const Plan& plan);

namespace cause {

inline constexpr Cause ecc_uncorrectable{
    "ecc-uncorrectable", Severity::fail, Action::reset,
    "Take the card out of service. Reset it, so that it can retire the bad memory, and test again; if the "
    "errors come back, return it with this report."};
inline constexpr Cause remap_failed{
    "row-remap-failed", Severity::fail, Action::replace,
    "The card could not replace a bad row of its memory. Take it out of service and return it."};
inline constexpr Cause worn_out{"worn-out", Severity::fail, Action::replace,
                                "That meets the vendor's own criterion for a return. Take the card out of "
                                "service, and return it with this report."};
inline constexpr Cause recovery_needed{"recovery-needed", Severity::fail, Action::reset,
                                       "Take the card out of service until that is done, and test again."};
inline constexpr Cause hardware_event{"hardware-event", Severity::fail, Action::reset,
                                      "Take the card out of service. Reset it or reboot, and test again; if "
                                      "the event comes back, return it with this report."};
inline constexpr Cause below_floor{
    "below-floor", Severity::fail, Action::retest,
    "This is about speed only. Look at the card's clocks, power limit and cooling, and for other programs on "
    "it, and compare it with a card of the same model."};

inline constexpr Cause too_hot{"max-temp-reached", Severity::inconclusive, Action::check_cooling,
                               "Improve the card's cooling or raise --max-temp, and test again."};
inline constexpr Cause floor_not_measured{
    "floor-not-measured", Severity::inconclusive, Action::retest,
    "Select checks that measure that rate and let them finish, or drop the option."};
inline constexpr Cause baseline_unused{"baseline-unused", Severity::inconclusive, Action::retest,
                                       "Use the report of a card of this model that passed the same checks, "
                                       "and keep other programs off the card."};
inline constexpr Cause not_watched{
    "not-watched", Severity::inconclusive, Action::retest,
    "Unless the driver is being reloaded, read the kernel log (dmesg). The watch keeps trying."};
inline constexpr Cause injection_missed{
    "injection-missed", Severity::inconclusive, Action::none,
    "Rehearse with a check that this device runs, such as --only memory.march."};

inline constexpr Cause ecc_corrected{
    "ecc-corrected", Severity::warning, Action::none,
    "No data was harmed. Test again from time to time, and replace the card if the count keeps rising."};
inline constexpr Cause remap_pending{"row-remap-pending", Severity::warning, Action::reset,
                                     "Reset the card or reboot, and test again."};
inline constexpr Cause thermal_slowdown{"thermal-slowdown", Severity::warning, Action::check_cooling,
                                        "Check the card's fans, airflow and heat sink."};
inline constexpr Cause hardware_slowdown{"hardware-slowdown", Severity::warning, Action::reseat,
                                         "Check the power supply, its cables and the cooling."};
inline constexpr Cause link_replays{"link-replays", Severity::warning, Action::reseat,
                                    "Reseat the card and any riser, or try another slot."};
inline constexpr Cause narrow_link{
    "narrow-link", Severity::warning, Action::reseat,
    "Unless the slot is wired with fewer lanes, reseat the card and any riser, or try another slot."};
inline constexpr Cause driver_event{
    "driver-event", Severity::warning, Action::retest,
    "Read the kernel log (dmesg). Reset the card if that has not been done since, and run --level standard."};
inline constexpr Cause earlier_errors{"earlier-errors", Severity::warning, Action::retest,
                                      "Reset the card if that has not been done since, and run --level "
                                      "standard. Replace it if the count keeps rising."};
inline constexpr Cause damaged{
    "damaged", Severity::warning, Action::retest,
    "The card can stay in service. Test it from time to time, and replace it if the damage grows."};
inline constexpr Cause counts_unknown{
    "counts-unknown", Severity::warning, Action::retest,
    "A driver that stops answering may have lost the card. Read the kernel log (dmesg), and test again."};
inline constexpr Cause overheated{"overheated", Severity::warning, Action::check_cooling,
                                  "Check the card's fans, airflow, heat sink and thermal pads."};
inline constexpr Cause fan_stopped{"fan-stopped", Severity::warning, Action::check_cooling,
                                   "Check the fan and its cable."};
inline constexpr Cause power_capped{
    "power-capped", Severity::warning, Action::none,
    "Unless that is on purpose, restore the limit, and check the power cables."};
inline constexpr Cause low_clocks{
    "low-clocks", Severity::warning, Action::reset,
    "Unless the clocks are locked on purpose, check the power supply, and reset the card."};
inline constexpr Cause slow_link{
    "slow-link", Severity::warning, Action::reseat,
    "Check the slot's speed in the firmware's settings, and reseat the card and any riser."};
inline constexpr Cause link_errors{"link-errors", Severity::warning, Action::reseat,
                                   "Reseat the card and any riser, or try another slot."};
inline constexpr Cause slow{"slow", Severity::warning, Action::retest,
                            "This is about speed only. Look at the card's clocks, power limit and cooling, "
                            "and for other programs on it."};
inline constexpr Cause memory_clock_too_high{
    "memory-clock-too-high", Severity::warning, Action::none,
    "Lower the memory clock to where the rate was highest, or a little under, and test again."};
inline constexpr Cause claims_differ{
    "claims-differ", Severity::warning, Action::none,
    "Compare the card with its maker's data. One that is not what it was sold as should go back."};
inline constexpr Cause tests_stopped{
    "tests-stopped", Severity::warning, Action::retest,
    "The job may be the cause. The watch tries again; if this stays, test the card when it is idle."};
inline constexpr Cause unguarded{"max-temp-not-active", Severity::warning, Action::none,
                                 "Watch the temperature by other means."};

}  // namespace cause
}  // namespace gpuvet
