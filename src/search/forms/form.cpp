#include "search/forms/form.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

#include "base/text.hpp"
#include "search/forms/builtin_matrix.txt.hpp"
#include "search/forms/builtins.txt.hpp"
#include "search/forms/matrix.txt.hpp"
#include "search/forms/parts.txt.hpp"
#include "search/forms/portable.txt.hpp"
#include "search/forms/ptx.txt.hpp"

namespace gpuvet::search {
namespace {

Bound parse_bound(const std::string& text) {
  Bound bound;
  for (const std::string& term : split(text, ',')) {
    if (term == "agree") {
      bound.unknown = true;
    } else if (term.ends_with("ulp")) {
      bound.ulps = std::stoi(term);
    } else if (term.starts_with("rel-")) {
      bound.relative = std::ldexp(Real{1}, -std::stoi(term.substr(4)));
    } else if (term.starts_with("abs-")) {
      bound.absolute = std::ldexp(Real{1}, -std::stoi(term.substr(4)));
    } else if (term.starts_with("sum-")) {
      bound.sum_bits = std::stoi(term.substr(4));
    } else if (term == "moderate") {
      bound.for_moderate_operands = true;
    } else if (term != "exact") {
      throw std::invalid_argument("there is no bound called " + term);
    }
  }
  return bound;
}

void add_requirement(Requirements& needs, const std::string& term) {
  static const std::map<std::string_view, std::uint32_t> blocks{
      {"xmx8", 8}, {"xmx16", 16}, {"warp", 32}, {"group", 64}, {"4warps", 128}};
  if (blocks.contains(term)) needs.block = blocks.at(term);
  if (term == "cluster") {
    needs.cluster = true;
  } else if (term == "unproven") {
    needs.is_unproven = true;
  } else if (term.ends_with("columns")) {
    needs.tensor_columns = std::stoul(term);
  } else if (term.ends_with("regs")) {
    needs.registers = std::stoul(term);
  } else if (term == "constants" || term == "textures") {
    needs.input = term == "constants" ? Input::constants : Input::textures;
  } else if (term.starts_with("cl_")) {
    needs.extensions.push_back(term);
  } else if (term.starts_with("sm_")) {
    needs.sm = std::stoul(term.substr(3));
    if (term.ends_with('a')) needs.last_sm = std::stoul(term.substr(term.find_last_of("_-") + 1));
  } else {
    for (const std::string& name : split(term, '|')) {
      const std::optional<InstructionSet> set = from_name<InstructionSet>(name);
      if (!set && !blocks.contains(name)) throw std::invalid_argument("there is no need called " + name);
      if (set) needs.instruction_sets.push_back(*set);
    }
  }
}

Dialect dialect_of(std::string_view first_word) {
  if (first_word == "cl") return Dialect::portable;
  if (first_word == "amd") return Dialect::amd;
  return first_word == "intel" ? Dialect::intel : Dialect::ptx;
}

Forms pointers_to(const std::vector<Form>& catalogue) {
  return transformed(catalogue, [](const Form& form) { return &form; });
}

// The lines that a name with braces stands for.
void add_choices(std::vector<std::string>& lines, const std::string& line) {
  const std::size_t open = line.find('{');
  if (open >= line.find(' ')) return lines.push_back(line);
  const std::size_t close = line.find('}', open);
  if (close == std::string::npos) throw std::invalid_argument(line + ": a brace is not closed");
  for (const std::string& choice : split(line.substr(open + 1, close - open - 1), ','))
    add_choices(lines, line.substr(0, open) + choice + line.substr(close + 1));
}

// `loop` is the words of "for <t>/<cost> in u32/1 u64/8".
void add_loop(std::vector<std::string>& lines, const std::vector<std::string>& loop,
              std::span<const std::string> body) {
  const std::vector<std::string> variables = split(loop.at(1), '/');
  for (const std::string& set : std::span(loop).subspan(3)) {
    const std::vector<std::string> values = split(set, '/');
    for (std::string line : body) {
      for (std::size_t index = 0; index < variables.size(); ++index) {
        for (std::size_t at = 0; (at = line.find(variables[index], at)) != std::string::npos;)
          line.replace(at, variables[index].size(), values.at(index));
      }
      add_choices(lines, std::string(trim(line)));
    }
  }
}

// With loops and braces written out.
std::vector<std::string> lines_of(std::string_view text) {
  const std::vector<std::string> written = split(text, '\n');
  std::vector<std::string> lines;
  for (auto line = written.begin(); line != written.end();) {
    const std::string& first = *line++;
    if (first.starts_with("for ")) {
      const auto end =
          std::find_if(line, written.end(), [](const auto& one) { return !one.starts_with(' '); });
      add_loop(lines, split(first, ' '), {line, end});
      line = end;
    } else if (!first.empty() && !first.starts_with('#')) {
      add_choices(lines, first);
    }
  }
  return lines;
}

Form parse_form(const std::string& line, const std::map<std::string, std::string>& snippets) {
  std::istringstream columns(line);
  Form form;
  std::string result;
  std::string operands;
  std::string needs;
  std::string bound;
  if (!(columns >> form.name >> result >> operands >> needs >> form.cost >> bound)) {
    throw std::invalid_argument("a column is missing");
  }
  std::getline(columns >> std::ws, form.code);
  if (form.code.starts_with('@')) form.code = snippets.at(form.code);
  form.result = NumberType::parse(result);
  form.operands = transformed(split(operands, ','), NumberType::parse);
  for (const std::string& term : split(needs, ',')) {
    if (term != "-") add_requirement(form.needs, term);
  }
  form.bound = parse_bound(bound);
  form.words = split(form.name, '.');
  form.dialect = dialect_of(form.words.front());
  if (form.dialect != Dialect::ptx) form.words.erase(form.words.begin());
  return form;
}

}  // namespace

bool Form::has(std::string_view word) const { return contains(words, word); }

std::vector<Form> parse_forms(std::string_view text) {
  std::vector<Form> forms;
  std::map<std::string, std::string> snippets;
  std::string part;
  for (const std::string& line : lines_of(text)) {
    if (line.starts_with("part ")) {
      part = line.substr(line.find(' ') + 1);
      continue;
    }
    if (line.starts_with('@')) {
      const std::size_t space = line.find(' ');
      snippets[line.substr(0, space)] += line.substr(space);
      continue;
    }
    try {
      forms.push_back(parse_form(line, snippets));
      forms.back().line = forms.size();
      forms.back().part = part;
    } catch (const std::logic_error& error) {
      throw std::invalid_argument(fmt::format("{}: {}", line, error.what()));
    }
  }
  return forms;
}

Forms general_forms() {
  static const std::vector<Form> forms =
      parse_forms(fmt::format("{}{}{}", embedded::ptx_txt, embedded::builtins_txt, embedded::portable_txt));
  return pointers_to(forms);
}

Forms matrix_forms() {
  static const std::vector<Form> forms =
      parse_forms(fmt::format("{}{}", embedded::matrix_txt, embedded::builtin_matrix_txt));
  return pointers_to(forms);
}

Forms part_forms() {
  static const std::vector<Form> forms = [] {
    std::vector<Form> parsed = parse_forms(embedded::parts_txt);
    for (Form& form : parsed) form.is_of_parts = true;
    return parsed;
  }();
  return pointers_to(forms);
}

Forms all_forms() {
  Forms forms = general_forms();
  std::ranges::copy(matrix_forms(), std::back_inserter(forms));
  std::ranges::copy(part_forms(), std::back_inserter(forms));
  return forms;
}

}  // namespace gpuvet::search
