#include "search/forms/form_code.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/text.hpp"

namespace gpuvet::instructions {
namespace {

constexpr std::string_view letters = "abc";

std::string statement(const std::string& text) { return fmt::format("        {};\n", text); }

// The unsigned type of the register that holds it, or one of its registers.
std::string register_type(const NumberType& type) {
  if (type.bits == 64) return "ulong";
  return type.total_bits() == 16 ? "ushort" : "uint";
}

std::string value_type(const NumberType& type) {
  if (type.is_real()) return type.bits == 32 ? "float" : type.bits == 64 ? "double" : register_type(type);
  const std::map<int, std::string_view> names{{8, "char"}, {16, "short"}, {64, "long"}};
  return fmt::format("{}{}{}", type.is_signed() ? "" : "u",
                     names.contains(type.bits) ? names.at(type.bits) : "int",
                     type.count > 1 ? std::to_string(type.count) : "");
}

// The bits of an operand's register.
std::string operand_bits(const Form& form, std::size_t which, int index) {
  const NumberType& type = form.operands.at(which);
  const std::string bits = fmt::format("({}){}{}", register_type(type), letters.at(which), index);
  return type.total_bits() >= 32 || type.total_bits() == 16
             ? bits
             : fmt::format("{} & {}", bits, low_bits(type.bits));
}

// Declares the result's words, given its registers.
std::string result_words(const NumberType& type, const std::vector<std::string>& registers) {
  std::vector<std::string> words;
  for (const std::string& name : registers) {
    if (type.bits == 64) {
      for (const char half : {'x', 'y'})
        words.push_back(fmt::format("r{} = halves({}).{}", words.size(), name, half));
    } else {
      words.push_back(
          fmt::format("r{} = (uint){}{}", words.size(), name, type.total_bits() == 8 ? " & 255" : ""));
    }
  }
  return statement("uint " + join(words, ", "));
}

std::string expression_code(const Form& form) {
  std::string text;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    text += statement(fmt::format("const {0} {1} = as_{0}({2})", value_type(form.operands[which]),
                                  letters.at(which), operand_bits(form, which, 0)));
  }
  const NumberType& type = form.result;
  if (form.operation() == "atom") text += statement(value_type(type) + " returned");
  text += statement(fmt::format("const {} d = {}", value_type(type), form.code));
  std::string bits = type.total_bits() == 8 ? "d" : fmt::format("as_{}(d)", register_type(type));
  if (type.is_real()) bits = fmt::format("plain_{}{}({})", type.bits, type.count > 1 ? "x2" : "", bits);
  return text + result_words(type, {bits});
}

// "uint4" for four registers.
std::string registers_type(const NumberType& type) {
  return register_type(type) + (type.registers() > 1 ? std::to_string(type.registers()) : "");
}

std::string builtin_code(const Form& form) {
  std::string text;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    std::vector<std::string> registers(form.operands[which].registers());
    for (int index = 0; std::string & name : registers) name = operand_bits(form, which, index++);
    text += statement(fmt::format("const {0} {1} = ({0})({2})", registers_type(form.operands[which]),
                                  letters.at(which), join(registers, ", ")));
  }
  text += statement(fmt::format("const {0} d = as_{0}({1})", registers_type(form.result), trim(form.code)));
  std::vector<std::string> results(form.result.registers(), "d");
  if (results.size() > 1) {
    for (int index = 0; std::string & name : results) name += fmt::format(".s{}", index++);
  }
  return text + result_words(form.result, results);
}

// The operands of an asm statement, which are numbered in the order of their first use.
class AsmOperands {
 public:
  explicit AsmOperands(const Form& form) : form_(form) {}

  // What stands in the PTX for a placeholder of the catalogue, given without its $.
  std::string replacement(const std::string& word) {
    if (word == "name") return form_.name;
    if (word == "rest") return replacement("b") + (form_.operands.size() > 2 ? ", " + replacement("c") : "");
    if (word.ends_with('>')) return input(word[0], word.substr(2, word.size() - 3));
    const bool is_result = word[0] == 'd';
    const NumberType& type = is_result ? form_.result : form_.operands.at(letters.find(word[0]));
    if (type.is_predicate()) return fmt::format("is_{}", word[0]);
    if (word.size() == 2 && word != "dc") return one_register(word[0], word[1] - '0');
    std::vector<std::string> names;
    names.reserve(static_cast<std::size_t>(type.registers()));
    for (int index = 0; index < type.registers(); ++index) names.push_back(one_register(word[0], index));
    const bool is_vector = names.size() > 1 || form_.is_product() || form_.operation().ends_with("matrix");
    return is_vector ? fmt::format("{{{}}}", join(names, ", ")) : names.front();
  }

  std::string one_register(char letter, int index) {
    if (letter == 'd') return fmt::format("%{}", index);
    const std::size_t which = letters.find(letter);
    return input(constraint(form_.operands.at(which)), operand_bits(form_, which, index));
  }

  static char constraint(const NumberType& type) {
    return type.bits == 64 ? 'l' : type.total_bits() == 16 ? 'h' : 'r';
  }
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

 private:
  std::string input(char kind, const std::string& expression) {
    const std::string text = fmt::format("\"{}\"({})", kind, expression);
    const auto place = std::ranges::find(inputs_, text) - inputs_.begin();
    if (place == std::ssize(inputs_)) inputs_.push_back(text);
    return fmt::format("%{}", form_.result.registers() + place);
  }

  const Form& form_;
  std::vector<std::string> inputs_;
};

std::string ptx_text(const Form& form, AsmOperands& operands) {
  static const std::regex placeholder(R"(\$([rl]<[^>]*>|\w+))");
  std::string code = form.code;
  if (code.empty()) code = std::string("$name $d, $a, $b, $c").substr(0, 8 + 4 * form.operands.size()) + ";";
  std::string text;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    if (!form.operands[which].is_predicate()) continue;
    text += fmt::format(".reg .pred is_{0}; setp.ne.s32 is_{0}, {1}, 0; ", letters.at(which),
                        operands.one_register(letters.at(which), 0));
  }
  if (form.result.is_predicate())
    code = fmt::format(".reg .pred is_d; {} mov.b32 %0, 0; @is_d mov.b32 %0, 1;", code);
  for (std::smatch match; std::regex_search(code, match, placeholder); code = match.suffix()) {
    text += match.prefix().str() + operands.replacement(match[1]);
  }
  return text + code;
}

std::string ptx_code(const Form& form) {
  AsmOperands operands(form);
  const std::string ptx = ptx_text(form, operands);
  const bool accumulates = form.code.find("$dc") != std::string::npos;
  std::string text;
  // Addresses may be made from this one.
  if (form.code.find("(b)") != std::string::npos)
    text += statement("const uint b = " + operand_bits(form, 1, 0));
  std::vector<std::string> results;
  std::vector<std::string> outputs;
  for (int index = 0; index < form.result.registers(); ++index) {
    results.push_back(fmt::format("out{}", index));
    text += statement(fmt::format("{} out{}{}", register_type(form.result), index,
                                  accumulates ? " = " + operand_bits(form, 2, index) : ""));
    outputs.push_back(
        fmt::format("\"{}{}\"(out{})", accumulates ? '+' : '=', AsmOperands::constraint(form.result), index));
  }
  text += statement(fmt::format(R"(asm volatile({}"{{ {} }}" : {} : {} : "memory"))",
                                form.requires_that("sm_90a") ? "HIDDEN " : "", trim(ptx), join(outputs, ", "),
                                join(operands.inputs(), ", ")));
  return text + result_words(form.result, results);
}

}  // namespace

std::string form_code(const Form& form) {
  if (form.is_builtin()) return builtin_code(form);
  const bool is_ptx = form.code.empty() || form.code.find('$') != std::string::npos;
  return is_ptx ? ptx_code(form) : expression_code(form);
}

}  // namespace gpuvet::instructions
