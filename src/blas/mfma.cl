// AMD's MFMA, of CDNA 1 to 4, for blocks.cl. Lane 16 q + i holds a quarter of the terms of row or column i.
// Each generation gets its deepest instruction, since all of one format take about as long.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define WAVE 64
#define ROWS 16
#define COLUMNS 16

INLINE uint4 load_piece(const __local uint4* slab, uint row, uint step, uint lane) {
  return *piece_of(slab, row + lane % 16, 4 * step + lane / 16);
}

#if defined(CDNA4) && FORMAT == FP8
// One instruction takes all of a slab's terms.
#define STEPS 1
typedef uint8 Left;
INLINE Left load_left(const __local uint4* slab, uint row, uint step, uint lane) {
  return (uint8)(load_piece(slab, row, 0, lane), load_piece(slab, row, 1, lane));
}
#else
#define STEPS 2
typedef uint4 Left;
#define load_left load_piece
#endif

typedef Left Right;
typedef uint4 Sums;
#define load_right load_left

INLINE uint2 place_of_sum(uint index, uint lane) { return (uint2)(lane / 16 * 4 + index, lane % 16); }

#define MFMA(name, Operand, Sum, a, b, sums) \
  as_uint4(__builtin_amdgcn_mfma_##name(as_##Operand(a), as_##Operand(b), as_##Sum(sums), 0, 0, 0))

#ifdef CDNA4

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
#if FORMAT == BF16
  return MFMA(f32_16x16x32_bf16, bfloat8, float4, a, b, sums);
#elif FORMAT == FP16
  return MFMA(f32_16x16x32_f16, half8, float4, a, b, sums);
#elif FORMAT == FP8
  // Format 0 is e4m3. Where both scales are the constant 0, the compiler takes the instruction that has none.
  return as_uint4(__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(as_int8(a), as_int8(b), as_float4(sums), 0, 0,
                                                                   0, 0, 0, 0));
#else
  return MFMA(i32_16x16x64_i8, int4, int4, a, b, sums);
#endif
}

#else

INLINE Sums multiply_half(uint2 a, uint2 b, Sums sums) {
#if FORMAT == BF16 && defined(CDNA1)
  sums = MFMA(f32_16x16x8bf16, short2, float4, a.x, b.x, sums);
  return MFMA(f32_16x16x8bf16, short2, float4, a.y, b.y, sums);
#elif FORMAT == BF16
  return MFMA(f32_16x16x16bf16_1k, short4, float4, a, b, sums);
#elif FORMAT == FP16
  return MFMA(f32_16x16x16f16, half4, float4, a, b, sums);
#elif FORMAT == TF32
  return MFMA(f32_16x16x8_xf32, float2, float4, a, b, sums);
#elif FORMAT == FP8
// CDNA 3 reads each of these numbers as half of what others do.
#define RESULT_SCALE 4
  return MFMA(f32_16x16x32_fp8_fp8, long, float4, a, b, sums);
#elif defined(CDNA3)
  return MFMA(i32_16x16x32_i8, long, int4, a, b, sums);
#else
  sums = MFMA(i32_16x16x16i8, int, int4, a.x, b.x, sums);
  return MFMA(i32_16x16x16i8, int, int4, a.y, b.y, sums);
#endif
}

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
  return multiply_half(a.hi, b.hi, multiply_half(a.lo, b.lo, sums));
}

#endif
