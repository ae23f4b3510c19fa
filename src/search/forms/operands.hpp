// The operands that the search tries. The host draws them, so that no instruction under test has a part in
// it.
#pragma once

#include <array>

#include "search/forms/form.hpp"

namespace gpuvet::search {

// Forms of one kind read the same table.
struct TableKind {
  std::array<NumberType, 3> rows;  // the type of the numbers in each
  bool for_products = false;

  static TableKind of(const Form& form);
  [[nodiscard]] int entry_bits() const { return rows[0].bits == 64 ? 64 : 32; }
  auto operator<=>(const TableKind&) const = default;  // NOLINT(modernize-use-nullptr)
};

// A row for each of a form's operands. An operand of several registers takes them from the entries that
// follow.
struct OperandTable {
  static constexpr std::size_t most_registers = 8;

  TableKind kind;
  std::array<std::vector<std::uint32_t>, 3> rows;

  // A larger table of the same seed begins with the smaller one. In a table of integers no entry's second
  // operand is zero, and no quotient overflows.
  static OperandTable draw(const TableKind& kind, std::size_t entries, std::uint64_t seed);

  [[nodiscard]] std::uint64_t at(std::size_t row, std::size_t entry) const;
  // Number `index` of an operand of that type.
  [[nodiscard]] std::uint64_t number(std::size_t row, std::size_t entry, const NumberType& type,
                                     int index = 0) const;
};

// What a table follows from, so that it need not be kept.
struct TableDraw {
  TableKind kind;
  std::size_t entries = 0;
  std::uint64_t seed = 0;

  [[nodiscard]] OperandTable draw() const { return OperandTable::draw(kind, entries, seed); }
  [[nodiscard]] std::size_t row_words() const { return entries * kind.entry_bits() / 32; }
  bool operator==(const TableDraw&) const = default;
};

}  // namespace gpuvet::search
