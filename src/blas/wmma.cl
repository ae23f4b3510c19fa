// AMD's WMMA, for blocks.cl. On RDNA 3, lanes i and i + 16 both hold all the terms of row or column i. On
// RDNA 4 each holds half.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define WAVE 32
#define ROWS 16
#define COLUMNS 16
#define STEPS 4

typedef uint8 Sums;

#define WMMA(name, Operand, a, b, sums) \
  as_uint8(__builtin_amdgcn_wmma_f32_16x16x16_##name(as_##Operand(a), as_##Operand(b), as_float8(sums)))
#define SIGNED_WMMA(name, Operand, a, b, sums)                                                     \
  as_uint8(__builtin_amdgcn_wmma_i32_16x16x16_##name(true, as_##Operand(a), true, as_##Operand(b), \
                                                     as_int8(sums), false))

#ifdef RDNA3

typedef uint8 Left;
typedef uint8 Right;

INLINE Left load_left(const __local uint4* slab, uint row, uint step, uint lane) {
  return (uint8)(*piece_of(slab, row + lane % 16, 2 * step), *piece_of(slab, row + lane % 16, 2 * step + 1));
}

INLINE uint2 place_of_sum(uint index, uint lane) { return (uint2)(2 * index + lane / 16, lane % 16); }

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
#if FORMAT == BF16
  return WMMA(bf16_w32, short16, a, b, sums);
#elif FORMAT == FP16
  return WMMA(f16_w32, half16, a, b, sums);
#else
  sums = SIGNED_WMMA(iu8_w32, int4, a.lo, b.lo, sums);
  return SIGNED_WMMA(iu8_w32, int4, a.hi, b.hi, sums);
#endif
}

#else

typedef uint4 Left;
typedef uint4 Right;

INLINE Left load_left(const __local uint4* slab, uint row, uint step, uint lane) {
  return *piece_of(slab, row + lane % 16, 2 * step + lane / 16);
}

INLINE uint2 place_of_sum(uint index, uint lane) { return (uint2)(lane / 16 * 8 + index, lane % 16); }

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
#if FORMAT == BF16
  return WMMA(bf16_w32_gfx12, short8, a, b, sums);
#elif FORMAT == FP16
  return WMMA(f16_w32_gfx12, half8, a, b, sums);
#elif FORMAT == FP8
  sums = WMMA(fp8_fp8_w32_gfx12, int2, a.lo, b.lo, sums);
  return WMMA(fp8_fp8_w32_gfx12, int2, a.hi, b.hi, sums);
#else
  sums = SIGNED_WMMA(iu8_w32_gfx12, int2, a.lo, b.lo, sums);
  return SIGNED_WMMA(iu8_w32_gfx12, int2, a.hi, b.hi, sums);
#endif
}

#endif

#define load_right load_left
