// The entries of the operands that operand.hpp describes, and the weights of product.hpp's checksums.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { form_dense, form_triangle, form_solvable, form_dominant };
enum { values_integers, values_full, values_wrapping };
enum { format_fp32, format_fp64, format_int32, format_bf16, format_fp16, format_tf32, format_int8, format_fp8 };

typedef struct {
  uint row_seed, column_seed, is_complex, form, unit, values;
  int bits, exponent_bits, damping, scale;
} Operand;

// (parts.x + i parts.y) 2^exponent
typedef struct {
  long2 parts;
  int exponent;
} Entry;

INLINE uint hash(uint key, uint index) {
  uint value = key + index * 0x9e3779b9U;
  value = (value ^ (value >> 16)) * 0x7feb352dU;
  value = (value ^ (value >> 15)) * 0x846ca68bU;
  return value ^ (value >> 16);
}

INLINE ulong checksum_weight(uint key, uint index) { return upsample(hash(key, 2 * index + 1), hash(key, 2 * index)) | 1; }

INLINE long part_of(Operand operand, uint key, uint index) {
  const uint low = hash(key, index);
  if (operand.values == values_wrapping) return as_int(low) >> (31 - operand.bits);
  const long high = operand.bits > 31 ? hash(key, index + 1) : 0;
  const long top = 1L << operand.bits;
  const long magnitude = ((high << 31 | low >> 1) & (top - 1)) + (operand.values == values_full ? top : 1);
  return low & 1 ? -magnitude : magnitude;
}

// Times i^turns.
INLINE long2 turned(long2 parts, uint turns) {
  if (turns & 1) parts = (long2)(-parts.y, parts.x);
  return turns & 2 ? -parts : parts;
}

INLINE Entry entry_at(Operand operand, uint row, uint column) {
  const uint row_key = hash(operand.row_seed + row, 0);
  const uint column_key = hash(operand.column_seed + column, 0);
  const uint key = row_key ^ column_key;
  Entry entry = {(long2)(part_of(operand, key, 0), operand.is_complex ? part_of(operand, key, 2) : 0), 0};
  if (operand.form == form_solvable) {
    const uint turn_mask = operand.is_complex ? 3 : 2;
    if (row / INVERSE_BLOCK == column / INVERSE_BLOCK) {
      entry.parts = turned((long2)(row == column ? 1 : 2, 0), column_key & turn_mask);
    }
    entry.parts = operand.unit ? turned(entry.parts, 4 - (hash(operand.column_seed + row, 0) & turn_mask))
                               : turned(entry.parts * (1L << (row_key >> 2) % 3), row_key & 2);
  } else if (operand.form == form_dominant) {
    entry.exponent = -operand.bits - (row == column ? 0 : operand.damping);
  } else if (operand.values == values_full) {
    entry.exponent = operand.scale - operand.bits - (int)(hash(key, 4) & ((1U << operand.exponent_bits) - 1));
  }
  return entry;
}

// The bits of whole 2^exponent in a format that holds it exactly, and as a normal number.
INLINE ulong bits_in(uint format, long whole, int exponent) {
  if (format == format_int32) return (uint)whole;
  if (format == format_int8) return (uchar)whole;
#ifdef cl_khr_fp64
  if (format == format_fp64) return as_ulong((double)whole * as_double((long)(1023 + exponent) << 52));
#endif
  const uint single = as_uint((float)(int)whole * as_float((127 + exponent) << 23));
  if (format == format_bf16) return single >> 16;
  if (format == format_fp16) return (single >> 16 & 0x8000) | (((single & 0x7fffffff) >> 13) - (112 << 10));
  if (format == format_fp8) return (single >> 24 & 0x80) | (((single & 0x7fffffff) >> 20) - (120 << 3));
  return single;
}
