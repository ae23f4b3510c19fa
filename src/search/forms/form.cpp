#include "search/forms/form.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

#include "base/text.hpp"
#include "search/forms/builtin_matrix.txt.hpp"
#include "search/forms/builtins.txt.hpp"
#include "search/forms/matrix.txt.hpp"
#include "search/forms/portable.txt.hpp"
#include "search/forms/ptx.txt.hpp"

namespace gpuvet::instructions {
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
    } else if (term != "exact") {
      throw std::invalid_argument("there is no bound called " + term);
    }
  }
  return bound;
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
  if (needs != "-") form.needs = split(needs, ',');
  form.bound = parse_bound(bound);
  form.words = split(form.name, '.');
  if (form.is_portable() || form.is_builtin()) form.words.erase(form.words.begin());
  return form;
}

}  // namespace

bool Form::has(std::string_view word) const { return std::ranges::find(words, word) != words.end(); }

bool Form::requires_that(std::string_view need) const {
  return std::ranges::find(needs, need) != needs.end();
}

std::uint32_t Form::block() const {
  if (requires_that("4warps")) return 128;
  if (requires_that("group")) return 64;
  if (requires_that("xmx8")) return 8;
  if (requires_that("xmx16")) return 16;
  return requires_that("warp") ? 32 : 1;
}

std::vector<Form> parse_forms(std::string_view text) {
  std::vector<Form> forms;
  std::map<std::string, std::string> snippets;
  for (const std::string& line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('@')) {
      const std::size_t space = line.find(' ');
      snippets[line.substr(0, space)] += line.substr(space);
      continue;
    }
    try {
      forms.push_back(parse_form(line, snippets));
      forms.back().line = forms.size();
    } catch (const std::logic_error& error) {
      throw std::invalid_argument(fmt::format("{}: {}", line, error.what()));
    }
  }
  return forms;
}

const std::vector<Form>& general_forms() {
  static const std::vector<Form> forms =
      parse_forms(fmt::format("{}{}{}", embedded::ptx_txt, embedded::builtins_txt, embedded::portable_txt));
  return forms;
}

const std::vector<Form>& matrix_forms() {
  static const std::vector<Form> forms =
      parse_forms(fmt::format("{}{}", embedded::matrix_txt, embedded::builtin_matrix_txt));
  return forms;
}

}  // namespace gpuvet::instructions
