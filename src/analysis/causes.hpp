// The table of findings: every code of a run, a fleet and a history, with its severity, action and next step.
// A test holds docs/reference/findings.md to it.
#pragma once

#include <array>

#include "analysis/cause.hpp"

namespace gpuvet::cause {

constexpr Nature of_check(std::string_view conclusion = "", Suspect suspect = Suspect::card) {
  return {Basis::check, suspect, conclusion};
}
inline constexpr Nature of_repair{Basis::damage, Suspect::other};
inline constexpr Nature of_card_or_slot{.suspect = Suspect::card_or_slot};

// The card, its driver or the machine is at fault.
inline constexpr Cause wrong_data{"wrong-data", Severity::fail, Action::replace,
                                  "Take the card out of service. If it is overclocked, restore its clocks "
                                  "and test again; if the errors stay, return it with this report.",
                                  of_check()};
inline constexpr Cause stuck_cell{
    "stuck-cell", Severity::fail, Action::replace,
    "Take the card out of service. If it can retire bad memory (ECC with row remapping or page retirement), "
    "turn that on, reset it and test again; otherwise return it with this report.",
    of_check("The memory is faulty.")};
// The same code, for a card that shows no sign of being able to.
inline constexpr Cause stuck_cell_without_ecc{
    "stuck-cell", Severity::fail, Action::replace,
    "Take the card out of service. Restore its memory clock and test again; if the errors stay, its memory "
    "needs repair, so return it with this report.",
    stuck_cell.nature};
inline constexpr Cause bad_block{"bad-block", Severity::fail, Action::replace,
                                 stuck_cell_without_ecc.next_step, stuck_cell.nature};
inline constexpr Cause bad_stride{"bad-stride", Severity::fail, Action::replace,
                                  stuck_cell_without_ecc.next_step, stuck_cell.nature};
inline constexpr Cause bad_channel{"bad-channel", Severity::fail, Action::replace,
                                   stuck_cell_without_ecc.next_step, stuck_cell.nature};
inline constexpr Cause bit_lane{"bit-lane", Severity::fail, Action::replace,
                                "Take the card out of service. Restore its memory clock and test again; if "
                                "the errors stay, it needs repair, so return it with this report.",
                                of_check("The memory is faulty.")};
inline constexpr Cause aliasing{
    "address-aliasing", Severity::fail, Action::replace,
    "Take the card out of service. Check that its firmware is the maker's and states the true memory size, "
    "and try another driver version; if the errors stay, return it with this report.",
    of_check("The memory is faulty.")};
inline constexpr Cause retention{
    "retention", Severity::fail, Action::replace,
    "Take the card out of service. Restore its memory clock and timings, check the memory's cooling and test "
    "again; if the errors stay, return it with this report.",
    of_check("The memory loses data.")};
inline constexpr Cause bad_read{"bad-read", Severity::fail, Action::replace,
                                "Take the card out of service. Restore or lower its clocks, check its power "
                                "supply and test again; if the errors stay, return it with this report.",
                                of_check("The memory is read wrongly.")};
inline constexpr Cause compute_unit{"compute-unit", Severity::fail, Action::replace,
                                    "Take the card out of service. Restore its core clock and voltage and "
                                    "test again; if the same unit fails, return it with this report.",
                                    of_check("The card computes wrongly.")};
inline constexpr Cause compiler{
    "compiler-suspect", Severity::fail, Action::change_driver,
    "Do not return the card. The compiler or the driver is the suspect, so try another driver version, and "
    "send the program that --reproducer DIR writes to the driver's maker.",
    of_check("The driver computes wrongly.", Suspect::other)};
inline constexpr Cause host_link{"host-link", Severity::fail, Action::reseat,
                                 "Reseat the card, remove any riser or try another slot, and test the host's "
                                 "memory. Return the card only if the errors follow it to another machine.",
                                 of_check("The link to the host spoils data.")};
inline constexpr Cause hot_errors{
    "errors-when-hot", Severity::fail, Action::check_cooling,
    "Take the card out of service. Check its fans, heat sink and airflow, restore its clocks and test again; "
    "if it still fails within its rated temperature, return it with this report.",
    Nature{.conclusion = "The card fails when it is hot."}};
inline constexpr Cause did_not_run{"launch-did-not-run", Severity::fail, Action::reset,
                                   "Look for a driver reset in the {log}, reload the driver and test again. "
                                   "This says nothing about the memory.",
                                   of_check("The driver dropped work.")};
inline constexpr Cause blind{"planted-fault-missed", Severity::fail, Action::change_driver,
                             "The device or its compiler does not compare correctly, so none of its results "
                             "can be trusted. Try another driver version, then replace the card.",
                             of_check("The card cannot be trusted.", Suspect::other)};
inline constexpr Cause hang{
    "hang", Severity::fail, Action::reset,
    "Read the {log}, reset the card or reboot, and test again. On a very slow or "
    "shared device, raise --hang-timeout.",
    Nature{
        .basis = Basis::check, .conclusion = "The device hung.", .driver_failure = DriverFailure::timeout}};
inline constexpr Cause device_lost{
    "device-lost", Severity::fail, Action::reboot,
    "Read the {log}, check the card's seating and power cables, reboot and test again.",
    Nature{.conclusion = "The card stopped answering."}};
inline constexpr Cause driver_reset{
    "driver-reset", Severity::fail, Action::retest,
    "Restore the card's clocks and voltage, check its power and cooling, and test again. If it is reset at "
    "its own settings too, try another driver version, and then return it with this report.",
    Nature{.conclusion = "The driver had to reset the card."}};
inline constexpr Cause api_deviation{"api-deviation", Severity::fail, Action::change_driver,
                                     "The driver is at fault, not the card, which can stay in service. Try "
                                     "another driver version, or send this report to the driver's maker.",
                                     of_check("The driver breaks the specification.", Suspect::other)};
inline constexpr Cause missing_device{"missing-device", Severity::fail, Action::reseat,
                                      "Run `gpuvet doctor`, and check the card's seating and power cables."};
inline constexpr Cause image_speedup_missed{
    "image-speedup-missed", Severity::fail, Action::none,
    "This is about speed only. Many GPUs read buffers through the same cache as images and gain nothing from "
    "them; if this is one, lower or drop --require-image-speedup.",
    of_check("Images are not as much faster as was required.", Suspect::other)};
inline constexpr Cause ecc_uncorrectable{
    "ecc-uncorrectable", Severity::fail, Action::reset,
    "Take the card out of service. Reset it, so that it can retire the bad memory, and test again; if the "
    "errors come back, return it with this report.",
    Nature{Basis::ecc_counts}};
inline constexpr Cause remap_failed{
    "row-remap-failed", Severity::fail, Action::replace,
    "The card could not replace a bad row of its memory. Take it out of service and return it.",
    Nature{Basis::damage}};
inline constexpr Cause worn_out{"worn-out", Severity::fail, Action::replace,
                                "That meets the vendor's own criterion for a return. Take the card out of "
                                "service, and return it with this report.",
                                Nature{Basis::damage}};
inline constexpr Cause recovery_needed{"recovery-needed", Severity::fail, Action::reset,
                                       "Take the card out of service until that is done, and test again.",
                                       Nature{.suspect = Suspect::other}};
inline constexpr Cause hardware_event{"hardware-event", Severity::fail, Action::reset,
                                      "Take the card out of service. Reset it or reboot, and test again; if "
                                      "the event comes back, return it with this report.",
                                      Nature{Basis::driver_events}};
inline constexpr Cause standing_event{"hardware-event", Severity::fail, Action::reset,
                                      "Take the card out of service. Reset it or reboot, and test again. If "
                                      "that has been done, give its time with --since.",
                                      Nature{Basis::driver_events}};
inline constexpr Cause errors_since_reset{"earlier-errors", Severity::fail, Action::reset,
                                          ecc_uncorrectable.next_step,
                                          Nature{Basis::ecc_counts, Suspect::other}};
inline constexpr Cause remap_pending{"row-remap-pending", Severity::fail, Action::reset,
                                     "Take the card out of service. Reset it or reboot, and test again.",
                                     of_repair};
inline constexpr Cause repair_pending{"repair-pending", Severity::fail, Action::reset,
                                      remap_pending.next_step, of_repair};
inline constexpr Cause below_floor{
    "below-floor", Severity::fail, Action::retest,
    "This is about speed only. Look at the card's clocks, power limit and cooling, and for other programs on "
    "it, and compare it with a card of the same model.",
    Nature{.suspect = Suspect::other}};
inline constexpr Cause peer_link{
    "peer-link", Severity::fail, Action::reseat,
    "Take both cards out of service. Reseat them and any bridge between them, and test again. If the fault "
    "stays with the pair, suspect the bridge or the board.",
    of_check("A link between two cards is faulty.")};
inline constexpr Cause peer_card{"peer-card", Severity::fail, Action::reseat,
                                 "Take the card out of service. Reseat it and test again, in another place "
                                 "if it can be moved; if the fault follows it, return it with this report.",
                                 of_check("The card's links to the others are faulty.")};
inline constexpr Cause peer_machine{
    "peer-machine", Severity::fail, Action::change_driver,
    "Do not return a card for this. Check that PCIe ACS and the IOMMU are set as the cards' maker says, and "
    "that any fabric manager runs; then suspect a switch or the board.",
    of_check("This machine's cards cannot copy to one another.", Suspect::other)};
inline constexpr Cause fabric_fault{
    "fabric-fault", Severity::fail, Action::reset,
    "Do not return the card for this. Read the fabric manager's log, reset the cards and the NVSwitches "
    "together, and test again; if it stays, suspect a switch or its cables.",
    Nature{Basis::ports, Suspect::other}};

// The run could not tell.
inline constexpr Cause no_device{"no-device", Severity::inconclusive, Action::none,
                                 "Run `gpuvet doctor` for the fix."};
inline constexpr Cause card_dropped{"card-without-driver", Severity::inconclusive, Action::reboot,
                                    "Read the {log}, check the card's seating and power cables, and reboot. "
                                    "If it is left out on purpose, name the others with --device."};
inline constexpr Cause not_started{
    "card-not-started", Severity::inconclusive, Action::reboot,
    "Read the {log}, and reboot. If it stays so, check the card's seating and power cables, and the driver."};
inline constexpr Cause fabric_not_ready{
    "fabric-not-ready", Severity::inconclusive, Action::retest,
    "No job can use the card. Start the service nvidia-fabricmanager, in the driver's own version, or read "
    "its log, and test again."};
inline constexpr Cause card_unreadable{
    "card-unreadable", Severity::inconclusive, Action::reset,
    "Read the {log}. Reset the card, or reboot if the driver was just upgraded, and test again."};
inline constexpr Cause broken_driver{
    "broken-driver", Severity::inconclusive, Action::change_driver,
    "Reinstall or remove that driver, or name the devices to test with --device. `gpuvet doctor` says more."};
inline constexpr Cause not_opened{
    "device-not-opened", Severity::inconclusive, Action::retest,
    "See whether another program holds the device exclusively. `gpuvet doctor` says more.",
    Nature{.conclusion = "The device could not be opened."}};
inline constexpr Cause build_failed{"build-failed", Severity::inconclusive, Action::change_driver,
                                    "The driver's compiler is at fault, not the card. The JSON report has "
                                    "the build log; try another driver version.",
                                    Nature{.conclusion = "The driver could not compile a test.",
                                           .driver_failure = DriverFailure::failed_build}};
inline constexpr Cause busy{"memory-busy", Severity::inconclusive, Action::retest,
                            "Stop the programs that use the card, or accept a part with --memory.",
                            Nature{.conclusion = "Too much of the memory is in use."}};
inline constexpr Cause not_allocated{"memory-not-allocated", Severity::inconclusive, Action::retest,
                                     "Stop the programs that use the card, or ask for less with --memory.",
                                     Nature{.conclusion = "The test could not get its memory."}};
// The same code, for a check that needs more than it may take, where asking for less would not help.
inline constexpr Cause too_little_allowed{
    "memory-not-allocated", Severity::inconclusive, Action::retest,
    "Allow more with --memory, or stop the programs that use the card."};
inline constexpr Cause api_error{
    "driver-error", Severity::inconclusive, Action::retest, "Test again. If it repeats, read the {log}.",
    Nature{.conclusion = "The driver gave an error.", .driver_failure = DriverFailure::refused_call}};
inline constexpr Cause worker_died{
    "worker-died", Severity::inconclusive, Action::retest,
    "Test again. If it repeats, read the {log} and try another driver version.",
    Nature{.conclusion = "The test crashed."}};
inline constexpr Cause deadline{"deadline", Severity::inconclusive, Action::retest,
                                "Allow more time with --deadline, or select fewer checks.",
                                Nature{.conclusion = "The run was out of time."}};
inline constexpr Cause interrupted{"interrupted", Severity::inconclusive, Action::retest,
                                   "Run it again, to the end.", Nature{.conclusion = "The run ended early."}};
inline constexpr Cause nothing_verified{"nothing-verified", Severity::inconclusive, Action::none,
                                        "Select checks that this device supports; see `gpuvet checks`."};
inline constexpr Cause report_not_written{"report-not-written", Severity::inconclusive, Action::none,
                                          "Free some space, or name another place with --report."};
inline constexpr Cause too_hot{"max-temp-reached", Severity::inconclusive, Action::check_cooling,
                               "Improve the card's cooling or raise --max-temp, and test again.",
                               Nature{.conclusion = "The card became too hot to go on."}};
inline constexpr Cause floor_not_measured{
    "floor-not-measured", Severity::inconclusive, Action::retest,
    "Select checks that measure that rate and let them finish, or drop the option."};
inline constexpr Cause baseline_unused{"baseline-unused", Severity::inconclusive, Action::retest,
                                       "Use the report of a card of this model that passed the same checks, "
                                       "and keep other programs off the card."};
inline constexpr Cause not_watched{
    "not-watched", Severity::inconclusive, Action::retest,
    "Unless the driver is being reloaded, read the {log}. The watch keeps trying."};
inline constexpr Cause injection_missed{
    "injection-missed", Severity::inconclusive, Action::none,
    "Rehearse with a check that this device runs, such as --only memory.march."};

// The card passes, and somebody should look at it.
inline constexpr Cause spilled{"not-in-device-memory", Severity::warning, Action::none,
                               "Stop the programs that use the card, to test more of it."};
inline constexpr Cause path_unusable{
    "matrix-path-unusable", Severity::warning, Action::change_driver,
    "The same units were verified by another way, so suspect the driver. Try another version."};
inline constexpr Cause worker_left{"worker-left", Severity::warning, Action::retest,
                                   "If the process is still there, it is stuck inside the driver. Test "
                                   "again, to see whether the card works."};
inline constexpr Cause ecc_corrected{
    "ecc-corrected", Severity::warning, Action::none,
    "No data was harmed. Test again from time to time, and replace the card if the count keeps rising.",
    Nature{Basis::ecc_counts}};
inline constexpr Cause thermal_slowdown{"thermal-slowdown", Severity::warning, Action::check_cooling,
                                        "Check the card's fans, airflow and heat sink.", of_card_or_slot};
inline constexpr Cause hardware_slowdown{"hardware-slowdown", Severity::warning, Action::reseat,
                                         "Check the power supply, its cables and the cooling.",
                                         of_card_or_slot};
inline constexpr Cause link_replays{"link-replays", Severity::warning, Action::reseat,
                                    "Reseat the card and any riser, or try another slot.", of_card_or_slot};
inline constexpr Cause narrow_link{
    "narrow-link", Severity::warning, Action::reseat,
    "Unless the slot is wired with fewer lanes, reseat the card and any riser, or try another slot.",
    of_card_or_slot};
inline constexpr Cause driver_event{
    "driver-event", Severity::warning, Action::retest,
    "Read the {log}, and run --level standard. To put the event behind you, use --since.",
    Nature{Basis::driver_events}};
inline constexpr Cause earlier_errors{"earlier-errors", Severity::warning, Action::retest,
                                      "Run --level standard, and replace the card if the count keeps rising.",
                                      Nature{Basis::ecc_counts}};
inline constexpr Cause damaged{
    "damaged", Severity::warning, Action::retest,
    "The card can stay in service. Test it from time to time, and replace it if the damage grows.",
    Nature{Basis::damage}};
inline constexpr Cause imex_recovery{
    "imex-recovery", Severity::warning, Action::retest,
    "The card is not at fault. Restore the IMEX service on the machines that share memory, and test again."};
inline constexpr Cause counts_unknown{
    "counts-unknown", Severity::warning, Action::retest,
    "A driver that stops answering may have lost the card. Read the {log}, and test again.",
    Nature{Basis::ecc_counts}};
inline constexpr Cause overheated{"overheated", Severity::warning, Action::check_cooling,
                                  "Check the card's fans, airflow, heat sink and thermal pads.",
                                  of_card_or_slot};
inline constexpr Cause fan_stopped{"fan-stopped", Severity::warning, Action::check_cooling,
                                   "Check the fan and its cable."};
inline constexpr Cause power_capped{
    "power-capped", Severity::warning, Action::none,
    "Unless that is on purpose, restore the limit, and check the power cables."};
inline constexpr Cause low_clocks{"low-clocks", Severity::warning, Action::retest,
                                  "Unless the clocks are locked on purpose, check the power supply and the "
                                  "power settings, and test again."};
inline constexpr Cause slow_link{
    "slow-link", Severity::warning, Action::reseat,
    "Check the slot's speed in the firmware's settings, and reseat the card and any riser.", of_card_or_slot};
inline constexpr Cause link_errors{"link-errors", Severity::warning, Action::reseat,
                                   "Reseat the card and any riser, or try another slot.", of_card_or_slot};
inline constexpr Cause slow{"slow", Severity::warning, Action::retest,
                            "This is about speed only. Look at the card's clocks, power limit and cooling, "
                            "and for other programs on it.",
                            Nature{Basis::baseline}};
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
inline constexpr Cause peer_slow{"peer-slow", Severity::warning, Action::reseat,
                                 "Jobs that use these cards together run at the slow link's pace. Reset the "
                                 "cards, reseat them and test again."};
inline constexpr Cause port_down{"peer-port-down", Severity::warning, Action::retest,
                                 "Test again. If the port stays down, reset the card; if that does not help, "
                                 "suspect its bridge or board.",
                                 Nature{Basis::ports}};
inline constexpr Cause port_errors{"peer-port-errors", Severity::warning, Action::reseat,
                                   "Such errors slow jobs down, and may stop them. If the count rises in "
                                   "every test, reseat the card and any bridge.",
                                   Nature{Basis::ports}};
inline constexpr Cause fabric_degraded{"fabric-degraded", Severity::warning, Action::retest,
                                       "Jobs that span cards may be slow. Read the fabric manager's log, and "
                                       "test again; if it stays, suspect a switch or its cables.",
                                       Nature{Basis::ports}};

// A PyTorch job's own work: gpuvet.torch.
inline constexpr Cause operator_wrong{
    "operator-wrong", Severity::fail, Action::replace,
    "Take the card out of service, and go back to a checkpoint on another. If the operator is right there "
    "with the same inputs, return the card with this report.",
    of_check("The card computes wrongly.")};
inline constexpr Cause operator_wrong_once{
    "operator-wrong", Severity::fail, Action::retest,
    "Go back to a checkpoint on another card. Verify the same step on both, and run gpuvet --level standard "
    "on this one.",
    of_check("A result was wrong.")};
inline constexpr Cause rank_differs{"rank-differs", Severity::fail, Action::retest,
                                    operator_wrong_once.next_step, of_check()};
inline constexpr Cause rank_link{
    "rank-link", Severity::fail, Action::reseat,
    "Take the node out of service. Check that card's network adapter, cable and switch port, and run gpuvet "
    "there, which tests the card and its links within the node.",
    of_check("", Suspect::other)};
inline constexpr Cause pair_link{
    "pair-link", Severity::fail, Action::retest,
    "Do not return a card for this. Test each of the two with other partners, and check the path between "
    "them.",
    of_check("", Suspect::other)};
inline constexpr Cause rank_hung{
    "rank-hung", Severity::fail, Action::retest,
    "Read that rank's output and its node's {log}, and run gpuvet there. If it was only slow, allow a longer "
    "timeout.",
    of_check("", Suspect::other)};
inline constexpr Cause operator_suspect{
    "operator-suspect", Severity::inconclusive, Action::retest,
    "Do not return a card for this. Verify the same step with more free memory, or with another version of "
    "the operator's library."};
inline constexpr Cause ranks_differ{
    "ranks-differ", Severity::inconclusive, Action::retest,
    "Give every rank the same weights, optimiser state and data, and compare at least three ranks."};
inline constexpr Cause rank_missing{"rank-missing", Severity::inconclusive, Action::retest,
                                    "Read that rank's output. Every rank must make the same call."};
inline constexpr Cause collectives_failed{
    "collectives-failed", Severity::inconclusive, Action::retest,
    "Test again with NCCL_DEBUG=WARN, on each node alone and on each half of the nodes."};
inline constexpr Cause no_operator_verified{
    "nothing-verified", Severity::inconclusive, Action::none,
    "Run the step on the card inside the block, without torch.compile and CUDA graphs."};
inline constexpr Cause operator_varied{
    "operator-varied", Severity::warning, Action::retest,
    "That is harmless if the operator adds in no fixed order. If it should repeat exactly, name it in "
    "`repeatable` and verify again."};
inline constexpr Cause rank_slow{
    "rank-slow", Severity::warning, Action::reseat,
    "The whole job runs at this rank's pace. Check its network adapter, cable and switch port, and look for "
    "other programs on its node."};

// Only many reports can show these: gpuvet fleet merge and gpuvet history.
inline constexpr Cause unreadable{"unreadable", Severity::inconclusive, Action::none,
                                  "Restore the file, or move it away."};
inline constexpr Cause future_date{"future-date", Severity::warning, Action::none,
                                   "Set the clock of that host or of this one, and test again."};
inline constexpr Cause lost_card{"lost-card", Severity::inconclusive, Action::reseat,
                                 "Check the card's seating and power cables. If it was taken out on purpose, "
                                 "move its reports away."};

// A fleet.
inline constexpr Cause missing_host{"missing-host", Severity::inconclusive, Action::retest,
                                    "See whether the host is up, and test it."};
inline constexpr Cause inconsistent{"inconsistent", Severity::inconclusive, Action::retest,
                                    "Test the card again, and use the report as gpuvet wrote it."};
inline constexpr Cause fewer_cards{
    "fewer-cards", Severity::warning, Action::reseat,
    "Run `gpuvet doctor` on the host, and check the cards' seating and power cables."};
inline constexpr Cause hot{"hot", Severity::warning, Action::check_cooling,
                           "Check the card's fans, airflow and heat sink."};
inline constexpr Cause slow_against_baseline{"slow-against-baseline", Severity::warning, Action::retest,
                                             slow.next_step};
inline constexpr Cause hot_against_baseline{"hot-against-baseline", Severity::warning, Action::check_cooling,
                                            hot.next_step};
inline constexpr Cause units_stray{
    "units-stray", Severity::warning, Action::retest,
    "See whether the card is partitioned, and compare it with its maker's data."};
inline constexpr Cause ecc_stray{"ecc-stray", Severity::warning, Action::none,
                                 "Unless that is on purpose, set the ECC mode that the others have."};
inline constexpr Cause link_stray{"link-stray", Severity::warning, Action::reseat, slow_link.next_step};
inline constexpr Cause driver_stray{"driver-stray", Severity::warning, Action::change_driver,
                                    "Unless that is on purpose, install the driver that the others have."};
inline constexpr Cause vbios_stray{"vbios-stray", Severity::warning, Action::none,
                                   "Ask the card's vendor whether its firmware should be updated."};

// These explain a row of an overview, and leave its state alone.
inline constexpr Cause injected{"injected", Severity::warning, Action::none,
                                "Run gpuvet without --inject to judge the card."};
inline constexpr Cause not_tested{"not-tested", Severity::warning, Action::none,
                                  "Run gpuvet without status, which tests the card itself."};
inline constexpr Cause shared{"shared", Severity::warning, Action::none,
                              "Test the card when it is idle, to have its rates compared."};
inline constexpr Cause repeated{"repeated", Severity::warning, Action::none,
                                "`gpuvet history` shows all the runs of the card."};

// A history.
inline constexpr Cause standing_failure{"standing-failure", Severity::fail, Action::retest,
                                        "Follow the advice in that report."};
inline constexpr Cause growing_damage{
    "growing-damage", Severity::warning, Action::retest,
    "Run --level standard, and replace the card if the count keeps rising."};
inline constexpr Cause lasting_growth{"growing-damage", Severity::fail, Action::replace,
                                      "Take the card out of service, and return it with this history."};
inline constexpr Cause intermittent{
    "intermittent-fault", Severity::warning, Action::retest,
    "Unless the card was repaired, run --level thorough, and replace it if it fails again."};
inline constexpr Cause recurring{"intermittent-fault", Severity::fail, Action::replace,
                                 lasting_growth.next_step};
inline constexpr Cause declining{
    "declining", Severity::warning, Action::retest,
    "Look at the card's clocks, power limit and cooling, and at what else changed then."};
inline constexpr Cause running_hotter{
    "running-hotter", Severity::warning, Action::check_cooling,
    "Check the card's fans, heat sink and airflow, and the temperature of the room."};
inline constexpr Cause slot_fault{
    "slot-fault", Severity::warning, Action::reseat,
    "Check that slot, its riser, its power and its cooling. Do not return the cards for this."};
inline constexpr Cause failing_slot{"slot-fault", Severity::fail, Action::reseat, slot_fault.next_step};

constexpr auto addresses_of(const auto&... causes) { return std::array{&causes...}; }

// For nature_of(). A test sees that no row is left out.
inline constexpr std::array all = addresses_of(
    wrong_data, stuck_cell, stuck_cell_without_ecc, bad_block, bad_stride, bad_channel, bit_lane, aliasing,
    retention, bad_read, compute_unit, compiler, host_link, hot_errors, did_not_run, blind, hang, device_lost,
    driver_reset, api_deviation, missing_device, image_speedup_missed, ecc_uncorrectable, remap_failed,
    worn_out, recovery_needed, hardware_event, standing_event, errors_since_reset, repair_pending,
    below_floor, peer_link, peer_card, peer_machine, fabric_fault, no_device, card_dropped, not_started,
    fabric_not_ready, card_unreadable, broken_driver, not_opened, build_failed, busy, not_allocated,
    too_little_allowed, api_error, worker_died, deadline, interrupted, nothing_verified, report_not_written,
    too_hot, floor_not_measured, baseline_unused, not_watched, injection_missed, spilled, path_unusable,
    worker_left, ecc_corrected, remap_pending, thermal_slowdown, hardware_slowdown, link_replays, narrow_link,
    driver_event, earlier_errors, damaged, imex_recovery, counts_unknown, overheated, fan_stopped,
    power_capped, low_clocks, slow_link, link_errors, slow, memory_clock_too_high, claims_differ,
    tests_stopped, unguarded, peer_slow, port_down, port_errors, fabric_degraded, unreadable, future_date,
    lost_card, missing_host, inconsistent, fewer_cards, hot, slow_against_baseline, hot_against_baseline,
    units_stray, ecc_stray, link_stray, driver_stray, vbios_stray, injected, not_tested, shared, repeated,
    standing_failure, growing_damage, lasting_growth, intermittent, recurring, declining, running_hotter,
    slot_fault, failing_slot, operator_wrong, operator_wrong_once, rank_differs, rank_link, pair_link,
    rank_hung, operator_suspect, ranks_differ, rank_missing, collectives_failed, no_operator_verified,
    operator_varied, rank_slow);

static_assert(std::ranges::all_of(all, [](const Cause* cause) {
  return cause->severity != Severity::warning || suits_a_pass(cause->action);
}));

}  // namespace gpuvet::cause
