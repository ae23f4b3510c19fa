// The part of fields.hpp that is about events.
#pragma once

#include "model/event.hpp"

namespace gpuvet::event {

void fields(auto& visit, RunStarted& body) {
  visit.tag("run_started");
  visit("version", body.version);
  visit("started", body.started);
  visit("command", body.command);
  visit("host", body.host);
  visit("plan", body.plan);
}

void fields(auto& visit, DeviceFound& body) {
  visit.tag("device_found");
  visit("info", body.info);
}

void fields(auto& visit, DeviceReady& body) {
  visit.tag("device_ready");
  visit("numa_node", body.numa_node);
}

void fields(auto& visit, MemoryTaken& body) {
  visit.tag("memory_taken");
  visit("memory", body.coverage);
}

void fields(auto& visit, CheckStarted& body) {
  visit.tag("check_started");
  visit("check", body.check);
  visit("pass", body.pass);
  visit("parameters", body.parameters);
}

void fields(auto& visit, Adapted& body) {
  visit.tag("adapted");
  visit("check", body.check);
  visit("settings", body.settings);
}

void fields(auto& visit, Working& body) {
  visit.tag("working");
  visit("activity", body.activity);
}

void fields(auto& visit, Progress& body) {
  visit.tag("progress");
  visit("fraction", body.fraction);
  visit("rates", body.rates);
}

void fields(auto& visit, FaultsFound& body) {
  visit.tag("faults_found");
  visit("check", body.check);
  visit("totals", body.tally);
  visit("faults", body.faults);
  visit("load_percent", body.load_percent);
}

void fields(auto& visit, FaultsSeen& body) {
  visit.tag("faults_seen");
  visit("check", body.unexplained.check);
  visit("totals", body.unexplained.tally);
  visit("faults", body.unexplained.faults);
}

void fields(auto& visit, CaseStarted& body) {
  visit.tag("case_started");
  visit("name", body.name);
  visit("may_hang", body.may_hang);
}

void fields(auto& visit, CaseFinished& body) {
  visit.tag("case_finished");
  visit("check", body.check);
  visit("result", body.result);
}

void fields(auto& visit, CheckFinished& body) {
  visit.tag("check_finished");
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
}

void fields(auto& visit, Reproduced& body) {
  visit.tag("reproduced");
  visit("check", body.check);
  visit("program", body.program);
}

void fields(auto& visit, Note& body) {
  visit.tag("note");
  visit("text", body.text);
}

void fields(auto& visit, Found& body) {
  visit.tag("found");
  visit("finding", body.finding);
}

void fields(auto& visit, Occupied& body) {
  visit.tag("occupied");
  visit("free_bytes", body.free_bytes);
  visit("exclusive", body.exclusive);
}

void fields(auto& visit, Injected& body) {
  visit.tag("injected");
  visit("what", body.what);
}

void fields(auto& visit, DriverOutput& body) {
  visit.tag("driver_output");
  visit("text", body.text);
}

void fields(auto& visit, GaveUp& body) {
  visit.tag("gave_up");
  visit("reason", body.reason);
}

void fields(auto& visit, DeviceFinished& /*body*/) { visit.tag("device_finished"); }

void fields(auto& visit, RunFinished& body) {
  visit.tag("run_finished");
  visit("signal", body.signal);
}

void fields(auto& visit, SensorsFound& body) {
  visit.tag("sensors_found");
  visit("nameplate", body.properties);
}

void fields(auto& visit, Sampled& body) {
  visit.tag("sampled");
  visit("sample", body.sample);
}

void fields(auto& visit, Counted& body) {
  visit.tag("counted");
  visit("counts", body.counts);
}

}  // namespace gpuvet::event
