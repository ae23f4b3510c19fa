#include "device/opencl/program_cache.hpp"

#include <fmt/format.h>

namespace gpuvet::opencl {
namespace {

constexpr std::size_t digest_length = 16;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

// An entry is the digest of the rest, this head, then the binary.
std::string entry_head(const std::string& key) { return fmt::format("\n{}\n{}", key.size(), key); }

}  // namespace

std::optional<std::string> ProgramCache::load(const std::string& key) const {
  const std::optional<std::string> entry = folder_.read(digest(key));
  if (!entry || entry->size() < digest_length) return std::nullopt;
  const std::string_view rest = std::string_view(*entry).substr(digest_length);
  const std::string head = entry_head(key);
  if (!entry->starts_with(digest(rest)) || !rest.starts_with(head)) return std::nullopt;
  return std::string(rest.substr(head.size()));
}

bool ProgramCache::is_unclaimed(const std::string& key) const {
  return !folder_.path().empty() && !folder_.read(digest(key));
}

void ProgramCache::claim(const std::string& key) const { folder_.write(digest(key), ""); }

void ProgramCache::store(const std::string& key, const std::string& binary) const {
  const std::string rest = entry_head(key) + binary;
  if (!binary.empty()) folder_.write(digest(key), digest(rest) + rest);
}

}  // namespace gpuvet::opencl
