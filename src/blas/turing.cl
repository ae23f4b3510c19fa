// The mma.sync of compute capability 7.5, for blocks.cl. Lane 4 i + q holds a quarter of the terms of rows i
// and i + 8, or of column i.

#define WAVE 32
#define ROWS 16
#define COLUMNS 8
#define STEPS 2

typedef uint8 Left;
typedef uint4 Right;
typedef uint4 Sums;

INLINE Right load_right(const __local uint4* slab, uint column, uint step, uint lane) {
  return *piece_of(slab, column + lane / 4, 2 * (lane % 4) + step);
}

INLINE Left load_left(const __local uint4* slab, uint row, uint step, uint lane) {
  return (uint8)(load_right(slab, row, step, lane), load_right(slab, row + 8, step, lane));
}

INLINE uint2 place_of_sum(uint index, uint lane) {
  return (uint2)(index / 2 * 8 + lane / 4, lane % 4 * 2 + index % 2);
}

INLINE Sums multiply_words(uint upper, uint lower, uint right, Sums sums) {
  uint first = sums.x, second = sums.y, third = sums.z, fourth = sums.w;
#if FORMAT == FP16
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth)
               : "r"(upper), "r"(lower), "r"(right));
#else
  asm volatile(
      "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%4}, {%6}, {%0,%1}; "
      "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth)
      : "r"(upper), "r"(lower), "r"(right));
#endif
  return (Sums)(first, second, third, fourth);
}

INLINE Sums multiply_block(Left a, Right b, Sums sums) {
  sums = multiply_words(a.s0, a.s4, b.x, sums);
  sums = multiply_words(a.s1, a.s5, b.y, sums);
  sums = multiply_words(a.s2, a.s6, b.z, sums);
  return multiply_words(a.s3, a.s7, b.w, sums);
}
