// AMD's and Intel's matrix instructions, after AMD's matrix instruction calculator, its guides to CDNA 4, and
// the extension cl_intel_subgroup_matrix_multiply_accumulate. Each work-item puts its operands in EXCHANGE, where
// the others read them.

// What a work-item has there: its left operand, its right one, and a byte of scale for each.
enum { RIGHT_OFFSET = 32, SCALES_OFFSET = 64, ITEM_BYTES = 96 };

enum { CDNA, CDNA_F64, CDNA_SCALED, RDNA3_LAYOUT, RDNA4_LAYOUT, XMX_LAYOUT };
// The first five have the numbers by which CDNA 4 chooses them.
enum { AS_E4M3, AS_E5M2, AS_E2M3, AS_E3M2, AS_E2M1, AS_E4M3_FNUZ, AS_E5M2_FNUZ };
enum { AS_F64 = AS_E5M2_FNUZ + 1, AS_F32, AS_XF32, AS_F16, AS_BF16, AS_S8, AS_U8 };

// Number `index` of those that are packed in `bytes`.
double small_float(const __global uchar* bytes, uint index, int exponent_bits, int mantissa_bits, int bias) {
  const uint width = 1 + exponent_bits + mantissa_bits;
  const uint first = index * width;
  const uint bits = (bytes[first / 8] | bytes[first / 8 + 1] << 8) >> first % 8;
  const int exponent = bits >> mantissa_bits & (1 << exponent_bits) - 1;
  const double size =
      ldexp((double)((bits & (1 << mantissa_bits) - 1) + (exponent > 0 ? 1 << mantissa_bits : 0)),
            max(exponent, 1) - bias - mantissa_bits);
  return bits >> width - 1 & 1 ? -size : size;
}

double emulated_number(const __global uchar* bytes, int type, uint index) {
  const uint word = ((const __global uint*)bytes)[index % 8];
  switch (type) {
    case AS_F64:
      return ((const __global double*)bytes)[index];
    case AS_F32:
      return as_float(word);
    case AS_XF32:
      return as_float(word & ~0x1fffu);
    case AS_F16:
      return vload_half(index, (const __global half*)bytes);
    case AS_BF16:
      return as_float((uint)((const __global ushort*)bytes)[index] << 16);
    case AS_E4M3:
      return (bytes[index] & 127) == 127 ? NAN : small_float(bytes, index, 4, 3, 7);
    case AS_E5M2:
      return (bytes[index] & 124) == 124 ? NAN : small_float(bytes, index, 5, 2, 15);
    case AS_E2M3:
      return small_float(bytes, index, 2, 3, 1);
    case AS_E3M2:
      return small_float(bytes, index, 3, 2, 3);
    case AS_E2M1:
      return small_float(bytes, index, 2, 1, 1);
    case AS_E4M3_FNUZ:
      return bytes[index] == 128 ? NAN : small_float(bytes, index, 4, 3, 8);
    case AS_E5M2_FNUZ:
      return bytes[index] == 128 ? NAN : small_float(bytes, index, 5, 2, 16);
    case AS_S8:
      return (char)bytes[index];
    default:
      return bytes[index];
  }
}

// The lane that holds term k of a row or column, and the term's place there.
uint2 emulated_place(int layout, int type, uint wave, uint terms, bool is_left, uint line, uint k,
                     uint own_lane) {
  const uint share = terms / (layout == XMX_LAYOUT ? wave : 4);
  if (layout == XMX_LAYOUT) return is_left ? (uint2)(k / share, line * share + k % share) : (uint2)(line, k);
  if (layout == RDNA3_LAYOUT) return (uint2)(own_lane / 16 * 16 + line, k);
  if (terms == 128 && type <= AS_E5M2) return (uint2)(k / 16 % 4 * 16 + line, k / 64 * 16 + k % 16);
  if (layout != RDNA4_LAYOUT) return (uint2)(k / share * 16 + line, k % share);
  if (type == AS_F16 || type == AS_BF16) return (uint2)(k / 4 % 2 * 16 + line, k / 8 * 4 + k % 4);
  return (uint2)(k / 8 * 16 + line, k % 8);
}

// CDNA 1 to 3 round as MMA-Sim (arXiv 2511.10909) describes. The others' sums are rounded once.
#if defined(EMULATES_gfx908) || defined(EMULATES_gfx90a)

double kept(double value, double least_normal) {
#ifdef EMULATES_gfx90a
  if (fabs(value) < least_normal) return 0;
#endif
  return value;
}
double in_fp32(double value) { return kept((float)value, FLT_MIN); }

double add_narrow(double total, const double2* factors, uint terms, int type) {
  const double least_normal = type == AS_F16 ? 0x1p-14 : FLT_MIN;
  double pairs[8] = {0};
  for (uint k = 0; k < terms; ++k) {
    const double product = kept(factors[k].x, least_normal) * kept(factors[k].y, least_normal);
    pairs[k / 2] = in_fp32(pairs[k / 2] + in_fp32(product));
  }
  for (uint lane = 0; lane < 4; ++lane)
    total = in_fp32(in_fp32(total) + (terms == 8 ? pairs[lane] : in_fp32(pairs[2 * lane] + pairs[2 * lane + 1])));
  return total;
}

#elif defined(EMULATES_gfx942)

double floor_at(double value, int last) { return ldexp(floor(ldexp(value, -last)), last); }

double add_narrow(double total, const double2* factors, uint terms, int type) {
  const int lowest = type == AS_F16 ? -14 : type == AS_E4M3_FNUZ ? -7 : type == AS_E5M2_FNUZ ? -15 : -126;
  const uint odd = terms == 32;  // fp8 sums its odd terms apart
  for (const double2* block = factors; block < factors + terms; block += terms / 2) {
    int tops[2] = {-300, -300};
    double sums[2] = {0, 0};
    for (uint k = 0; k < terms / 2; ++k) {
      if (block[k].x * block[k].y != 0)
        tops[k & odd] = max(tops[k & odd], max(ilogb(block[k].x), lowest) + max(ilogb(block[k].y), lowest));
    }
    for (uint k = 0; k < terms / 2; ++k)
      sums[k & odd] += ldexp(trunc(ldexp(block[k].x * block[k].y, 24 - tops[k & odd])), tops[k & odd] - 24);
    const int of_terms = max(tops[0], tops[1]);
    const int top = max(of_terms, max(ilogb(total), -126));
    const double both = floor_at(sums[0], of_terms - 24) + floor_at(sums[1], of_terms - 24);
    total = (float)(floor_at(both, top - 31) + (odd && ilogb(total) < top - 25 ? 0 : floor_at(total, top - 24)));
  }
  return total;
}

#else
#define add_narrow(total, factors, terms, type) add_exactly(total, factors, terms)
#endif

double add_exactly(double total, const double2* factors, uint terms) {
  for (uint k = 0; k < terms; ++k) total += factors[k].x * factors[k].y;
  return total;
}

double add_products(double total, const double2* factors, uint terms, int type) {
  if (type >= AS_S8) return add_exactly(total, factors, terms);
  if (type != AS_F64 && type != AS_F32) return add_narrow(total, factors, terms, type);
  for (uint k = 0; k < terms; ++k) {
    total = type == AS_F64 ? fma(factors[k].x, factors[k].y, total)
                           : fma((float)factors[k].x, (float)factors[k].y, (float)total);
  }
  return total;
}

__attribute__((noinline)) double emulated_sum(ulong item, int layout, int type, uint wave, uint terms,
                                              uint index, double addend) {
  const uint lane = item % wave;
  const __global uchar* first = EXCHANGE + ITEM_BYTES * (item - lane);
  const bool is_cdna = layout == CDNA || layout == CDNA_SCALED;
  const uint row = layout == XMX_LAYOUT     ? index
                   : is_cdna                ? lane / 16 * 4 + index
                   : layout == CDNA_F64     ? index * 4 + lane / 16
                   : layout == RDNA3_LAYOUT ? index * 2 + lane / 16
                                            : lane / 16 * 8 + index;
  double2 factors[128];
  for (uint k = 0; k < terms; ++k) {
    const uint2 a = emulated_place(layout, type, wave, terms, true, row, k, lane);
    const uint2 b = emulated_place(layout, type, wave, terms, false, lane % 16, k, lane);
    double2 term = (double2)(emulated_number(first + ITEM_BYTES * a.x, type, a.y),
                             emulated_number(first + ITEM_BYTES * b.x + RIGHT_OFFSET, type, b.y));
    if (layout == CDNA_SCALED) {  // lane 16 q + i has the scale of terms 32 q to 32 q + 31
      const __global uchar* scales = first + ITEM_BYTES * (k / 32 * 16) + SCALES_OFFSET;
      term.x = ldexp(term.x, scales[ITEM_BYTES * row] + scales[ITEM_BYTES * (lane % 16) + 1] - 2 * 127);
    }
    factors[k] = term;
  }
  return add_products(addend, factors, terms, type);
}

#define OWN_BYTES (EXCHANGE + ITEM_BYTES * get_global_id(0))
#define EMULATE(layout, type, wave, terms, Sum, left, right, addend)                        \
  ({                                                                                        \
    __typeof__((addend) + 0) total = addend;                                                \
    *(__global __typeof__((left) + (left))*)OWN_BYTES = left;                               \
    *(__global __typeof__((right) + (right))*)(OWN_BYTES + RIGHT_OFFSET) = right;           \
    barrier(CLK_GLOBAL_MEM_FENCE);                                                          \
    for (uint result = 0; result < sizeof total / sizeof(Sum); ++result) {                  \
      Sum* own = (Sum*)&total + result;                                                     \
      double sum = emulated_sum(get_global_id(0), layout, type, wave, terms, result, *own); \
      *own = (type) >= AS_S8 ? (Sum)(long)sum : (Sum)sum;                                   \
    }                                                                                       \
    barrier(CLK_GLOBAL_MEM_FENCE);                                                          \
    total;                                                                                  \
  })

// PoCL has no half, and no bfloat.
#undef as_half4
#undef as_half8
#undef as_half16
#define as_half4(bits) (bits)
#define as_half8(bits) (bits)
#define as_half16(bits) (bits)
#define as_bfloat8(bits) (bits)
#define intel_reqd_sub_group_size(size) unused

#define __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, ...) EMULATE(CDNA, AS_F16, 64, 16, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, ...) EMULATE(CDNA, AS_BF16, 64, 16, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, ...) EMULATE(CDNA, AS_F32, 64, 4, float, a, b, c)
#define __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, ...) EMULATE(CDNA_F64, AS_F64, 64, 4, double, a, b, c)
#define __builtin_amdgcn_mfma_i32_16x16x16i8(a, b, c, ...) EMULATE(CDNA, AS_S8, 64, 16, uint, a, b, c)
#define __builtin_amdgcn_mfma_i32_16x16x32_i8(a, b, c, ...) EMULATE(CDNA, AS_S8, 64, 32, uint, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x8_xf32(a, b, c, ...) EMULATE(CDNA, AS_XF32, 64, 8, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x8bf16(a, b, c, ...) EMULATE(CDNA, AS_BF16, 64, 8, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, c, ...) EMULATE(CDNA, AS_F16, 64, 32, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf16(a, b, c, ...) EMULATE(CDNA, AS_BF16, 64, 32, float, a, b, c)
#define __builtin_amdgcn_mfma_i32_16x16x64_i8(a, b, c, ...) EMULATE(CDNA, AS_S8, 64, 64, uint, a, b, c)
// Only for operands of one format, with their scales in the lowest byte.
#define __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, c, type, same, byte_a, scale_a, byte_b, scale_b) \
  ({                                                                                                            \
    vstore2((uchar2)(scale_a, scale_b), 0, OWN_BYTES + SCALES_OFFSET);                                          \
    const bool has_scales = !__builtin_constant_p((scale_a) | (scale_b)) || ((scale_a) | (scale_b)) != 0;       \
    EMULATE(has_scales ? CDNA_SCALED : CDNA, type, 64, 128, float, a, b, c);                                    \
  })
// As CDNA 3 reads them. CDNA 4 does not, but there their results are only compared between units.
#define __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(a, b, c, ...) \
  EMULATE(CDNA, AS_E4M3_FNUZ, 64, 32, float, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8(a, b, c, ...) \
  EMULATE(CDNA, AS_E5M2_FNUZ, 64, 32, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c) \
  EMULATE(RDNA3_LAYOUT, AS_F16, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c) \
  EMULATE(RDNA3_LAYOUT, AS_BF16, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c) \
  EMULATE(RDNA4_LAYOUT, AS_F16, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c) \
  EMULATE(RDNA4_LAYOUT, AS_BF16, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a, b, c) \
  EMULATE(RDNA4_LAYOUT, AS_E4M3, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(a, b, c) \
  EMULATE(RDNA4_LAYOUT, AS_E5M2, 32, 16, float, a, b, c)
#define __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(is_signed, a, also, b, c, clamps) \
  EMULATE(RDNA3_LAYOUT, is_signed ? AS_S8 : AS_U8, 32, 16, uint, a, b, c)
#define __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(is_signed, a, also, b, c, clamps) \
  EMULATE(RDNA4_LAYOUT, is_signed ? AS_S8 : AS_U8, 32, 16, uint, a, b, c)
#define intel_sub_group_f16_f16_matrix_mad_k16(a, b, c) \
  EMULATE(XMX_LAYOUT, AS_F16, SUB_GROUP, 16, float, a, b, c)
#define intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, c) \
  EMULATE(XMX_LAYOUT, AS_BF16, SUB_GROUP, 16, float, a, b, c)
#define intel_sub_group_i8_i8_matrix_mad_k32(a, b, c) EMULATE(XMX_LAYOUT, AS_S8, SUB_GROUP, 32, uint, a, b, c)
#define intel_sub_group_u8_u8_matrix_mad_k32(a, b, c) EMULATE(XMX_LAYOUT, AS_U8, SUB_GROUP, 32, uint, a, b, c)

uint __attribute__((overloadable)) intel_get_slice_id(void) { return get_group_id(0) / 16 % 2; }
uint __attribute__((overloadable)) intel_get_dual_subslice_id(void) { return get_group_id(0) % 4; }
