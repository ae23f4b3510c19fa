// What is said and done around the engine, alike by the program's processes and by the library.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// The first event of a run that begins now, on this machine.
event::RunStarted run_started(std::vector<std::string> command, Plan plan);

// Whether --stop-on-error ends the run at this event.
bool shows_fault(const EventBody& body);

// Why --max-temp ends a device's run at this sample, if it does.
std::optional<Finding> overheating(const Plan& plan, const Sample& sample, const CardProperties& card,
                                   const DeviceProgress& progress);

// The finding for a card whose test broke off, if one of the display drivers that Windows has reset may be
// its own.
std::optional<Finding> reset_of(const DeviceReport& device, const std::vector<std::string>& drivers);

}  // namespace gpuvet
