// A JSON object whose long lists have an element on each line, and are never held as one tree.
#pragma once

#include <utility>

#include "base/lists.hpp"
#include "serialize/json_tree.hpp"

namespace gpuvet::fleet {

class JsonLines {
 public:
  explicit JsonLines(const json::Object& members) {
    for (const auto& [name, value] : members) add_member(name, json::compact(value));
  }

  void add_list(const std::string& name, const auto& elements, const auto& tree_of) {
    add_member(name, "[");
    const char* separator = "\n    ";
    for (const auto& element : elements)
      text_ += std::exchange(separator, ",\n    ") + json::compact(tree_of(element));
    text_ += "\n  ]";
  }

  std::string finish() { return std::move(text_) + "\n}\n"; }

 private:
  void add_member(const std::string& name, const std::string& value) {
    text_ += fmt::format("{}\n  \"{}\": {}", text_.empty() ? '{' : ',', name, value);
  }

  std::string text_;
};

}  // namespace gpuvet::fleet
