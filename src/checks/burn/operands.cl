// Stores a burn's operands, and verifies its results. It follows pattern.cl, tally.cl and entries.cl.

// A work-item makes one word. An operand is stored term by term, which the BLAS need not pack, or for matrix
// units `tiled` as blas/tiles.cl says.
__kernel void burn_fill(__global uint* words, const uint row_words, const uint tiled, const uint format,
                        const uint element_bytes, const Operand operand, RECEIPT) {
  const uint index = get_global_id(0);
  const uint rows = (uint)get_global_size(0) / row_words;
  const uint element_words = max(element_bytes / 4, 1u);
  uint row = index / element_words % rows;
  uint word = index / (element_words * rows) * element_words + index % element_words;
  if (tiled) {
    row = index / (128 * row_words) * 128 + index / 32 % 128;
    word = index % (128 * row_words) / 4096 * 32 + (index % 32 ^ row % 8 * 4);
  }
  uint packed = 0;
  for (uint byte = 0; byte < 4; byte += element_bytes) {
    const Entry entry = entry_at(operand, row, (4 * word + byte) / element_bytes);
    packed |= (uint)(bits_in(format, entry.parts.x, entry.exponent) >> 4 * word % element_bytes * 8)
              << 8 * byte;
  }
  words[index] = packed;
  SIGN_RECEIPT();
}

// A work-item takes one row of a result. It leaves the two halves of the row's digest, and the number of its
// elements that no correct product could have: beyond the limit, or for exact inputs not whole.
__kernel void burn_digest(const __global uint* result, const uint columns, const uint format,
                          const uint exact, const int limit_exponent, const uint weight_key, RECEIPT) {
  const uint row = get_global_id(0);
  ulong digest = 0;
  uint unfit = 0;
  for (uint column = 0; column < columns; ++column) {
    const uint index = row * columns + column;
    long whole = as_int(result[index]);
    if (format == format_fp64) {
#ifdef cl_khr_fp64
      const double value = ((const __global double*)result)[index];
      const bool small = fabs(value) < as_double((long)(1023 + limit_exponent) << 52);
      whole = small && exact ? (long)value : 0;
      unfit += !small || (exact && (double)whole != value);
#endif
    } else if (format != format_int32 && format != format_int8) {
      const float value = as_float(result[index]);
      const bool small = fabs(value) < as_float((127 + limit_exponent) << 23);
      whole = small && exact ? (int)value : 0;
      // By its bits, since a device may take a subnormal for zero.
      unfit += !small || (exact && (as_uint((float)(int)whole) ^ result[index]) << 1 != 0);
    }
    digest += (ulong)whole * checksum_weight(weight_key, column);
  }
  RECEIPT_WORDS[3 * row] = digest;
  RECEIPT_WORDS[3 * row + 1] = format == format_int32 ? 0 : digest >> 32;
  RECEIPT_WORDS[3 * row + 2] = unfit;
  SIGN_RECEIPT();
}

// A work-item gives the words of one element of a Crossing, as numbers.hpp has it.
__kernel void burn_crossing(const __global uint* result, const uint rows, const uint columns,
                            const uint element_words, const uint key, RECEIPT) {
  const uint index = get_global_id(0);
  const uint element = index % rows * columns + (index * (key >> 16 | 1) + key) % columns;
  for (uint word = 0; word < element_words; ++word)
    RECEIPT_WORDS[index * element_words + word] = result[element * element_words + word];
  SIGN_RECEIPT();
}

// Holds a result against the reference, bit for bit, and leaves poison in its place.
__kernel void burn_compare(__global uint4* results, const ulong first_vector, const __global uint4* reference,
                           const uint poison, RECEIPT) {
  __local uint group[RECORD_LENGTH];
  Tally tally;
  start_tally(&tally, group);
  __global uint4* result = results + first_vector;
  const uint4 at = (4 * (uint)get_group_id(0) + LANES) * (uint)get_local_size(0) + (uint)get_local_id(0);
  const Quad actual = {result[at.x], result[at.y], result[at.z], result[at.w]};
  const Quad expected = {reference[at.x], reference[at.y], reference[at.z], reference[at.w]};
  compare(&tally, group, at, actual, expected);
  result[at.x] = result[at.y] = result[at.z] = result[at.w] = (uint4)(poison);
  finish_tally(&tally, group, RECEIPT_WORDS);
  SIGN_RECEIPT();
}
