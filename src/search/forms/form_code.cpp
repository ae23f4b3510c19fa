// Turns one line of the catalogue into OpenCL C.
#include <fmt/format.h>

#include <regex>

#include "base/text.hpp"
#include "search/forms/form.hpp"

namespace gpuvet::search {
namespace {

constexpr std::string_view letters = "abc";

std::string statement(const std::string& text) { return fmt::format("          {};\n", text); }

// "uint4" for four of them.
std::string vector_of(const std::string& type, int count) {
  return count > 1 ? type + std::to_string(count) : type;
}

std::vector<std::string> for_each_register(const NumberType& type,
                                           const std::function<std::string(int)>& text) {
  std::vector<std::string> texts(type.registers());
  for (int index = 0; index < type.registers(); ++index) texts[index] = text(index);
  return texts;
}

// The unsigned type of the register that holds it, or one of its registers.
std::string register_type(const NumberType& type) {
  if (type.bits == 64) return "ulong";
  return type.total_bits() == 16 ? "ushort" : "uint";
}

// The type in which an expression has it. OpenCL C has no arithmetic on narrow reals, so those stay bits.
std::string value_type(const NumberType& type) {
  if (type.is_real() && type.bits == 64) return "double";
  if (type.is_real()) return type.bits == 32 ? "float" : register_type(type);
  static const std::map<int, std::string> names{{8, "char"}, {16, "short"}, {64, "long"}};
  const std::string name = names.contains(type.bits) ? names.at(type.bits) : "int";
  return vector_of(type.is_signed() ? name : "u" + name, type.count);
}

// An operand's register, cut from its entry of the table: "(uint)b0 & 31" for a second operand of five bits.
std::string operand_bits(const Form& form, std::size_t which, int index) {
  const NumberType& type = form.operands.at(which);
  const std::string bits = fmt::format("({}){}{}", register_type(type), letters.at(which), index);
  const bool fills_register = type.total_bits() >= 32 || type.total_bits() == 16;
  return fills_register ? bits : fmt::format("{} & {}", bits, low_bits(type.total_bits()));
}

// Declares the result's words r0, r1 and so on, given its registers.
std::string result_words(const NumberType& type, const std::vector<std::string>& registers) {
  std::vector<std::string> words;
  const auto add_word = [&](const std::string& value) {
    words.push_back(fmt::format("r{} = {}", words.size(), value));
  };
  for (const std::string& name : registers) {
    if (type.bits == 64) {
      add_word(fmt::format("halves({}).x", name));
      add_word(fmt::format("halves({}).y", name));
    } else {
      add_word(fmt::format("(uint){}{}", name, type.total_bits() == 8 ? " & 255" : ""));
    }
  }
  return statement("uint " + join(words, ", "));
}

// The form's code is an expression of the numbers a, b and c.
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
  // These functions of portable.cl make all NaNs the same.
  if (type.is_real()) bits = fmt::format("plain_{}{}({})", type.bits, type.count > 1 ? "x2" : "", bits);
  return text + result_words(type, {bits});
}

// The form's code is an expression of a, b and c, each a vector of registers.
std::string builtin_code(const Form& form) {
  const auto vector_type = [](const NumberType& type) {
    return vector_of(register_type(type), type.registers());
  };
  std::string text;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    const NumberType& type = form.operands[which];
    const auto registers =
        for_each_register(type, [&](int index) { return operand_bits(form, which, index); });
    text += statement(fmt::format("const {0} {1} = ({0})({2})", vector_type(type), letters.at(which),
                                  join(registers, ", ")));
  }
  text += statement(fmt::format("const {0} d = as_{0}({1})", vector_type(form.result), trim(form.code)));
  if (form.result.registers() == 1) return text + result_words(form.result, {"d"});
  const auto results = for_each_register(form.result, [](int index) { return fmt::format("d.s{}", index); });
  return text + result_words(form.result, results);
}

// The letter by which an asm statement asks for such a register.
char constraint_of(const NumberType& type) {
  if (type.bits == 64) return 'l';
  return type.total_bits() == 16 ? 'h' : 'r';
}

// The operands of an asm statement. The result's registers have the first numbers, and the inputs follow in
// the order of their first use.
class AsmOperands {
 public:
  explicit AsmOperands(const Form& form) : form_(form) {}

  // What stands in the PTX for a placeholder, given without its $. ptx.txt lists them.
  std::string replacement(const std::string& placeholder) {
    const char letter = placeholder.front();
    if (placeholder == "name") return form_.name;
    if (placeholder == "rest") {
      const std::string second = whole('b');
      return form_.operands.size() > 2 ? second + ", " + whole('c') : second;
    }
    if (placeholder.ends_with('>')) {  // as r<lane + 1>
      const std::string expression = placeholder.substr(2, placeholder.size() - 3);
      return input(letter, expression);
    }
    const bool names_one_register = std::isdigit(placeholder.back()) != 0;  // as a0
    return names_one_register ? one_register(letter, placeholder.back() - '0') : whole(letter);
  }

  std::string one_register(char letter, int index) {
    if (letter == 'd') return fmt::format("%{}", index);
    return input(constraint_of(type_of(letter)), operand_bits(form_, letters.find(letter), index));
  }

  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

 private:
  [[nodiscard]] const NumberType& type_of(char letter) const {
    return letter == 'd' ? form_.result : form_.operands.at(letters.find(letter));
  }

  // All its registers. Matrix instructions want braces even round one.
  std::string whole(char letter) {
    const NumberType& type = type_of(letter);
    if (type.is_predicate()) return fmt::format("is_{}", letter);
    const auto names = for_each_register(type, [&](int index) { return one_register(letter, index); });
    const bool is_vector = names.size() > 1 || form_.is_product() || form_.operation().ends_with("matrix");
    return is_vector ? "{" + join(names, ", ") + "}" : names.front();
  }

  std::string input(char constraint, const std::string& expression) {
    const std::string text = fmt::format("\"{}\"({})", constraint, expression);
    const auto place = std::ranges::find(inputs_, text) - inputs_.begin();
    if (place == std::ssize(inputs_)) inputs_.push_back(text);
    return fmt::format("%{}", form_.result.registers() + place);
  }

  const Form& form_;
  std::vector<std::string> inputs_;
};

// For a line that has no code of its own: "$name $d, $a, $b;".
std::string usual_ptx(const Form& form) {
  std::string code = "$name $d";
  for (const char letter : letters.substr(0, form.operands.size())) code += fmt::format(", ${}", letter);
  return code + ";";
}

// An asm statement cannot pass predicates, so they come and go as integers.
std::string ptx_text(const Form& form, AsmOperands& operands) {
  std::string text;
  for (std::size_t which = 0; which < form.operands.size(); ++which) {
    if (!form.operands[which].is_predicate()) continue;
    text += fmt::format(".reg .pred is_{0}; setp.ne.s32 is_{0}, {1}, 0; ", letters.at(which),
                        operands.one_register(letters.at(which), 0));
  }
  std::string rest = form.code.empty() ? usual_ptx(form) : form.code;
  if (form.result.is_predicate())
    rest = fmt::format(".reg .pred is_d; {} mov.b32 %0, 0; @is_d mov.b32 %0, 1;", rest);
  static const std::regex placeholder(R"(\$([rl]<[^>]*>|\w+))");
  for (std::smatch match; std::regex_search(rest, match, placeholder); rest = match.suffix()) {
    text += match.prefix().str() + operands.replacement(match[1]);
  }
  return text + rest;
}

std::string ptx_code(const Form& form) {
  const NumberType& type = form.result;
  const bool starts_as_third_operand = form.code.find("$dc") != std::string::npos;
  const bool makes_address_from_b = form.code.find("(b)") != std::string::npos;
  std::string text;
  if (makes_address_from_b) text += statement("const uint b = " + operand_bits(form, 1, 0));
  const auto results = for_each_register(type, [](int index) { return fmt::format("out{}", index); });
  std::vector<std::string> outputs;
  for (int index = 0; index < type.registers(); ++index) {
    const std::string start = starts_as_third_operand ? " = " + operand_bits(form, 2, index) : "";
    const char access = starts_as_third_operand ? '+' : '=';
    text += statement(fmt::format("{} {}{}", register_type(type), results[index], start));
    outputs.push_back(fmt::format("\"{}{}\"({})", access, constraint_of(type), results[index]));
  }
  AsmOperands operands(form);
  const std::string ptx = ptx_text(form, operands);
  text += statement(fmt::format(R"(asm volatile({}"{{ {} }}" : {} : {} : "memory"))",
                                form.needs.last_sm > 0 ? "HIDDEN " : "", trim(ptx), join(outputs, ", "),
                                join(operands.inputs(), ", ")));
  return text + result_words(type, results);
}

}  // namespace

std::string form_code(const Form& form) {
  if (form.is_builtin()) return builtin_code(form);
  const bool is_ptx = form.code.empty() || form.code.find('$') != std::string::npos;
  if (is_ptx) return ptx_code(form);
  return form.is_product() ? builtin_code(form) : expression_code(form);
}

}  // namespace gpuvet::search
