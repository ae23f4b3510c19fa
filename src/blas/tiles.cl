// What the matrix kernels share. Their operands are tiled: in blocks of 128 rows by 128 bytes, a
// block for each slab of a row's terms, with the 16-byte pieces of row r exchanged by r mod 8. So a slab of
// 128 rows is one run of 16 KiB, whatever the format. Sums are kept as plain 32-bit registers.

#define UNROLLED _Pragma("unroll") for
#define BLOCK_VECTORS 1024

#define BF16 0
#define FP16 1
#define TF32 2
#define INT8 3
#define FP8 4

#define PRODUCT                                                                                            \
  __global uint *results, const ulong first_word, const __global uint4 *left, const __global uint4 *right, \
      const uint2 tiles, const uint slabs, const uint shift, __global uint *units, const uint first_unit,  \
      RECEIPT

#define BAND 16

// The group's tile. Groups go down a band of tiles before they go across, so that those running together
// share operands. It records its unit for tile_log.hpp.
INLINE uint2 take_tile(uint2 tiles, uint shift, __global uint* units, uint first_unit) {
  const uint number = ((uint)get_group_id(0) + shift) % (tiles.x * tiles.y);
  const uint band_start = number / (BAND * tiles.y) * BAND;
  const uint height = min((uint)BAND, tiles.x - band_start);
  const uint in_band = number - band_start * tiles.y;
  const uint2 tile = (uint2)(band_start + in_band % height, in_band / height);
  if (units != 0 && get_local_id(0) == 0) units[first_unit + tile.x * tiles.y + tile.y] = compute_unit() + 1;
  return tile;
}

// One of the eight pieces of a row of a slab.
INLINE const __local uint4* piece_of(const __local uint4* slab, uint row, uint piece) {
  return slab + 8 * row + (piece ^ row % 8);
}

// NVIDIA's instructions give a work-item two neighbours in one row, and the same two eight rows down.
INLINE void store_four(__global uint* corner, uint row_words, const uint* sums) {
  const uint lane = get_local_id(0) % 32;
  __global uint* pair = corner + lane / 4 * row_words + lane % 4 * 2;
  *(__global uint2*)pair = (uint2)(sums[0], sums[1]);
  *(__global uint2*)(pair + 8 * row_words) = (uint2)(sums[2], sums[3]);
}

#ifdef SUB_GROUP
#define FIXED_SUB_GROUP __attribute__((intel_reqd_sub_group_size(SUB_GROUP)))
#else
#define FIXED_SUB_GROUP
#endif

#define PRODUCT_KERNEL(name, format)                                                                     \
  __kernel __attribute__((reqd_work_group_size(256, 1, 1))) FIXED_SUB_GROUP void name(PRODUCT) {         \
    __local uint4 memory[LOCAL_VECTORS] ON_A_LINE;                                                       \
    multiply_tile(format, results + first_word, left, right, take_tile(tiles, shift, units, first_unit), \
                  tiles.y, slabs, memory);                                                               \
    SIGN_RECEIPT();                                                                                      \
  }

#ifdef FORMAT
#define PRODUCT_KERNELS PRODUCT_KERNEL(KERNEL_NAME, FORMAT)
#else
#define PRODUCT_KERNELS               \
  PRODUCT_KERNEL(multiply_bf16, BF16) \
  PRODUCT_KERNEL(multiply_fp16, FP16) \
  PRODUCT_KERNEL(multiply_tf32, TF32) \
  PRODUCT_KERNEL(multiply_int8, INT8)
#endif
