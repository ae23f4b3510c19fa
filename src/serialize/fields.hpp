// The JSON name of every field, once for both reading and writing. `visit(name, field)` is called for each.
// A field that is only derived from others is passed as a temporary, so what is read of it is dropped.
#pragma once

#include "model/report.hpp"
#include "serialize/event_fields.hpp"
#include "serialize/form_fields.hpp"
#include "serialize/health_fields.hpp"
#include "serialize/job_fields.hpp"

namespace gpuvet {

// A 64-bit number written as a string, since many JSON readers round numbers above 2^53.
struct Decimal {
  std::uint64_t& number;
};

// These tell apart the types that the writer and the reader treat alike.
template <class Type, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class Type>
constexpr bool is_fixed_list = false;
template <class Element, std::size_t Size>
constexpr bool is_fixed_list<std::array<Element, Size>> = true;

void fields(auto& visit, DeviceInfo& info) {
  visit("index", info.index);
  visit("name", info.name);
  visit("vendor", info.vendor);
  visit("kind", info.kind);
  visit("uuid", info.uuid);
  visit("pci", info.pci);
  visit("driver", info.driver);
  visit("platform", info.platform);
  visit("opencl_version", info.opencl_version);
  visit("library", info.library);
  visit("position", info.position);
  visit("compute_units", info.compute_units);
  visit("memory_bytes", info.memory_bytes);
  visit("buffer_limit_bytes", info.buffer_limit_bytes);
  visit("shares_host_memory", info.shares_host_memory);
  visit("ecc", info.ecc);
  visit("fp64", info.fp64);
  visit("images", info.images);
}

void fields(auto& visit, MemoryRequest& request) {
  visit("bytes", request.bytes);
  visit("percent_of_free", request.percent_of_free);
  visit("is_cap", request.is_cap);
  visit("in_host", request.in_host);
}

void fields(auto& visit, Step& step) {
  visit("check", step.check);
  visit("settings", step.settings);
  visit("cases", step.cases);
  visit("skipped_cases", step.skipped_cases);
  visit("expected_seconds", step.expected);
}

void fields(auto& visit, KnownCard& card) {
  visit("model", card.model);
  visit("uuid", card.uuid);
  visit("tested_bytes", card.tested_bytes);
  visit("rates", card.rates);
}

void fields(auto& visit, Plan& plan) {
  visit("level", plan.level);
  visit("seed", Decimal{plan.seed});
  visit("memory", plan.memory);
  visit("passes", plan.passes);
  visit("duration_seconds", plan.duration);
  visit("hang_timeout_seconds", plan.hang_timeout);
  visit("stop_on_error", plan.stop_on_error);
  visit("strict", plan.policy.strict);
  visit("fail_on", plan.policy.fail_on);
  visit("ignore", plan.policy.ignore);
  visit("since", plan.since);
  visit("reproducers", plan.reproducers);
  visit("max_celsius", plan.max_celsius);
  visit("min_bytes_per_second", plan.min_bytes_per_second);
  visit("min_flops_per_second", plan.min_flops_per_second);
  visit("injection", plan.injection);
  visit("baseline", plan.baseline);
  visit("expected_devices", plan.expected_devices);
  visit("chosen_devices", plan.chosen_devices);
  visit("records_only", plan.records_only);
  visit("watch", plan.is_watch);
  visit("torch", plan.is_torch);
  visit("steps", plan.steps);
  visit("opening_steps", plan.opening_steps);
  visit("peer_steps", plan.peer_steps);
}

void fields(auto& visit, Fault& fault) {
  visit("buffer", fault.buffer);
  visit("offset", fault.offset);
  visit("region_offset", fault.region_offset);
  visit("expected", fault.expected);
  visit("actual", fault.actual);
  visit("reread", fault.reread);
  visit("detail", fault.detail);
}

void fields(auto& visit, Tally& tally) {
  visit("words", tally.words);
  visit("bits", tally.bits());
  visit("read_as_one", tally.read_as_one);
  visit("read_as_zero", tally.read_as_zero);
  visit("lowest_offset", tally.lowest_offset);
  visit("highest_offset", tally.highest_offset);
}

void fields(auto& visit, ChannelEvidence& evidence) {
  visit("faulty_addresses", evidence.faulty_addresses());
  visit("random_addresses", evidence.random_addresses);
  visit("as_alike", evidence.as_alike);
  visit("lookalikes", evidence.lookalikes);
  visit("noise_cycles", evidence.noise_cycles);
}

void fields(auto& visit, ChannelJudgement& judgement) {
  visit("extent", judgement.extent);
  visit("share", judgement.share);
  visit("chance", judgement.chance);
}

void fields(auto& visit, Channel& channel) {
  visit("judgement", channel.judgement);
  visit("evidence", channel.evidence);
}

void fields(auto& visit, PolicyChange& change) {
  visit("option", change.option);
  visit("usual_severity", change.usual_severity);
  visit("usual_action", change.usual_action);
}

void fields(auto& visit, Finding& finding) {
  visit("code", finding.code);
  visit("severity", finding.severity);
  visit("action", finding.action);
  visit("message", finding.message);
  visit("next_step", finding.next_step);
  visit("command", finding.command);
  visit("policy", finding.policy);
  visit("driver_failure", finding.driver_failure);
}

void fields(auto& visit, Host& host) {
  visit("name", host.name);
  visit("system", host.system);
  visit("model", host.model);
  visit("serial", host.serial);
  visit("bios", host.bios);
}

void fields(auto& visit, Coverage& coverage) {
  visit("total_bytes", coverage.total_bytes);
  visit("tested_bytes", coverage.tested_bytes);
  visit("free_bytes", coverage.free_bytes);
  visit("buffer_bytes", coverage.buffer_bytes);
  visit("basis", coverage.basis);
  visit("beyond_caches", coverage.beyond_caches);
}

void fields(auto& visit, Rates& rates) {
  visit("bytes_per_second", rates.bytes_per_second);
  visit("flops_per_second", rates.flops_per_second);
  visit("products", rates.products);
  visit("operations", rates.operations);
  visit("recent_rate", rates.recent_rate);
  visit("recent_seconds", rates.recent_seconds);
  visit("load_percent", rates.load_percent);
}

void fields(auto& visit, CaseResult& result) {
  visit("name", result.name);
  visit("status", result.status);
  visit("reason", result.reason);
  visit("driver_failure", result.driver_failure);
}

void fields(auto& visit, RateFall& fall) {
  visit("time", fall.time);
  visit("from", fall.from);
  visit("to", fall.to);
}

void fields(auto& visit, RateShare& share) {
  visit("what", share.what);
  visit("check", share.check);
  visit("rate", share.rate);
  visit("limit", share.limit);
}

void fields(auto& visit, CheckResult& check) {
  visit("name", check.name);
  visit("status", check.status);
  visit("reason", check.reason);
  visit("driver_failure", check.driver_failure);
  visit("seconds", check.seconds);
  visit("passes", check.passes);
  visit("first_bad_pass", check.first_bad_pass);
  visit("errors", std::uint64_t{check.tally.words});
  visit("first_start", check.first_start);
  visit("first_error", check.first_error);
  visit("last_error", check.last_error);
  visit("parameters", check.parameters);
  visit("adapted", check.adapted);
  visit("metrics", check.metrics);
  visit.unless_empty("totals", check.tally, check.tally.words == 0);
  visit("faults", check.faults);
  visit("cases", check.cases);
  visit("notes", check.notes);
  visit("shortened", check.shortened);
  visit.unless_empty("details", check.metrics.details, check.metrics.details.empty());
  visit("log", check.log);
  visit("forms", check.forms);
  visit("fall", check.fall);
}

void fields(auto& visit, PeerLink& link) {
  visit("check", link.check);
  visit("from", link.from);
  visit("to", link.to);
  visit("path", link.path);
  visit("kind", link.kind);
  visit("status", link.status);
  visit("reason", link.reason);
  visit("seconds", link.seconds);
  visit("bytes_per_second", link.bytes_per_second);
  visit("both_ways_bytes_per_second", link.both_ways_bytes_per_second);
  visit("latency_microseconds", link.latency_microseconds);
  visit("verified_bytes", link.verified_bytes);
  visit("wrong_words", link.wrong_words);
  visit("bad_memory", link.bad_memory);
  visit("copy_bytes", link.copy_bytes);
  visit("limit_bytes_per_second", link.limit_bytes_per_second);
}

void fields(auto& visit, Fabric& fabric) {
  visit("is_registered", fabric.is_registered);
  visit("is_misconfigured", fabric.is_misconfigured);
  visit("has_bad_route", fabric.has_bad_route);
  visit("is_degraded", fabric.is_degraded);
  visit("is_recovering", fabric.is_recovering);
}

void fields(auto& visit, Ports& ports) {
  visit("kind", ports.kind);
  visit("up", ports.up);
  visit("down", ports.down);
  visit("errors", ports.errors);
  visit("expected", ports.expected);
  visit("is_irregular", ports.is_irregular);
  visit("bytes_per_second", ports.bytes_per_second);
  visit("bit_error_rate", ports.bit_error_rate);
  visit("fabric", ports.fabric);
}

void fields(auto& visit, DeviceReport& device) {
  fields(visit, device.info);
  visit("verdict", device.verdict);
  visit("action", device.action);
  visit("injected", device.injected);
  visit("findings", device.findings);
  visit("memory", device.memory);
  visit("channel", device.channel);
  visit("notes", device.notes);
  visit("driver_output", device.driver_output);
  visit("checks", device.checks);
  visit("shares", device.shares);
  visit("health", device.health);
  visit("tuning", device.tuning);
  visit("numa_node", device.numa_node);
  visit("ports_before", device.ports_before);
  visit("ports_after", device.ports_after);
}

void fields(auto& visit, Report& report) {
  visit("schema", report.schema);
  visit("verdict", report.verdict);
  visit("injection", report.plan.injection);
  visit("seed", Decimal{report.plan.seed});
  visit("command", report.command);
  visit("version", report.version);
  visit("started", report.started);
  visit("seconds", report.seconds);
  visit("signal", report.signal);
  visit("host", report.host);
  visit("findings", report.findings);
  visit("notes", report.notes);
  visit("devices", report.devices);
  visit("links", report.links);
  visit("plan", report.plan);
}

}  // namespace gpuvet
