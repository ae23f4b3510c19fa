// Tiles of 128 by 128 through mma.sync, from compute capability 8.0. Eight warps take 64 by 32 each.

#define LOCAL_VECTORS (2 * BLOCK_VECTORS)

#define MMA(shape, types)                                                                                 \
  asm volatile("mma.sync.aligned." shape ".row.col." types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                               \
               : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(right.x), "r"(right.y))

// Takes 32 bytes of terms. Which of a slab's terms those are does not matter, so long as both operands agree.
INLINE void mma(uint format, uint* sums, uint2 upper, uint2 lower, uint2 right) {
  if (format == BF16) MMA("m16n8k16", "f32.bf16.bf16.f32");
  if (format == FP16) MMA("m16n8k16", "f32.f16.f16.f32");
  if (format == TF32) MMA("m16n8k8", "f32.tf32.tf32.f32");
  if (format == INT8) MMA("m16n8k32", "s32.s8.s8.s32");
}

INLINE void multiply_tile(uint format, __global uint* result, const __global uint4* left, const __global uint4* right,
                          uint2 tile, uint tiles_across, uint slabs, __local uint4* memory) {
  const uint item = get_local_id(0);
  const uint warp_row = item / 32 % 2 * 64;
  const uint warp_column = item / 64 * 32;
  const uint row = item % 32 / 4;
  left += (ulong)tile.x * slabs * BLOCK_VECTORS + item;
  right += (ulong)tile.y * slabs * BLOCK_VECTORS + item;
  uint sums[4][4][4];
  UNROLLED(uint n = 0; n < 64; ++n) sums[n / 16][n / 4 % 4][n % 4] = 0;
  uint4 next[8];
  UNROLLED(uint n = 0; n < 8; ++n) next[n] = (n < 4 ? left : right)[n % 4 * 256];
  for (uint slab = 0; slab < slabs; ++slab) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(uint n = 0; n < 8; ++n) memory[n * 256 + item] = next[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint ahead = min(slab + 1, slabs - 1) * BLOCK_VECTORS;
    UNROLLED(uint n = 0; n < 8; ++n) next[n] = (n < 4 ? left : right)[ahead + n % 4 * 256];
    UNROLLED(uint turn = 0; turn < 2; ++turn) {
      const __local uint4* piece = memory + 8 * row + ((item % 4 * 2 + turn) ^ row);
      uint4 columns[4];
      UNROLLED(uint j = 0; j < 4; ++j) columns[j] = piece[BLOCK_VECTORS + 8 * (warp_column + 8 * j)];
      UNROLLED(uint i = 0; i < 4; ++i) {
        const uint4 upper = piece[8 * (warp_row + 16 * i)];
        const uint4 lower = piece[8 * (warp_row + 16 * i + 8)];
        UNROLLED(uint j = 0; j < 4; ++j) mma(format, sums[i][j], upper.xy, lower.xy, columns[j].xy);
        UNROLLED(uint j = 0; j < 4; ++j) mma(format, sums[i][j], upper.zw, lower.zw, columns[j].zw);
      }
    }
  }
  const uint row_words = 128 * tiles_across;
  __global uint* corner = result + (128 * tile.x + warp_row) * row_words + 128 * tile.y + warp_column;
  UNROLLED(uint n = 0; n < 16; ++n) store_four(corner + n / 4 * 16 * row_words + n % 4 * 8, row_words, sums[n / 4][n % 4]);
}

PRODUCT_KERNELS
