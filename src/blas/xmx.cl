// Intel's XMX, for blocks.cl. A lane holds one column of the right operand and of the results, and its share
// of 32 bytes of each of the left operand's eight rows.

#define WAVE SUB_GROUP
#define ROWS 8
#define COLUMNS SUB_GROUP
#define STEPS 4

#if SUB_GROUP == 8
typedef int Share;
typedef int8 Left;
#else
typedef short Share;
typedef short8 Left;
#endif
typedef int8 Right;
typedef uint8 Sums;

// Older compilers have these, and do not declare them.
float8 __attribute__((overloadable)) intel_sub_group_bf16_bf16_matrix_mad_k16(Left, Right, float8);
float8 __attribute__((overloadable)) intel_sub_group_f16_f16_matrix_mad_k16(Left, Right, float8);
int8 __attribute__((overloadable)) intel_sub_group_i8_i8_matrix_mad_k32(Left, Right, int8);

INLINE Left load_left(const __local uint4* slab, uint row, uint step, uint lane) {
  Share shares[8];
  UNROLLED(uint n = 0; n < 8; ++n) {
    shares[n] =
        ((const __local Share*)piece_of(slab, row + n, 2 * step + lane / (WAVE / 2)))[lane % (WAVE / 2)];
  }
  return vload8(0, shares);
}

INLINE Right load_right(const __local uint4* slab, uint column, uint step, uint lane) {
  return as_int8(
      (uint8)(*piece_of(slab, column + lane, 2 * step), *piece_of(slab, column + lane, 2 * step + 1)));
}

INLINE uint2 place_of_sum(uint index, uint lane) { return (uint2)(index, lane); }

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
#if FORMAT == BF16
  return as_uint8(intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, as_float8(sums)));
#elif FORMAT == FP16
  return as_uint8(intel_sub_group_f16_f16_matrix_mad_k16(a, b, as_float8(sums)));
#else
  return as_uint8(intel_sub_group_i8_i8_matrix_mad_k32(a, b, as_int8(sums)));
#endif
}
