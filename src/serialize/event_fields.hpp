// The part of fields.hpp that is about events.
#pragma once

#include "model/names.hpp"

namespace gpuvet::event {

// In the order of EventBody.
inline constexpr auto names =
    word_list("run_started", "device_found", "device_ready", "memory_taken", "check_started", "adapted",
              "working", "progress", "faults_found", "case_started", "case_finished", "check_finished",
              "reproduced", "note", "found", "sensors_found", "sampled", "counted", "occupied", "injected",
              "driver_output", "gave_up", "device_finished", "run_finished", "link_tested", "ports_read",
              "faults_seen", "access_changed", "card_listed", "faults_timed");
static_assert(names.size() == std::variant_size_v<EventBody>);

void fields(auto& visit, RunStarted& body) {
  visit("version", body.version);
  visit("started", body.started);
  visit("command", body.command);
  visit("host", body.host);
  visit("plan", body.plan);
}

void fields(auto& visit, DeviceFound& body) { visit("info", body.info); }

void fields(auto& visit, DeviceReady& body) { visit("numa_node", body.numa_node); }

void fields(auto& visit, MemoryTaken& body) { visit("memory", body.coverage); }

void fields(auto& visit, CheckStarted& body) {
  visit("check", body.check);
  visit("pass", body.pass);
  visit("parameters", body.parameters);
}

void fields(auto& visit, Adapted& body) {
  visit("check", body.check);
  visit("settings", body.settings);
}

void fields(auto& visit, Working& body) { visit("activity", body.activity); }

void fields(auto& visit, Progress& body) {
  visit("fraction", body.fraction);
  visit("rates", body.rates);
}

void fields(auto& visit, FaultsFound& body) {
  visit("check", body.check);
  visit("totals", body.tally);
  visit("faults", body.faults);
  visit("load_percent", body.load_percent);
  visit("agreement", body.agreement);
}

void fields(auto& visit, FaultsSeen& body) {
  visit("check", body.unexplained.check);
  visit("totals", body.unexplained.tally);
  visit("faults", body.unexplained.faults);
}

void fields(auto& visit, FaultsTimed& body) { visit("evidence", body.evidence); }

void fields(auto& visit, CaseStarted& body) {
  visit("name", body.name);
  visit("may_hang", body.may_hang);
}

void fields(auto& visit, CaseFinished& body) {
  visit("check", body.check);
  visit("result", body.result);
}

void fields(auto& visit, CheckFinished& body) {
  visit("check", body.check);
  visit("status", body.status);
  visit("reason", body.reason);
  visit("finding", body.finding);
  visit("complete", body.complete);
  visit("seconds", body.seconds);
  visit("metrics", body.metrics);
  visit("notes", body.notes);
  visit("log", body.log);
  visit("forms", body.forms);
  visit("shortened", body.shortened);
  visit.unless_empty("details", body.metrics.details, body.metrics.details.empty());
}

void fields(auto& visit, Reproduced& body) {
  visit("check", body.check);
  visit("program", body.program);
}

void fields(auto& visit, Note& body) { visit("text", body.text); }

void fields(auto& visit, Found& body) { visit("finding", body.finding); }

void fields(auto& visit, Occupied& body) {
  visit("free_bytes", body.free_bytes);
  visit("exclusive", body.exclusive);
}

void fields(auto& visit, Injected& body) { visit("what", body.what); }

void fields(auto& visit, DriverOutput& body) { visit("text", body.text); }

void fields(auto& visit, GaveUp& body) {
  visit("reason", body.reason);
  visit("driver_failure", body.driver_failure);
}

void fields(auto& /*visit*/, DeviceFinished& /*body*/) {}

void fields(auto& visit, RunFinished& body) { visit("signal", body.signal); }

void fields(auto& visit, SensorsFound& body) { visit("nameplate", body.properties); }

void fields(auto& visit, Sampled& body) { visit("sample", body.sample); }

void fields(auto& visit, Counted& body) { visit("counts", body.counts); }

void fields(auto& visit, AccessChanged& body) { fields(visit, body.readability); }

void fields(auto& visit, CardListed& body) {
  visit("info", body.info);
  visit("has_mig", body.has_mig);
  visit("instances", body.instances);
  visit("awaits_fabric", body.awaits_fabric);
}

void fields(auto& visit, LinkTested& body) { visit("link", body.link); }

void fields(auto& visit, PortsRead& body) {
  visit("card", body.card);
  visit("ports", body.ports);
}

}  // namespace gpuvet::event
