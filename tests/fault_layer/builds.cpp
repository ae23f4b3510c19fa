// A compiler that fails, or that compiles something else than it was given.
#include "layer.hpp"

namespace fault_layer {

void install_builds(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = [](cl_context context, cl_uint count, const char** texts,
                                       const size_t* lengths, cl_int* error) {
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
      const bool counted = lengths != nullptr && lengths[index] > 0;
      source += counted ? std::string(texts[index], lengths[index]) : texts[index];
    }
    for (const Rule* rule : active_rules("miscompile")) {
      const std::string from = rule->text("from");
      const std::string to = rule->text("to");
      for (std::size_t at = source.find(from); at != std::string::npos;
           at = source.find(from, at + to.size())) {
        source.replace(at, from.size(), to);
      }
    }
    for (const Rule* rule : active_rules("nobuild"))
      source += "\n#error " + rule->text("text", "planted") + "\n";
    const char* text = source.c_str();
    return driver().clCreateProgramWithSource(context, 1, &text, nullptr, error);
  };
}

}  // namespace fault_layer
