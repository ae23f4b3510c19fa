// Tiles of 128 by 256 through mma.sync, from compute capability 8.0. Eight warps take 64 by 64 each, from a
// ring of STAGES slabs that asynchronous copies keep full. A slab lies there as it does in global memory.

// Other cards have only 99 KiB of local memory.
#if defined(SM_80) || defined(SM_90) || defined(SM_100)
#define STAGES 3
#else
#define STAGES 2
#endif
#define STAGE_BYTES (3 * 16 * BLOCK_VECTORS)
#define LOCAL_VECTORS (STAGES * 3 * BLOCK_VECTORS)

#define MMA(shape, types)                                                   \
  asm volatile("mma.sync.aligned." shape ".row.col." types                  \
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"     \
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) \
               : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))

// Takes 32 bytes of terms.
INLINE void mma(uint format, uint* sums, const uint* left, const uint* right) {
  if (format == BF16) MMA("m16n8k16", "f32.bf16.bf16.f32");
  if (format == FP16) MMA("m16n8k16", "f32.f16.f16.f32");
  if (format == TF32) MMA("m16n8k8", "f32.tf32.tf32.f32");
  if (format == INT8) MMA("m16n8k32", "s32.s8.s8.s32");
#ifdef FORMAT  // fp8, which only later targets assemble
  MMA("m16n8k32", "f32.e4m3.e4m3.f32");
#endif
}

// What a work-item holds of its warp's operands, for 32 bytes of terms.
typedef struct {
  uint rows[16];
  uint columns[16];
} Fragment;

// Of a 16-byte piece of a row of the slab.
INLINE uint place_of(uint row, uint piece) { return 128 * row + 16 * (piece ^ row % 8); }

INLINE void load_four(uint* words, uint address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(address)
               : "memory");
}

INLINE uint warp_row(void) { return (uint)get_local_id(0) / 32 % 2 * 64; }
INLINE uint warp_column(void) { return (uint)get_local_id(0) / 64 * 64; }

INLINE void load_fragment(Fragment* fragment, uint stage, uint step) {
  const uint lane = get_local_id(0) % 32;
  const uint rows = stage + place_of(warp_row() + lane % 16, 2 * step + lane / 16);
  const uint columns =
      stage + place_of(128 + warp_column() + lane / 16 * 8 + lane % 8, 2 * step + lane / 8 % 2);
  UNROLLED(uint n = 0; n < 4; ++n) load_four(fragment->rows + 4 * n, rows + 2048 * n);
  UNROLLED(uint n = 0; n < 4; ++n) load_four(fragment->columns + 4 * n, columns + 2048 * n);
}

// The columns are walked to and fro, so that every step shares an operand with the last.
INLINE void accumulate(uint format, uint* sums, const Fragment* fragment) {
  UNROLLED(uint n = 0; n < 32; ++n) {
    const uint i = n / 8;
    const uint j = i % 2 ? 7 - n % 8 : n % 8;
    mma(format, sums + 32 * i + 4 * j, fragment->rows + 4 * i, fragment->columns + 2 * j);
  }
}

// One of a slab's three blocks. Past the end, the last slab is requested again.
INLINE void request_block(uint stage, const __global uint4* left, const __global uint4* right, uint slab,
                          uint slabs, uint block) {
  const uint item = get_local_id(0);
  const __global uint4* from = (block == 0 ? left : right + (block - 1) * slabs * BLOCK_VECTORS) +
                               min(slab, slabs - 1) * BLOCK_VECTORS + item;
  UNROLLED(uint n = 0; n < 4; ++n) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(stage + 16 * (block * BLOCK_VECTORS + 256 * n + item)), "l"((ulong)(from + 256 * n))
                 : "memory");
  }
  if (block == 2) asm volatile("cp.async.commit_group;" : : : "memory");
}

INLINE void await_slab(void) {
  asm volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void multiply_tile(uint format, __global uint* result, const __global uint4* left,
                          const __global uint4* right, uint2 tile, uint tiles_across, uint slabs,
                          __local uint4* memory) {
  const uint ring = (uint)(size_t)memory;
  left += (ulong)tile.x * slabs * BLOCK_VECTORS;
  right += (ulong)tile.y * 2 * slabs * BLOCK_VECTORS;
  uint sums[128];
  UNROLLED(uint n = 0; n < 128; ++n) sums[n] = 0;
  UNROLLED(uint n = 0; n < 3 * (STAGES - 1); ++n)
  request_block(ring + n / 3 * STAGE_BYTES, left, right, n / 3, slabs, n % 3);
  await_slab();
  Fragment fragments[2];
  uint stage = ring;
  uint spent = ring + (STAGES - 1) * STAGE_BYTES;
  load_fragment(fragments, stage, 0);
  _Pragma("unroll 1") for (uint slab = 0; slab < slabs; ++slab) {
    UNROLLED(uint step = 0; step < 3; ++step) {
      load_fragment(fragments + (step + 1) % 2, stage, step + 1);
      // With two stages the slab is needed at the end of this turn, so all of it is requested at once.
      UNROLLED(uint block = 0; block < 3; ++block) {
        if (step == (STAGES == 2 ? 0 : block))
          request_block(spent, left, right, slab + STAGES - 1, slabs, block);
      }
      accumulate(format, sums, fragments + step % 2);
    }
    // The last step is kept back, to hide the first reads after the barrier.
    spent = stage;
    stage = stage == ring + (STAGES - 1) * STAGE_BYTES ? ring : stage + STAGE_BYTES;
    await_slab();
    load_fragment(fragments, stage, 0);
    accumulate(format, sums, fragments + 1);
  }
  asm volatile("cp.async.wait_group 0;" : : : "memory");
  const uint row_words = 256 * tiles_across;
  __global uint* corner = result + (128 * tile.x + warp_row()) * row_words + 256 * tile.y + warp_column();
  UNROLLED(uint n = 0; n < 32; ++n)
  store_four(corner + n / 8 * 16 * row_words + n % 8 * 8, row_words, sums + 4 * n);
}

PRODUCT_KERNELS
