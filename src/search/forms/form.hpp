// The catalogue of instruction forms. A form is one instruction with its types and modes, such as fma.rz.f32.
// portable.txt describes the columns of the catalogue's files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/capabilities.hpp"
#include "search/forms/number.hpp"

namespace gpuvet::search {

// How far a result may be from the true value: by the largest of these.
struct Bound {
  Real ulps = 0;
  Real relative = 0;
  Real absolute = 0;
  int sum_bits = 0;                    // of a matrix form: the bits of its largest term that a sum keeps
  bool for_moderate_operands = false;  // nothing is documented, so others are only compared between units
  bool unknown = false;                // nothing is documented, so units are only compared with each other

  [[nodiscard]] bool is_exact() const { return ulps == 0 && relative == 0 && absolute == 0; }
};

// The language of a form's code, which the start of its name tells.
enum class Dialect {
  portable,  // OpenCL C
  ptx,
  amd,  // built-in functions on whole registers, as is the next
  intel,
};

// What a form reads besides its operands and the swept memory.
enum class Input : std::uint8_t { none, constants, textures };

// What a form asks of a device and of its launch.
struct Requirements {
  std::vector<InstructionSet> instruction_sets;  // one of these, if there are any
  std::uint32_t sm = 0;                          // the least compute capability
  std::uint32_t last_sm = 0;                     // where it needs a card's own target, such as PTX's sm_90a
  std::vector<std::string> extensions;
  std::uint32_t block =
      1;  // how many neighbouring work-items make a result together: a power of two up to 128
  bool cluster = false;
  std::uint32_t registers = 0;  // on NVIDIA, where those of a unit with a warp in every slot are too few
  std::uint32_t tensor_columns = 0;
  Input input = Input::none;
  // A mistake in its code could raise a driver's error, or make sound units disagree.
  bool is_unproven = false;

  bool operator==(const Requirements&) const = default;
};

struct Form {
  std::string name;
  std::size_t line = 0;      // its place in its catalogue
  std::string part;          // of the chip, as the report names it
  bool is_of_parts = false;  // it stands for no one instruction, and is in parts.txt
  NumberType result;
  std::vector<NumberType> operands;
  Dialect dialect = Dialect::ptx;
  Requirements needs;
  std::uint32_t cost = 1;  // it is run this many times less often than a cheap form
  Bound bound;
  std::string code;
  std::vector<std::string> words;  // of its name, without the "cl", "amd" or "intel" at its start

  [[nodiscard]] const std::string& operation() const { return words.front(); }
  [[nodiscard]] bool has(std::string_view word) const;
  [[nodiscard]] bool is_portable() const { return dialect == Dialect::portable; }
  [[nodiscard]] bool is_builtin() const { return dialect == Dialect::amd || dialect == Dialect::intel; }
  [[nodiscard]] bool is_product() const {
    return operation().ends_with("mma") || operation() == "mfma" || operation() == "dpas" ||
           operation() == "tcgen05";
  }
  [[nodiscard]] std::uint32_t block() const { return needs.block; }
};

using Forms = std::vector<const Form*>;

// Throws std::invalid_argument, which quotes the line.
std::vector<Form> parse_forms(std::string_view text);

// OpenCL C that reads the entries a0, b0, c0 and on, and declares the result's words r0, r1 and on.
std::string form_code(const Form& form);

// Where several forms fail in one lane, the earliest is the likeliest cause: later ones are built on it.
Forms general_forms();
Forms matrix_forms();
Forms part_forms();
Forms all_forms();

}  // namespace gpuvet::search
