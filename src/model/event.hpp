// Everything that happens in a run. Live outputs watch these, and the report is their fold.
#pragma once

#include <functional>

#include "model/channel.hpp"
#include "model/device_info.hpp"
#include "model/fault.hpp"
#include "model/finding.hpp"
#include "model/forms.hpp"
#include "model/health.hpp"
#include "model/metrics.hpp"
#include "model/peer_link.hpp"
#include "model/plan.hpp"

namespace gpuvet {

// What a worker waits for. Only `device` counts towards the hang timeout.
enum class Activity { device, host, build };

struct Host {
  std::string name;
  std::string system;
  // As its firmware states them.
  std::optional<std::string> model;
  std::optional<std::string> serial;
  std::optional<std::string> bios;
};

struct Coverage {
  std::uint64_t total_bytes = 0;
  std::uint64_t tested_bytes = 0;
  std::optional<std::uint64_t> free_bytes;
  std::vector<std::uint64_t> buffer_bytes;
  std::string basis;                  // how the size was chosen
  std::optional<bool> beyond_caches;  // whether every verified word had been through memory
};

// What a comparison between compute units has shown of a wrong result, once memory was ruled out.
enum class Agreement {
  none,        // they differ, or this check does not compare them
  unknown,     // the check ended before it could compare them
  some_units,  // those that computed it again gave the same wrong answer
  all_units,
};

struct CaseResult {
  std::string name;
  Status status = Status::pass;
  std::optional<std::string> reason;
  std::optional<DriverFailure> driver_failure;
};

namespace event {

struct RunStarted {
  std::string version;
  std::string started;  // UTC, ISO 8601
  std::vector<std::string> command;
  Host host;
  Plan plan;
};

struct DeviceFound {
  DeviceInfo info;
};

// The device is open and has answered a call.
struct DeviceReady {
  std::optional<std::uint32_t> numa_node;  // to which its worker and host buffers are held
};

struct MemoryTaken {
  Coverage coverage;
};

struct CheckStarted {
  std::string check;
  std::uint64_t pass = 0;
  Settings parameters;
};

// Parameters that a check chose to suit the device.
struct Adapted {
  std::string check;
  Settings settings;
};

struct Working {
  Activity activity = Activity::device;
};

struct Progress {
  double fraction = 0;  // of the running check
  Rates rates;
};

struct FaultsFound {
  std::string check;
  Tally tally;
  std::vector<Fault> faults;
  std::optional<double> load_percent;  // where the check holds a partial load
  Agreement agreement = Agreement::none;
};

// Wrong words that the check has yet to explain. Its next FaultsFound or FaultsSeen takes their place. If the
// check ends first, however it ends, they stand as they are.
struct FaultsSeen {
  FaultsFound unexplained;
};

// After the memory checks, where they found enough faulty addresses.
struct FaultsTimed {
  ChannelEvidence evidence;
};

struct CaseStarted {
  std::string name;
  bool may_hang = false;  // a hang here is the driver's, and costs only this case
};

struct CaseFinished {
  std::string check;
  CaseResult result;
};

struct CheckFinished {
  std::string check;
  Status status = Status::pass;
  std::optional<std::string> reason;
  std::optional<Finding> finding;
  bool complete = true;  // false where it was stopped part of the way
  Seconds seconds{0};
  Metrics metrics;
  std::vector<std::string> notes;
  std::optional<std::string> log;
  std::optional<FormResults> forms;
  std::optional<std::string>
      shortened;  // the note of a check that ran fewer rounds, to keep the level's time
};

// For --reproducer: a C program that repeats a check's failure.
struct Reproduced {
  std::string check;
  std::string program;
};

struct Note {
  std::string text;
};

struct Found {
  Finding finding;
};

// These four and PortsRead come from threads of their own, and are no sign that the checks make progress.
struct SensorsFound {
  CardProperties properties;
};

struct Sampled {
  Sample sample;
};

struct Counted {
  Counts counts;
};

struct AccessChanged {
  Readability readability;
};

// For gpuvet watch, which tests a card only while its job leaves room.
struct Occupied {
  std::optional<std::uint64_t> free_bytes;
  std::optional<bool> display;    // whether one is attached
  std::optional<bool> exclusive;  // the card takes one process at most
};

// These two belong to the run, and name their cards themselves.
struct LinkTested {
  PeerLink link;
};

struct PortsRead {
  std::uint32_t card = 0;
  Ports ports;
};

// --inject has done its harm.
struct Injected {
  std::string what;
};

// What a driver printed.
struct DriverOutput {
  std::string text;
};

// One of NVML's cards, for the supervisor alone.
struct CardListed {
  DeviceInfo info;
  bool has_mig = false;
  std::vector<std::string> instances;  // their UUIDs
  bool awaits_fabric = false;
};

// A worker's last words, for the supervisor alone.
struct GaveUp {
  std::string reason;
  std::optional<DriverFailure> driver_failure;
};

struct DeviceFinished {};

struct RunFinished {
  std::optional<int> signal;
};

}  // namespace event

using EventBody =
    std::variant<event::RunStarted, event::DeviceFound, event::DeviceReady, event::MemoryTaken,
                 event::CheckStarted, event::Adapted, event::Working, event::Progress, event::FaultsFound,
                 event::CaseStarted, event::CaseFinished, event::CheckFinished, event::Reproduced,
                 event::Note, event::Found, event::SensorsFound, event::Sampled, event::Counted,
                 event::Occupied, event::Injected, event::DriverOutput, event::GaveUp, event::DeviceFinished,
                 event::RunFinished, event::LinkTested, event::PortsRead, event::FaultsSeen,
                 event::AccessChanged, event::CardListed, event::FaultsTimed>;

struct Event {
  Seconds time{0};                      // since the run began
  std::optional<std::uint32_t> device;  // its DeviceInfo::index; nothing for the run as a whole
  EventBody body;
};

// For code that leaves only the time to its caller.
using DeviceSink = std::function<void(std::optional<std::uint32_t> device, EventBody body)>;

// For code that works on one device and leaves the time and the device to its caller.
using Emit = std::function<void(EventBody)>;

// Joins lambdas into one visitor.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace gpuvet
