// Names the place in the program from which a call comes.
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>

#include "layer.hpp"

namespace fault_layer {
namespace {

struct Image {
  std::uintptr_t start = 0;
  std::uintptr_t size_bytes = 0;
};

// The program is the first object that is listed.
Image program_image() {
  Image image;
  ::dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* result) {
        Image& found = *static_cast<Image*>(result);
        found.start = object->dlpi_addr;
        for (int index = 0; index < object->dlpi_phnum; ++index) {
          const auto& segment = object->dlpi_phdr[index];
          found.size_bytes = std::max<std::uintptr_t>(found.size_bytes, segment.p_vaddr + segment.p_memsz);
        }
        return 1;
      },
      &image);
  return image;
}

}  // namespace

std::string call_site() {
  static const Image image = program_image();
  std::array<void*, 256> frames{};
  const int depth = ::backtrace(frames.data(), frames.size());
  std::string path;
  for (int index = 0; index < depth; ++index) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(frames[index]) - image.start;
    if (offset < image.size_bytes) path += std::to_string(offset) + " ";
  }
  return std::to_string(std::hash<std::string>{}(path));
}

}  // namespace fault_layer
