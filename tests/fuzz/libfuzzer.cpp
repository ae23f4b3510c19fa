// What libFuzzer calls. Usage: GPUVET_FUZZ=TARGET gpuvet_fuzz [libFuzzer's options] [CORPUS | INPUT...]
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/targets.hpp"

// Weak, since test_fuzz has this file but no libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size,
                                                      std::size_t limit);

namespace gpuvet::fuzz {
namespace {

// With none named, lists them and exits.
const Target& chosen_target() {
  static const Target chosen = [] {
    const char* name = std::getenv("GPUVET_FUZZ");
    for (const Target& target : all_targets()) {
      if (name == nullptr) {
        fmt::print("{}\n", target.name);
      } else if (target.name == name) {
        return target;
      }
    }
    if (name != nullptr) fmt::print(stderr, "GPUVET_FUZZ={}: no such target; unset it to list them\n", name);
    std::exit(name == nullptr ? 0 : 2);
  }();
  return chosen;
}

}  // namespace
}  // namespace gpuvet::fuzz

// Puts the seeds into the corpus, so that the program needs no other file.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const gpuvet::fuzz::Inputs& seeds = gpuvet::fuzz::chosen_target().seeds;
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (std::size_t index = 0; index < seeds.size() && std::filesystem::is_directory(corpus); ++index) {
    std::ofstream(corpus / fmt::format("seed-{}", index), std::ios::binary) << seeds[index];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuvet::fuzz::chosen_target().run(std::string(data, data + size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t limit,
                                               unsigned seed) {
  std::mt19937 random(seed);
  std::string text(data, data + size);
  if (!text.starts_with('{') || random() % 4 == 0) return LLVMFuzzerMutate(data, size, limit);
  text = gpuvet::fuzz::mutate_json(std::move(text), random);
  return text.copy(reinterpret_cast<char*>(data), limit);
}
