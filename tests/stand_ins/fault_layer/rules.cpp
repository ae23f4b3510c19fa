// Reads $FAULT_LAYER.
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>

#include <atomic>

#include "layer.hpp"

namespace fault_layer {
namespace {

std::vector<std::string> pieces_of(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) {
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

// %2C stands for a comma, and so on.
std::string unescaped(std::string text) {
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
  }
  return text;
}

}  // namespace

Rule::Rule(const std::string& text) : written_(text), kind_(text.substr(0, text.find(':'))) {
  for (const std::string& pair : pieces_of(text.substr(std::min(kind_.size() + 1, text.size())), ',')) {
    values_[pair.substr(0, pair.find('='))] = unescaped(pair.substr(pair.find('=') + 1));
  }
}

std::string Rule::text(const std::string& key, const std::string& otherwise) const {
  return has(key) ? values_.at(key) : otherwise;
}

std::uint64_t Rule::number(const std::string& key, std::uint64_t otherwise) const {
  if (!has(key)) return otherwise;
  const std::string& value = values_.at(key);
  const int shift = value.ends_with('K') ? 10 : value.ends_with('M') ? 20 : value.ends_with('G') ? 30 : 0;
  return std::stoull(value, nullptr, 0) << shift;
}

std::uint64_t Rule::drawn(const std::string& key, std::uint64_t limit) const {
  const std::string salt = kind_ + key + text("seed");
  std::seed_seq seeds(salt.begin(), salt.end());
  return number(key, std::mt19937_64(seeds)() % limit);
}

bool Rule::matches(const std::string& key, const std::string& name) const {
  return !has(key) || ::fnmatch(values_.at(key).c_str(), name.c_str(), 0) == 0;
}

bool Rule::is_for(int device) const {
  return (!has("device") || text("device") == std::to_string(device)) &&
         (!has("after") || ::access(text("after").c_str(), F_OK) == 0);
}

bool Rule::is_active() const { return is_for(current_device()); }

bool Rule::fires() {
  static std::atomic<bool> marked = false;
  if (has("marked") && !marked) return false;
  ++occasions_;
  if (occasions_ != number("nth", occasions_) || occasions_ < number("from", 1) ||
      occasions_ % number("every", 1) != 0) {
    return false;
  }
  if (has("mark")) marked = true;
  if (!has("once")) return true;
  const int marker = ::open(text("once").c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  return marker >= 0 && ::close(marker) == 0;
}

std::vector<Rule>& rules() {
  static std::vector<Rule> all = [] {
    const char* text = std::getenv("FAULT_LAYER");
    const std::vector<std::string> terms = pieces_of(text != nullptr ? text : "", ';');
    return std::vector<Rule>(terms.begin(), terms.end());
  }();
  return all;
}

std::vector<Rule*> active_rules(const std::string& kind) {
  std::vector<Rule*> active;
  for (Rule& rule : rules()) {
    if (rule.kind() == kind && rule.is_active()) active.push_back(&rule);
  }
  return active;
}

void log(const std::string& line) {
  if (const char* path = std::getenv("FAULT_LAYER_LOG")) std::ofstream(path, std::ios::app) << line + "\n";
}

int& current_device() {
  static int device = -1;
  return device;
}

}  // namespace fault_layer
