#include "serialize/torch_evidence.hpp"

#include "serialize/json_document.hpp"

namespace gpuvet::torch {

constexpr auto names_of(Settled /*tag*/) { return word_list("wrong", "varied-once", "unfinished"); }
constexpr auto names_of(Departing /*tag*/) { return word_list("result", "inputs", "sequence"); }
constexpr auto names_of(Ending /*tag*/) { return word_list("right", "error", "hung", "wrong"); }

void fields(auto& visit, OperatorTally& tally) {
  visit("name", tally.name);
  visit("left_out", tally.left_out);
  visit("calls", tally.calls);
  visit("seconds", tally.seconds);
}

void fields(auto& visit, Difference& difference) {
  visit("name", difference.name);
  visit("module", difference.module);
  visit("settled", difference.settled);
  visit("repeatable", difference.repeatable);
  visit("in_job", difference.in_job);
  visit("runs", difference.runs);
  visit("wrong_runs", difference.wrong_runs);
  visit("wrong_elements", difference.wrong_elements);
  visit("elements", difference.elements);
  visit("script", difference.script);
}

void fields(auto& visit, Verification& verification) {
  visit("seconds", verification.seconds);
  visit("operators", verification.operators);
  visit("differences", verification.differences);
  visit("notes", verification.notes);
}

void fields(auto& visit, Departure& departure) {
  visit("what", departure.what);
  visit("call", departure.call);
  visit("name", departure.name);
  visit("module", departure.module);
  visit("repeatable", departure.repeatable);
}

void fields(auto& visit, Comparison& comparison) {
  visit("seconds", comparison.seconds);
  visit("kind", comparison.kind);
  visit("digest", comparison.digest);
  visit("calls", comparison.calls);
  visit("compared_calls", comparison.compared_calls);
  visit("operators", comparison.operators);
  visit("departure", comparison.departure);
}

void fields(auto& visit, Rank& rank) {
  visit("rank", rank.rank);
  visit("host", rank.host);
  visit("card", rank.card);
  visit("verification", rank.verification);
  visit("comparison", rank.comparison);
  visit("silent_in", rank.silent_in);
  visit("error", rank.error);
}

void fields(auto& visit, Exchange& exchange) {
  visit("ranks", exchange.ranks);
  visit("ending", exchange.ending);
  visit("detail", exchange.detail);
  visit("wrong_words", exchange.wrong_words);
  visit("bytes", exchange.bytes);
  visit("all_reduce", exchange.all_reduce);
  visit("all_gather", exchange.all_gather);
  visit("all_to_all", exchange.all_to_all);
}

void fields(auto& visit, Collectives& collectives) {
  visit("seconds", collectives.seconds);
  visit("whole", collectives.whole);
  visit("pairs", collectives.pairs);
}

void fields(auto& visit, Evidence& evidence) {
  visit("command", evidence.command);
  visit("seconds", evidence.seconds);
  visit("host", evidence.host);
  visit("ranks", evidence.ranks);
  visit("absent", evidence.absent);
  visit("collectives", evidence.collectives);
}

Evidence evidence_from_json(std::string_view text) {
  return JsonDocument(text, /*entry_limit=*/text.size()).read<Evidence>();
}

}  // namespace gpuvet::torch
