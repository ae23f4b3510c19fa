#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "fleet/reports/history.hpp"
#include "fleet/reports/show_history.hpp"
#include "serialize/json_writer.hpp"

namespace gpuvet::fleet {
namespace {

using json::encode;
using json::Json;

constexpr int history_schema = 1;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Snapshot& snapshot) {
  return {{"started", utc_text(snapshot.time)},
          {"file", snapshot.file},
          {"host", snapshot.host},
          {"slot", snapshot.slot},
          {"state", name_of(snapshot.state)},
          {"level", snapshot.is_status ? Json() : encode(snapshot.level)},
          {"codes", snapshot.codes}};
}

Json json_of(const Life& life) {
  Json runs = Json::object();
  for (const auto& [state, count] : life.runs) runs[std::string(name_of(state))] = count;
  Json series = Json::object();
  for (const Series& one : life.series) {
    Json& points = series[one.name];
    for (const auto& [time, value] : one.points)
      points.push_back({{"time", utc_text(time)}, {"value", value}});
  }
  Json changes = Json::array();
  for (const Change& change : life.changes) {
    changes.push_back({{"time", utc_text(change.time)},
                       {"what", to_lower(change.what)},
                       {"from", change.from},
                       {"to", change.to}});
  }
  return {{"name", life.name},
          {"serial", text_or_null(life.serial)},
          {"uuid", text_or_null(life.uuid)},
          {"state", name_of(life.state)},
          {"action", encode(action_of(life.findings))},
          {"removed", life.is_removed},
          {"findings", encode(life.findings)},
          {"run_counts", runs},
          {"runs", transformed(life.snapshots, [](const Snapshot& snapshot) { return json_of(snapshot); })},
          {"changes", changes},
          {"series", series}};
}

std::string on_one_line(const Json& value) { return std::string(trim(json::dump(value, -1))); }

}  // namespace

// A card a line, and never a tree of them all.
std::string history_json(const History& history) {
  std::string text = fmt::format(
      "{{\n  \"history_schema\": {},\n  \"verdict\": \"{}\",\n  \"runs\": {},\n  \"findings\": {},\n  "
      "\"notes\": {},\n  \"cards\": [",
      history_schema, name_of(history.verdict), history.runs, on_one_line(encode(history.findings)),
      on_one_line(history.notes));
  const char* separator = "\n    ";
  for (const Life& life : history.lives)
    text += std::exchange(separator, ",\n    ") + on_one_line(json_of(life));
  text += "\n  ]\n}\n";
  return text;
}

}  // namespace gpuvet::fleet
