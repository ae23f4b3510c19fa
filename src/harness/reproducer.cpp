#include "harness/reproducer.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "harness/reproducer.c.txt.hpp"

namespace gpuvet {
namespace {

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '\n') {
      literal += "\\n\"\n  \"";
    } else if (letter == '"' || letter == '\\' || (letter == '?' && literal.ends_with('?'))) {
      literal += {'\\', letter};
    } else {
      literal +=
          letter >= ' ' ? std::string{letter} : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    }
  }
  return literal + "\"";
}

// A pointer and a count.
std::string c_words(const std::vector<std::uint32_t>& words) {
  if (words.empty()) return "NULL, 0";
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    text += fmt::format("{}{:#x}", index == 0 ? "" : index % 8 == 0 ? ",\n    " : ", ", words[index]);
  }
  return fmt::format("(const cl_uint[]){{{}}}, {}", text, words.size());
}

// Numbers each thing in the order of its first use.
template <class Thing>
std::ptrdiff_t number_of(std::vector<Thing>& things, const Thing& thing) {
  const auto place = std::ranges::find(things, thing) - things.begin();
  if (place == std::ssize(things)) things.push_back(thing);
  return place;
}

std::string program_entry(const opencl::Source& source) {
  std::string edits;
  for (const auto& [from, to] : source.binary_edits)
    edits += fmt::format("{}, {}, ", c_string(from), c_string(to));
  return fmt::format("  {{{}, {{{}NULL}},\n  {}}},\n", c_string(opencl::build_options(source)), edits,
                     c_string(source.text));
}

std::string memory_entry(const cl::Memory& memory, const std::vector<std::uint32_t>& words) {
  std::array<std::size_t, 2> shape{};
  if (memory.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER) {
    const cl::Image2D image(memory(), true);
    shape = {image.getImageInfo<CL_IMAGE_WIDTH>(), image.getImageInfo<CL_IMAGE_HEIGHT>()};
  }
  return fmt::format("  {{{}, {}, {}, {}}},\n", memory.getInfo<CL_MEM_SIZE>(), shape[0], shape[1],
                     c_words(words));
}

}  // namespace

std::string Reproducer::program_text(const opencl::Device& device) const {
  std::vector<opencl::Source> sources;
  std::vector<cl_mem> memories{result()};
  std::string launch_entries;
  for (const opencl::RecordedLaunch& launch : launches) {
    const std::vector<std::string> arguments =
        transformed(launch.arguments, [&](const opencl::Argument& argument) {
          if (argument.memory() == nullptr && argument.words.empty()) {
            return fmt::format("{{-1, NULL, {}}}", std::max(argument.local_bytes, sizeof(cl_mem)) / 4);
          }
          return fmt::format("{{{}, {}}}",
                             argument.memory() != nullptr ? number_of(memories, argument.memory()) : -1,
                             c_words(argument.words));
        });
    launch_entries += fmt::format(
        "  {{{}, {}, {}, {}, {:d}, {}, (const struct argument[]){{\n    {}}}}},\n",
        number_of(sources, device.programs().source_of(launch.kernel.getInfo<CL_KERNEL_PROGRAM>())),
        c_string(launch.kernel.getInfo<CL_KERNEL_FUNCTION_NAME>().c_str()), launch.groups, launch.group_size,
        launch.shifts_tiles, arguments.size(), join(arguments, ",\n    "));
  }
  const auto memory_entries = transformed(memories, [&](cl_mem memory) {
    const auto input = std::ranges::find(inputs, memory, [](const auto& one) { return one.first(); });
    return memory_entry(cl::Memory(memory, true),
                        input != inputs.end() ? input->second : std::vector<std::uint32_t>{});
  });
  const auto expectation_entries = transformed(expectations, [](const Expectation& one) {
    return fmt::format("  {{{}, {}, {}, {}, {}, {}, {}, {}, {}, {:#x}ull, {:a}}},\n", one.word, one.count,
                       one.stride, one.runs, one.run_stride, one.high_word, one.shift, one.bits,
                       one.exponent_bits, one.expected, one.tolerance);
  });
  const std::string data =
      fmt::format(R"(static const char about[] = {};
static const char device_name[] = {};
static const char driver[] = {};
static const int default_tries = {};

/* The last entry only ends the list. */
static const struct expectation expectations[] = {{
{}  {{0}}}};

/* The first holds the result. */
static const struct memory memories[] = {{
{}}};

static const struct launch launches[] = {{
{}}};

static const struct program programs[] = {{
{}}};
)",
                  c_string(about), c_string(device.info().name), c_string(device.info().driver), tries,
                  join(expectation_entries, ""), join(memory_entries, ""), launch_entries,
                  join(transformed(sources, program_entry), ""));
  std::string text(embedded::reproducer_c_txt);
  constexpr std::string_view marker = "@DATA@\n";
  return text.replace(text.find(marker), marker.size(), data);
}

}  // namespace gpuvet
