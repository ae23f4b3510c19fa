// Makes a burn's operands, and judges its results. numbers.cpp is the twin. It follows pattern.cl and tally.cl.

#define FORMAT_FP32 0
#define FORMAT_FP64 1
#define FORMAT_INT32 2
#define FORMAT_BF16 3
#define FORMAT_FP16 4
#define FORMAT_TF32 5
#define FORMAT_INT8 6

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

INLINE uint stir(uint value) {
  value = (value ^ (value >> 16)) * 0x7feb352du;
  value = (value ^ (value >> 15)) * 0x846ca68bu;
  return value ^ (value >> 16);
}

INLINE uint draw(uint key, uint index) { return stir(key + index * 0x9e3779b9u); }

// A number's bits in its format.
INLINE ulong encoded(uint drawn, uint format, uint exact, uint bits) {
  if (format == FORMAT_INT32 || format == FORMAT_INT8) return drawn >> (32 - bits);
  const int signed_part = as_int(drawn) >> (32 - (exact ? bits : 1));
  const int whole = signed_part + (signed_part >= 0);
  const ulong fraction = ((ulong)(drawn >> 2) << 32 | stir(drawn + 1)) >> (62 - bits);
#ifdef cl_khr_fp64
  if (format == FORMAT_FP64) {
    return exact ? as_ulong((double)whole) : (ulong)drawn << 63 | (ulong)(1022 + (drawn >> 1 & 1)) << 52 | fraction;
  }
#endif
  const uint single = exact ? as_uint((float)whole) : drawn << 31 | (126 + (drawn >> 1 & 1)) << 23 | (uint)fraction << (23 - bits);
  if (format == FORMAT_BF16) return single >> 16;
  // Every number is normal in fp16 too, so only the exponent's bias differs.
  if (format == FORMAT_FP16) return (single >> 16 & 0x8000) | (((single & 0x7fffffff) >> 13) - (112 << 10));
  return single;
}

// A work-item makes one word. An operand is stored row by row, or for matrix units `tiled`: in blocks of 128 rows by
// 128 bytes, a block for each slab of a row's terms, with the 16-byte pieces of row r exchanged by r mod 8.
__kernel void burn_fill(__global uint* operand, const uint row_words, const uint tiled, const uint format,
                        const uint exact, const uint bits, const uint key, RECEIPT) {
  const uint index = get_global_id(0);
  uint row = index / row_words;
  uint word = index % row_words;
  if (tiled) {
    row = index / (128 * row_words) * 128 + index / 32 % 128;
    word = index % (128 * row_words) / 4096 * 32 + (index % 32 ^ row % 8 * 4);
  }
  const uint row_key = draw(key, row);
  if (format == FORMAT_FP64) {
    operand[index] = encoded(draw(row_key, word / 2), format, exact, bits) >> word % 2 * 32;
  } else {
    const uint count = format == FORMAT_INT8 ? 4 : format == FORMAT_BF16 || format == FORMAT_FP16 ? 2 : 1;
    uint packed = 0;
    for (uint part = 0; part < count; ++part) {
      packed |= (uint)encoded(draw(row_key, word * count + part), format, exact, bits) << 32 / count * part;
    }
    operand[index] = packed;
  }
  SIGN_RECEIPT();
}

// A work-item takes one row of a result. It leaves the two halves of the row's digest, and the number of its elements
// that no correct product could have: not finite, or for exact inputs not whole.
__kernel void burn_digest(const __global uint* result, const uint columns, const uint format, const uint exact,
                          const uint weight_key, RECEIPT) {
  const uint row = get_global_id(0);
  ulong digest = 0;
  uint unfit = 0;
  for (uint column = 0; column < columns; ++column) {
    const uint index = row * columns + column;
    long whole = as_int(result[index]);
    if (format == FORMAT_FP64) {
#ifdef cl_khr_fp64
      const double value = ((const __global double*)result)[index];
      const bool small = fabs(value) < 0x1p60;
      whole = small ? (long)value : 0;
      unfit += !small || (exact && (double)whole != value);
#endif
    } else if (format != FORMAT_INT32 && format != FORMAT_INT8) {
      const float value = as_float(result[index]);
      const bool small = fabs(value) < 0x1p30f;
      whole = small ? (int)value : 0;
      // By its bits, since a device may take a subnormal for zero.
      unfit += !small || (exact && (as_uint((float)(int)whole) ^ result[index]) << 1 != 0);
    }
    digest += (ulong)whole * (draw(weight_key, column) | 1);
  }
  RECEIPT_WORDS[3 * row] = digest;
  RECEIPT_WORDS[3 * row + 1] = format == FORMAT_INT32 ? 0 : digest >> 32;
  RECEIPT_WORDS[3 * row + 2] = unfit;
  SIGN_RECEIPT();
}

// Holds a result against the proved one, bit for bit, and leaves poison in its place.
__kernel void burn_compare(__global uint4* results, const ulong first_vector, const __global uint4* proved,
                           const uint poison, RECEIPT) {
  __local uint group[RECORD_LENGTH];
  Tally tally;
  start_tally(&tally, group);
  __global uint4* result = results + first_vector;
  const uint4 at = (4 * (uint)get_group_id(0) + LANES) * (uint)get_local_size(0) + (uint)get_local_id(0);
  const Quad actual = {result[at.x], result[at.y], result[at.z], result[at.w]};
  const Quad expected = {proved[at.x], proved[at.y], proved[at.z], proved[at.w]};
  compare(&tally, group, at, actual, expected);
  result[at.x] = result[at.y] = result[at.z] = result[at.w] = (uint4)(poison);
  finish_tally(&tally, group, RECEIPT_WORDS);
  SIGN_RECEIPT();
}
