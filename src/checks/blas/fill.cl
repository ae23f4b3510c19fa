// Writes the operands that operand.hpp describes. The host defines POISON, INVERSE_BLOCK and ROUNDS.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { dense, triangle, solvable, dominant };
enum { as_floats, as_doubles, as_integers };

uint mix_bits(uint value) {
  value = (value ^ (value >> 16)) * 0x7feb352dU;
  value = (value ^ (value >> 15)) * 0x846ca68bU;
  return value ^ (value >> 16);
}

uint word_of(uint key, uint index) { return mix_bits(key + index * 0x9e3779b9U); }

long part_of(uint key, uint index, int bits, uint full) {
  const uint low = word_of(key, index);
  const long high = bits > 31 ? word_of(key, index + 1) : 0;
  const long top = 1L << bits;
  const long magnitude = ((high << 31 | low >> 1) & (top - 1)) + (full ? top : 1);
  return low & 1 ? -magnitude : magnitude;
}

// Times i^turns.
long2 turned(long2 entry, uint turns) {
  if (turns & 1) entry = (long2)(-entry.y, entry.x);
  return turns & 2 ? -entry : entry;
}

long2 made_solvable(long2 entry, uint row, uint column, uint2 seed, uint parts, uint unit) {
  const uint turn_mask = parts == 2 ? 3 : 2;
  if (row / INVERSE_BLOCK == column / INVERSE_BLOCK) {
    entry = turned((long2)(row == column ? 1 : 2, 0), mix_bits(seed.y + column) & turn_mask);
  }
  if (unit) return turned(entry, 4 - (mix_bits(seed.y + row) & turn_mask));
  const uint row_key = mix_bits(seed.x + row);
  return turned(entry * (1L << (row_key >> 2) % 3), row_key & 2);
}

// The conversion and the product are both exact.
void store_part(__global uint* words, long index, uint encoding, long whole, int exponent) {
  if (encoding == as_integers) words[index] = (uint)whole;
  if (encoding == as_floats) words[index] = as_uint((float)(int)whole * as_float((127 + exponent) << 23));
#ifdef cl_khr_fp64
  if (encoding == as_doubles) {
    ((__global double*)words)[index] = (double)whole * as_double((long)(1023 + exponent) << 52);
  }
#endif
}

ulong item_of(ulong first, uint round) {
  return first + ((ulong)get_group_id(0) * ROUNDS + round) * get_local_size(0) + get_local_id(0);
}

// Items count the elements in the order in which they are stored: `length` to a line, which runs down a
// column or along a row.
__kernel void fill_operand(const ulong first, const ulong end, __global uint* words, const long offset,
                           const long row_step, const long column_step, const uint length, const uint down,
                           const uint conjugate, const uint encoding, const uint parts, const uint2 seed,
                           const uint form, const uint unit, const uint full, const int bits,
                           const int damping, RECEIPT) {
  for (uint round = 0; round < ROUNDS && item_of(first, round) < end; ++round) {
    const ulong item = item_of(first, round);
    const uint line = (uint)(item / length);
    const uint along = (uint)item - line * length;
    const uint row = down ? along : line;
    const uint column = down ? line : along;
    if (form != dense && column + unit > row) continue;

    const uint key = mix_bits(seed.x + row) ^ mix_bits(seed.y + column);
    long2 entry = (long2)(part_of(key, 0, bits, full), parts == 2 ? part_of(key, 2, bits, full) : 0);
    int exponent = 0;
    if (form == solvable) {
      entry = made_solvable(entry, row, column, seed, parts, unit);
    } else if (form == dominant) {
      exponent = -bits - (row == column ? 0 : damping);
    } else if (full) {
      exponent = -bits - (int)(word_of(key, 4) % 4);
    }
    const long index = (offset + row * row_step + column * column_step) * parts;
    store_part(words, index, encoding, entry.x, exponent);
    if (parts == 2) store_part(words, index + 1, encoding, conjugate ? -entry.y : entry.y, exponent);
  }
  SIGN_RECEIPT();
}

__kernel void fill_poison(const ulong first, const ulong end, __global uint* words, RECEIPT) {
  for (uint round = 0; round < ROUNDS && item_of(first, round) < end; ++round) {
    words[item_of(first, round)] = POISON;
  }
  SIGN_RECEIPT();
}

// Reads the device's clock between other launches. Not every driver times a marker.
__kernel void stamp(RECEIPT) { SIGN_RECEIPT(); }
