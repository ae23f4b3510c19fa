// The part of fields.hpp that is about the links between cards.
#pragma once

#include "model/event.hpp"

namespace gpuvet {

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
}

void fields(auto& visit, Ports& ports) {
  visit("kind", ports.kind);
  visit("up", ports.up);
  visit("down", ports.down);
  visit("errors", ports.errors);
}

namespace event {

void fields(auto& visit, LinkTested& body) {
  visit.tag("link_tested");
  visit("link", body.link);
}

void fields(auto& visit, PortsRead& body) {
  visit.tag("ports_read");
  visit("card", body.card);
  visit("ports", body.ports);
}

}  // namespace event
}  // namespace gpuvet
