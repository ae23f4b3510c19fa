// The C interface, over the C++ one. Its options come as JSON, and no exception leaves it.
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "api/parts.hpp"
#include "device/opencl/exceptions.hpp"
#include "gpuvet/gpuvet.h"
#include "model/exit_status.hpp"
#include "output/formats.hpp"
#include "serialize/json_document.hpp"

namespace gpuvet {
namespace {

static_assert(GPUVET_PASS == exit_pass && GPUVET_FAIL == exit_fail && GPUVET_BAD_USAGE == exit_usage &&
              GPUVET_INCONCLUSIVE == exit_inconclusive);

std::string option_text(const std::string& name, const json::Node& value) {
  if (value.IsString()) return std::string(json::text_of(value));
  if (value.IsBool()) return fmt::to_string(value.GetBool());
  if (value.IsUint64()) return fmt::to_string(value.GetUint64());
  if (value.IsNumber()) return fmt::to_string(value.GetDouble());
  throw std::invalid_argument(
      fmt::format("the option \"{}\" must be a text, a number, true, false or a list of those", name));
}

char* c_text(const std::string& text) {
  void* copy = std::malloc(text.size() + 1);
  if (copy == nullptr) throw std::bad_alloc();
  return static_cast<char*>(std::memcpy(copy, text.c_str(), text.size() + 1));
}

template <class Work>
void guarding(char** error, const Work& work) noexcept {
  if (error != nullptr) *error = nullptr;
  try {
    work();
  } catch (...) {
    try {
      if (error != nullptr) *error = c_text(opencl::describe_exception());
    } catch (const std::bad_alloc&) {
      return;  // there is no room even for the words
    }
  }
}

}  // namespace

JsonOptions read_json_options(std::string_view text) try {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);  // a byte-order mark
  const JsonDocument document(text);
  JsonOptions parsed;
  for (const auto& [key, value] : std::span(document.root().MemberBegin(), document.root().MemberEnd())) {
    const std::string name(json::text_of(key));
    const auto items = value.IsArray() ? std::span(value.Begin(), value.End()) : std::span(&value, 1);
    // An empty "only" would otherwise run the whole level.
    if (items.empty() && name == "only") throw UsageError("the option \"only\" names no check");
    for (const json::Node& item : items) {
      const std::string given = option_text(name, item);
      if (name == "format") parsed.format = output::format_named(given).name;
      if (name != "format") parsed.options.push_back({name, given});
    }
  }
  return parsed;
} catch (const FormatError& error) {
  throw UsageError(
      fmt::format(R"(the options must be an object in JSON, as in {{"memory": "4G"}}: {})", error.what()));
}

}  // namespace gpuvet

const char* gpuvet_version() { return gpuvet::library::version(); }

char* gpuvet_list_devices(char** error) {
  using namespace gpuvet;
  char* list = nullptr;
  guarding(error,
           [&] { list = c_text(to_json(transformed(discover_devices(), &opencl::Discovered::info))); });
  return list;
}

cl_device_id gpuvet_find_device(const char* selector, char** error) {
  using namespace gpuvet;
  cl_device_id device = nullptr;
  guarding(error, [&] { device = library::find_device(selector != nullptr ? selector : "gpu").id; });
  return device;
}

int gpuvet_run(cl_context context, cl_device_id device, const char* options, gpuvet_callback callback,
               void* user, char** report, char** error) {
  using namespace gpuvet;
  if (report != nullptr) *report = nullptr;
  int status = GPUVET_INCONCLUSIVE;
  bool began = false;  // from then on, an exception is not about the arguments
  std::atomic<bool> cancel = false;
  const auto on_progress = [&](const library::Progress& now) {
    began = true;
    const gpuvet_progress progress{now.check.c_str(), now.pass, now.fraction, now.errors};
    if (callback != nullptr && callback(&progress, user) != 0) cancel = true;
  };
  const auto work = [&] {
    try {
      const JsonOptions parsed = read_json_options(options != nullptr ? options : "{}");
      const library::Report result = context != nullptr
                                         ? library::run(context, device, parsed.options, on_progress, &cancel)
                                         : library::run(device, parsed.options, on_progress, &cancel);
      // A fault stands even if there is no room for its report.
      if (result.verdict() == library::Verdict::fail) status = GPUVET_FAIL;
      if (report != nullptr) *report = c_text(result.render(parsed.format));
      status = static_cast<int>(result.verdict());
    } catch (const std::invalid_argument&) {
      if (!began) status = GPUVET_BAD_USAGE;
      throw;
    }
  };
  guarding(error, work);
  return status;
}

void gpuvet_free(char* text) { std::free(text); }
