// Tiles of 128 by 128 for any matrix instruction, through one slab in local memory. A wave is the work-items
// that run an instruction together, and it takes four blocks of results down and as many across as make up
// the tile.
//
// The instruction's own file stands before this, and has:
//   WAVE, ROWS, COLUMNS   the work-items of a wave, and the size of its block
//   STEPS                 into how many parts it divides a slab's terms
//   Left, Right, Sums     what a work-item holds of a block's operands for one step, and of its results
//   load_left, load_right, multiply_block, and place_of_sum, which gives the row and column of a result
// Terms may be taken in any order that is the same for both operands.

#define LOCAL_VECTORS (2 * BLOCK_VECTORS)
#define WAVES_DOWN (128 / (4 * ROWS))
#define ACROSS (128 / COLUMNS / (256 / WAVE / WAVES_DOWN))
#define SUMS_COUNT (ROWS * COLUMNS / WAVE)

INLINE void multiply_tile(uint format, __global uint* result, const __global uint4* left,
                          const __global uint4* right, uint2 tile, uint tiles_across, uint slabs,
                          __local uint4* memory) {
  const uint item = get_local_id(0);
  const uint lane = item % WAVE;
  const uint top = item / WAVE % WAVES_DOWN * 4 * ROWS;
  const uint side = item / WAVE / WAVES_DOWN * ACROSS * COLUMNS;
  left += (ulong)tile.x * slabs * BLOCK_VECTORS + item;
  right += (ulong)tile.y * slabs * BLOCK_VECTORS + item;
  Sums sums[4 * ACROSS];
  UNROLLED(uint n = 0; n < 4 * ACROSS; ++n) sums[n] = 0;
  uint4 next[8];
  UNROLLED(uint n = 0; n < 8; ++n) next[n] = (n < 4 ? left : right)[n % 4 * 256];
  for (uint slab = 0; slab < slabs; ++slab) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(uint n = 0; n < 8; ++n) memory[256 * n + item] = next[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(uint n = 0; n < 8; ++n)
    next[n] = (n < 4 ? left : right)[min(slab + 1, slabs - 1) * BLOCK_VECTORS + n % 4 * 256];
    UNROLLED(uint step = 0; step < STEPS; ++step) {
      Right columns[ACROSS];
      UNROLLED(uint j = 0; j < ACROSS; ++j)
      columns[j] = load_right(memory, 128 + side + j * COLUMNS, step, lane);
      UNROLLED(uint i = 0; i < 4; ++i) {
        const Left rows = load_left(memory, top + i * ROWS, step, lane);
        UNROLLED(uint j = 0; j < ACROSS; ++j)
        sums[i * ACROSS + j] = multiply_block(rows, columns[j], sums[i * ACROSS + j]);
      }
    }
  }
  UNROLLED(uint n = 0; n < 4 * ACROSS; ++n) {
    const uint* words = (const uint*)(sums + n);
    UNROLLED(uint index = 0; index < SUMS_COUNT; ++index) {
      const uint2 place = 128 * tile + (uint2)(top + n / ACROSS * ROWS, side + n % ACROSS * COLUMNS) +
                          place_of_sum(index, lane);
#ifdef RESULT_SCALE
      result[place.x * 128 * tiles_across + place.y] = as_uint(RESULT_SCALE * as_float(words[index]));
#else
      result[place.x * 128 * tiles_across + place.y] = words[index];
#endif
    }
  }
}

PRODUCT_KERNELS
