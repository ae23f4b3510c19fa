#include "serialize/json.hpp"
#include "serialize/json_document.hpp"
#include "serialize/json_tree.hpp"

namespace gpuvet {
namespace {

struct EventHeading {
  Seconds time{0};
  std::optional<std::uint32_t> device;
  std::string tag;
};

void fields(auto& visit, EventHeading& heading) {
  visit("time", heading.time);
  visit("device", heading.device);
  visit("event", heading.tag);
}

struct TagFinder {
  std::string_view found;

  void operator()(const char* /*name*/, const auto& /*field*/) {}
  void tag(const char* name) { found = name; }
};

template <std::size_t Index = 0>
EventBody decode_body(const JsonDocument& document, std::string_view tag) {
  if constexpr (Index == std::variant_size_v<EventBody>) {
    throw FormatError(fmt::format("unknown event \"{}\"", tag));
  } else {
    std::variant_alternative_t<Index, EventBody> body;
    TagFinder finder;
    fields(finder, body);
    return finder.found == tag ? document.read<decltype(body)>() : decode_body<Index + 1>(document, tag);
  }
}

}  // namespace

std::string to_json(const Report& report) { return json::indented(report) + "\n"; }
std::string to_json(const std::vector<DeviceInfo>& devices) { return json::indented(devices) + "\n"; }
std::string to_json(const Job& job) { return json::compact(job) + "\n"; }

std::string to_json(const Event& event) {
  json::Object object{{"time", event.time}, {"device", event.device}};
  std::visit([&](const auto& body) { json::add_fields(object, body); }, event.body);
  return json::compact(std::move(object)) + "\n";
}

Report report_from_json(std::string_view text) { return JsonDocument(text).read<Report>(); }
Job job_from_json(std::string_view text) { return JsonDocument(text).read<Job>(); }

Event event_from_json(std::string_view text) {
  const JsonDocument document(text);
  const auto heading = document.read<EventHeading>();
  return {heading.time, heading.device, decode_body(document, heading.tag)};
}

}  // namespace gpuvet
