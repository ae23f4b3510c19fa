#include "checks/blas/checksums.hpp"

#include <fmt/format.h>

namespace gpuvet::blas {
namespace {

// The terms of the dot products that are spent on naming wrong elements.
constexpr std::uint64_t locating_terms = 1 << 26;

// For each of `count` indices, its place among the chosen ones, if it has one.
std::vector<std::optional<std::size_t>> places_of(const std::vector<std::size_t>& chosen, std::size_t count) {
  std::vector<std::optional<std::size_t>> places(count);
  for (std::size_t place = 0; place < chosen.size(); ++place) places[chosen[place]] = place;
  return places;
}

// The rows or columns with a wrong sum, or with a part that is not an integer.
std::vector<std::size_t> suspect_lines(const ExactProduct& product, Reader reader, Type type, Axis axis,
                                       const Residues& expected) {
  const std::vector<std::uint64_t> factors = product.weights(axis);
  const std::size_t parts = parts_of(type);
  Residues sums(expected.size());
  std::vector<bool> spoilt(expected.size());
  while (const Line* line = reader.next()) {
    const bool crosses = line->down == (axis == Axis::rows);
    for (std::size_t along = 0; along < line->length; ++along) {
      const std::size_t index = crosses ? along : line->index;
      const std::uint64_t factor = factors[crosses ? line->index : along];
      for (std::size_t part = 0; part < parts; ++part) {
        const double value = value_of(type, line->parts[along * parts + part]);
        const std::int64_t whole = std::abs(value) < 0x1p62 ? static_cast<std::int64_t>(value) : 0;
        if (static_cast<double>(whole) != value) spoilt[index] = true;
        (part == 0 ? sums[index].real : sums[index].imaginary) += static_cast<std::uint64_t>(whole) * factor;
      }
    }
  }
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    if (spoilt[index] || sums[index] != expected[index]) found.push_back(index);
  }
  return found;
}

void locate_elements(CheckContext& context, const ExactProduct& product, const Stored& result,
                     std::vector<std::size_t> rows, Faults& faults) {
  Residues column_sums;
  context.on_host([&] { column_sums = product.sums(Axis::columns); });
  const std::vector<std::size_t> columns =
      suspect_lines(product, {context, result, nullptr}, result.type, Axis::columns, column_sums);
  if (columns.empty()) return;
  for (const std::size_t row : rows) faults.mark(result.address(row, columns.front()));
  for (const std::size_t column : columns) faults.mark(result.address(rows.front(), column));
  // A short dot product counts as a longer one, which bounds the memory too.
  const std::size_t most =
      divide_up(locating_terms, columns.size() * std::max<std::size_t>(product.depth(), 64));
  if (rows.size() > most) {
    context.note(fmt::format("Wrong words were counted in only {} of the {} wrong rows of one result.", most,
                             rows.size()));
    rows.resize(most);
  }
  std::vector<Scalar> expected;
  context.on_host([&] {
    for (const std::size_t row : rows) {
      for (const std::size_t column : columns) expected.push_back(product.element(row, column).value());
    }
  });
  const auto row_places = places_of(rows, result.rows);
  const auto column_places = places_of(columns, result.columns);
  compare_elements({context, result, nullptr}, result, faults,
                   [&](std::size_t row, std::size_t column) -> std::optional<Scalar> {
                     if (!row_places[row] || !column_places[column]) return std::nullopt;
                     return expected[*row_places[row] * columns.size() + *column_places[column]];
                   });
}

}  // namespace

bool Checksums::verify(BlasRunner& runner, const Stored& result, const std::string& remark) {
  CheckContext& context = runner.context();
  if (row_sums_.empty())
    context.on_host([&] { row_sums_ = product_.sums(Axis::rows, [&] { context.checkpoint(); }); });
  Faults faults(runner, result, remark);
  const std::vector<std::size_t> rows =
      suspect_lines(product_, {context, result, &faults}, result.type, Axis::rows, row_sums_);
  context.verified(result.size_bytes);
  if (!rows.empty()) {
    faults.add_wrong_rows(rows);
    locate_elements(context, product_, result, rows, faults);
  }
  return !faults.report();
}

}  // namespace gpuvet::blas
