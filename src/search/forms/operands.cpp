#include "search/forms/operands.hpp"

#include <algorithm>
#include <future>

#include "base/seed.hpp"

namespace gpuvet::search {
namespace {

using Triple = std::array<std::uint64_t, 3>;

// Random bits alone make most sums trivial and many products overflow, so entries take turns in these modes.
enum class Mode { random, like_sizes, moderate, cancelling, subnormal, special, ties };

// In runs, so that a warp's lanes mostly take the same path through a division.
Mode mode_of(std::size_t entry) {
  using enum Mode;
  constexpr std::array modes{random,   like_sizes, moderate, cancelling, random,   subnormal,
                             moderate, ties,       random,   like_sizes, moderate, cancelling,
                             random,   subnormal,  special,  like_sizes};
  return modes.at(entry / 16 % modes.size());
}

// A number below `limit`, from 16 random bits, without a division.
int scaled(std::uint64_t random, int limit) { return static_cast<int>((random & 0xffff) * limit >> 16); }

// Builds the numbers of a real type from their fields.
struct Fields {
  NumberType type;
  int bias = type.bias();
  int shift = type.exponent_shift();
  int top = (1 << type.exponent_bits) - 1;

  [[nodiscard]] int exponent(std::uint64_t number) const { return static_cast<int>(number >> shift) & top; }
  // Keeps it finite.
  [[nodiscard]] std::uint64_t with_exponent(std::uint64_t number, int field) const {
    return (number & (type.sign_bit() | low_bits(shift))) |
           static_cast<std::uint64_t>(std::clamp(field, 0, top - 1)) << shift;
  }
  // Zeros, the ends of the subnormals and the normals, a half, one, infinities, and NaNs of both kinds.
  [[nodiscard]] std::uint64_t special(std::uint64_t random) const {
    const std::array exponents{0, 0, 1, bias - 1, bias, top - 1, top, top};
    const std::array<std::uint64_t, 4> mantissas{0, 0, 1, low_bits(shift)};
    return (random & type.sign_bit()) | static_cast<std::uint64_t>(exponents.at(random % 8)) << shift |
           mantissas.at(random / 8 % 4);
  }
};

// `bits` are random numbers of the type, and `dice` are 64 more random bits.
Triple real_entry(const Fields& fields, Mode mode, Triple bits, std::uint64_t dice) {
  auto& [a, b, c] = bits;
  const int bias = fields.bias;
  const auto spread = [&](int die, int reach) { return scaled(dice >> (16 * die), 2 * reach + 1) - reach; };
  switch (mode) {
    case Mode::random:
      break;
    case Mode::like_sizes:  // at any exponent: either a and b, or their product and c
      if (dice >> 63 != 0) {
        b = fields.with_exponent(b, fields.exponent(a) + spread(0, 4));
      } else {
        a = fields.with_exponent(a, (fields.exponent(c) + bias) / 2 + spread(0, 4));
        b = fields.with_exponent(b, (fields.exponent(c) + bias) / 2 + spread(1, 4));
      }
      break;
    case Mode::moderate: {  // where conversions to integers and narrow types, and the functions, are not
                            // trivial
      const int reach = std::min(dice >> 63 != 0 ? 8 : 66, bias);
      for (int row = 0; row < 3; ++row)
        bits.at(row) = fields.with_exponent(bits.at(row), bias + spread(row, reach));
      break;
    }
    case Mode::cancelling: {  // b is near a or -a; or b is near 1, and c is near a or -a
      const std::uint64_t loose = low_bits(scaled(dice, fields.shift)) | fields.type.sign_bit();
      c = a ^ (c & loose);
      b = dice >> 63 != 0 ? a ^ (b & loose) : fields.with_exponent(b & loose, bias);
      break;
    }
    case Mode::subnormal:  // a is subnormal or near it; b is too, or moderate, or huge
      a = fields.with_exponent(a & ~(low_bits(fields.shift) ^ low_bits(fields.shift - scaled(dice >> 16, 4))),
                               spread(0, 2));
      b = fields.with_exponent(b, std::array{0, 0, bias, fields.top}.at(dice >> 62) + spread(1, 3));
      c = fields.with_exponent(c, spread(2, 2));
      break;
    case Mode::special:
      for (int row = 0; row < 3; ++row) {
        if ((dice >> (2 * row)) % 4 != 0) bits.at(row) = fields.special(bits.at(row));
      }
      break;
    case Mode::ties:  // short mantissas, whose results are exact or halfway between two numbers
      for (int row = 0; row < 3; ++row) {
        const int zeros = scaled(dice >> (8 * row + 24), fields.shift);
        bits.at(row) = fields.with_exponent((bits.at(row) & ~low_bits(zeros)) | 1ULL << zeros,
                                            bias + spread(row, std::min(12, bias)));
      }
  }
  return bits;
}

Triple integer_entry(const NumberType& type, Mode mode, Triple bits, std::uint64_t dice) {
  const std::uint64_t all = low_bits(type.bits);
  auto& [a, b, c] = bits;
  const auto short_of = [&](std::uint64_t number, int die) {
    const std::uint64_t size = number & low_bits(1 + scaled(dice >> (16 * die), type.bits));
    return (number & type.sign_bit()) != 0 ? ~size & all : size;
  };
  if (mode == Mode::moderate || mode == Mode::subnormal) {
    bits = {mode == Mode::moderate ? a : short_of(a, 0), short_of(b, 1), short_of(c, 2)};
  } else if (mode == Mode::cancelling) {  // long carries, and close comparisons
    b = (dice >> 63 != 0 ? a : ~a & all) ^ (b & low_bits(scaled(dice, type.bits)));
  } else if (mode == Mode::special) {  // a power of two, its neighbours, and their complements
    for (std::uint64_t& number : bits) {
      number = (((1ULL << number % type.bits) + number / 64 % 3 - 1) ^ (0 - number / 256 % 2)) & all;
    }
  }
  if (b == 0 || (a == type.sign_bit() && b == all)) b = 1;
  return bits;
}

// What a stretch of a product's table keeps of random bits, and what it sets.
struct Masks {
  Triple kept{};
  Triple set{};
};

// A sum has many terms, so a whole stretch of entries shares its mode and its range of exponents.
Masks product_masks(const TableKind& kind, std::size_t stretch, std::uint64_t dice) {
  enum { short_numbers, like_sizes, random, only_addend, tiny };
  constexpr std::array modes{short_numbers, like_sizes, random, like_sizes,
                             only_addend,   like_sizes, tiny,   like_sizes};
  const auto mode = modes.at(stretch % modes.size());
  Masks masks;
  int product_exponent = 0;
  for (std::size_t row = 0; row < 3; ++row) {
    const Fields fields{kind.rows.at(row)};
    int exponent = row < 2 ? scaled(dice >> (16 * row), fields.top - 3) : product_exponent + fields.bias + 4;
    if (mode == tiny && row != 1) exponent = 0;
    if (mode == tiny && row == 1) exponent = fields.bias - 4;
    product_exponent += exponent - fields.bias;
    std::uint64_t kept = fields.type.sign_bit() | low_bits(fields.shift + 2);
    std::uint64_t set = fields.with_exponent(0, std::min(exponent, fields.top - 4)) & ~kept;
    if (mode == short_numbers) {  // from 0.5 to 1.5, in sums that are exact
      kept = fields.type.sign_bit() | 3ULL << (fields.shift - 1);
      set = fields.with_exponent(0, fields.bias - 1);
    } else if (mode == random || (mode == only_addend && row == 2)) {
      kept = low_bits(fields.type.bits);
      set = 0;
    } else if (mode == only_addend && row == 0) {
      kept = fields.type.sign_bit();
      set = 0;
    }
    for (int place = 0; place < kind.entry_bits(); place += fields.type.bits) {
      masks.kept.at(row) |= kept << place;
      masks.set.at(row) |= set << place;
    }
  }
  return masks;
}

// Each number of a packed entry is drawn by itself.
Triple general_entry(const Fields& fields, int entry_bits, Mode mode, const Triple& random, Rng& rng) {
  if (mode == Mode::random && fields.type.is_real()) return random;
  Triple entry{};
  for (int place = 0; place < entry_bits; place += fields.type.bits) {
    Triple bits = random;
    for (std::uint64_t& number : bits) number = number >> place & low_bits(fields.type.bits);
    bits = fields.type.is_real() ? real_entry(fields, mode, bits, rng.next())
                                 : integer_entry(fields.type, mode, bits, rng.next());
    for (std::size_t row = 0; row < 3; ++row) entry[row] |= bits[row] << place;
  }
  return entry;
}

// Fills these entries.
void draw_part(OperandTable& table, std::size_t first, std::size_t end, std::uint64_t seed) {
  constexpr std::size_t stretch_entries = 128;
  const TableKind& kind = table.kind;
  const std::size_t words = kind.entry_bits() / 32;
  const Fields fields = kind.rows[0].is_real() ? Fields{kind.rows[0]} : Fields{kind.rows[0], 0, 0, 0};
  Rng rng(derive_seed(seed, first));
  Masks masks;
  for (std::size_t entry = first; entry < end; ++entry) {
    Triple bits{rng.next(), rng.next(), 0};
    bits[2] = words == 2 ? rng.next() : bits[0] >> 32;
    if (kind.for_products) {
      if (entry % stretch_entries == 0) masks = product_masks(kind, entry / stretch_entries, rng.next());
      for (std::size_t row = 0; row < 3; ++row) bits[row] = (bits[row] & masks.kept[row]) | masks.set[row];
    } else {
      // Counting, with an odd stride, gives a 16-bit operand every one of its values.
      if (fields.type.bits == 16 && mode_of(entry) == Mode::random) {
        bits[0] = (bits[0] & ~0xffffULL) | ((seed + entry / 64 * 16 + entry % 16) * 0x9e37 & 0xffff);
      }
      bits = general_entry(fields, kind.entry_bits(), mode_of(entry), bits, rng);
    }
    for (std::size_t row = 0; row < 3; ++row) {
      table.rows[row][entry * words] = static_cast<std::uint32_t>(bits[row]);
      if (words == 2) table.rows[row][entry * 2 + 1] = static_cast<std::uint32_t>(bits[row] >> 32);
    }
  }
}

}  // namespace

TableKind TableKind::of(const Form& form) {
  const NumberType first = form.operands.front().single();
  if (form.is_product() && first.is_real()) {
    return {{first, form.operands.at(1).single(), form.operands.at(2).single()}, true};
  }
  if (first.is_real() && first.bits >= 16) return {{first, first, first}};
  const bool wide =
      std::ranges::any_of(form.operands, [](const NumberType& type) { return type.bits == 64; });
  const NumberType whole{.bits = wide ? 64 : 32};
  return {{whole, whole, whole}};
}

OperandTable OperandTable::draw(const TableKind& kind, std::size_t entries, std::uint64_t seed) {
  constexpr std::size_t part_entries = 1 << 16;  // for one thread, since the device waits for the first table
  OperandTable table{kind};
  for (std::vector<std::uint32_t>& row : table.rows) row.resize(entries * kind.entry_bits() / 32);
  std::vector<std::future<void>> parts;
  for (std::size_t first = 0; first < entries; first += part_entries) {
    parts.push_back(std::async(std::launch::async, draw_part, std::ref(table), first,
                               std::min(entries, first + part_entries), seed));
  }
  for (std::future<void>& part : parts) part.get();
  return table;
}

std::uint64_t OperandTable::at(std::size_t row, std::size_t entry) const {
  const std::vector<std::uint32_t>& words = rows.at(row);
  return kind.entry_bits() == 32 ? words.at(entry)
                                 : words.at(2 * entry) | std::uint64_t{words.at(2 * entry + 1)} << 32;
}

std::uint64_t OperandTable::number(std::size_t row, std::size_t entry, const NumberType& type,
                                   int index) const {
  const int place = index * type.bits;
  return at(row, entry + place / kind.entry_bits()) >> place % kind.entry_bits() & low_bits(type.bits);
}

}  // namespace gpuvet::search
