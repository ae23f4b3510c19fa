#include "serialize/json.hpp"
#include "serialize/json_document.hpp"
#include "serialize/json_tree.hpp"

namespace gpuvet {
namespace {

template <std::size_t Index = 0>
EventBody decode_body(const JsonDocument& document, std::string_view tag) {
  if constexpr (Index == std::variant_size_v<EventBody>) {
    throw FormatError(fmt::format("unknown event \"{}\"", tag));
  } else {
    if (tag != event::names[Index]) return decode_body<Index + 1>(document, tag);
    return document.read<std::variant_alternative_t<Index, EventBody>>();
  }
}

}  // namespace

std::string to_json(const Report& report) { return json::indented(report) + "\n"; }
std::string to_json(const std::vector<DeviceInfo>& devices) { return json::indented(devices) + "\n"; }
std::string to_json(const Job& job) { return json::compact(job) + "\n"; }

std::string to_json(const Event& event) {
  json::Object object{
      {"time", event.time}, {"device", event.device}, {"event", event::names.at(event.body.index())}};
  std::visit([&](const auto& body) { json::add_fields(object, body); }, event.body);
  return json::compact(std::move(object)) + "\n";
}

Report report_from_json(std::string_view text) { return JsonDocument(text).read<Report>(); }
Job job_from_json(std::string_view text) { return JsonDocument(text).read<Job>(); }

Event event_from_json(std::string_view text) {
  const JsonDocument document(text);
  return {document.read<Seconds>("time"), document.read<std::optional<std::uint32_t>>("device"),
          decode_body(document, document.read<std::string>("event"))};
}

}  // namespace gpuvet
