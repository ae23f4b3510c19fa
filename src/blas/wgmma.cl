// Tiles of 128 by 256 through Hopper's wgmma. Two groups of four warps take 64 rows each, straight from a
// ring of slabs in local memory, which one work-item keeps full with bulk copies.

#define STAGES 4
#define STAGE_BYTES (3 * 16 * BLOCK_VECTORS)
// With room to align the ring to 1,024 bytes, and for its barriers.
#define LOCAL_VECTORS (STAGES * 3 * BLOCK_VECTORS + 64 + STAGES)

#define SUM_NAMES                                                                                        \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
  "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, " \
  "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, " \
  "%62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, " \
  "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, "     \
  "%101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "     \
  "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
#define SUMS_4(n) "+r"(sums[n]), "+r"(sums[n + 1]), "+r"(sums[n + 2]), "+r"(sums[n + 3])
#define SUMS_16(n) SUMS_4(n), SUMS_4(n + 4), SUMS_4(n + 8), SUMS_4(n + 12)
#define SUMS \
  SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48), SUMS_16(64), SUMS_16(80), SUMS_16(96), SUMS_16(112)

#define WGMMA(kind, options)                                                                        \
  asm volatile(HIDDEN "{ .reg .pred add; setp.eq.u32 add, 0, 0; wgmma.mma_async.sync.aligned." kind \
                      " {" SUM_NAMES "}, %128, %129, add" options "; }"                             \
               : SUMS                                                                               \
               : "l"(left), "l"(right)                                                              \
               : "memory")

// Takes 32 bytes of terms.
INLINE void wgmma(uint format, uint* sums, ulong left, ulong right) {
  if (format == BF16) WGMMA("m64n256k16.f32.bf16.bf16", ", 1, 1, 0, 0");
  if (format == FP16) WGMMA("m64n256k16.f32.f16.f16", ", 1, 1, 0, 0");
  if (format == TF32) WGMMA("m64n256k8.f32.tf32.tf32", ", 1, 1");
  if (format == INT8) WGMMA("m64n256k32.s32.s8.s8", "");
  if (format == FP8) WGMMA("m64n256k32.f32.e4m3.e4m3", ", 1, 1");
}

// Rows of 128 bytes with their pieces exchanged (mode 1), and 1,024 bytes from eight rows to the next eight.
INLINE ulong descriptor(uint address) {
  return (1ul << 62) | (64ul << 32) | (1ul << 16) | (address & 0x3ffff) >> 4;
}

INLINE void copy_block(uint to, const __global uint4* from, uint arrival) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16384, [%2];"
               :
               : "r"(to), "l"((ulong)from), "r"(arrival)
               : "memory");
}

INLINE void request_slab(uint ring, const __global uint4* left, const __global uint4* right, uint slab,
                         uint slabs) {
  const uint stage = ring + slab % STAGES * STAGE_BYTES;
  const uint arrival = ring + STAGES * STAGE_BYTES + slab % STAGES * 8;
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(arrival), "r"(STAGE_BYTES)
               : "memory");
  copy_block(stage, left + slab * BLOCK_VECTORS, arrival);
  copy_block(stage + 16384, right + slab * BLOCK_VECTORS, arrival);
  copy_block(stage + 32768, right + (slabs + slab) * BLOCK_VECTORS, arrival);
}

// A copy that never arrives ends the launch with an error, which leaves the card usable.
INLINE void await_slab(uint ring, uint slab) {
  asm volatile(
      "{ .reg .pred done; .reg .u32 tries; mov.u32 tries, 0;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@done bra arrived;\n"
      "add.u32 tries, tries, 1; setp.eq.u32 done, tries, 0x1000000; @done trap; bra again;\n"
      "arrived: }"
      :
      : "r"(ring + STAGES * STAGE_BYTES + slab % STAGES * 8), "r"(slab / STAGES % 2)
      : "memory");
}

INLINE void multiply_tile(uint format, __global uint* result, const __global uint4* left,
                          const __global uint4* right, uint2 tile, uint tiles_across, uint slabs,
                          __local uint4* memory) {
  const uint item = get_local_id(0);
  const uint ring = ((uint)(size_t)memory + 1023) & ~1023u;
  left += (ulong)tile.x * slabs * BLOCK_VECTORS;
  right += (ulong)tile.y * 2 * slabs * BLOCK_VECTORS;
  if (item == 0) {
    UNROLLED(uint stage = 0; stage < STAGES; ++stage) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                   :
                   : "r"(ring + STAGES * STAGE_BYTES + 8 * stage)
                   : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
    for (uint slab = 0; slab < min(slabs, (uint)STAGES); ++slab) request_slab(ring, left, right, slab, slabs);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint sums[128];
  UNROLLED(uint n = 0; n < 128; ++n) sums[n] = 0;
  _Pragma("unroll 1") for (uint slab = 0; slab < slabs; ++slab) {
    await_slab(ring, slab);
    const uint stage = ring + slab % STAGES * STAGE_BYTES;
    asm volatile(HIDDEN "wgmma.fence.sync.aligned;" : SUMS : : "memory");
    UNROLLED(uint step = 0; step < 4; ++step) {
      wgmma(format, sums, descriptor(stage + item / 128 * 8192) + 2 * step,
            descriptor(stage + 16384) + 2 * step);
    }
    // This slab is left running. Once everyone has finished the one before, its stage can be filled again.
    asm volatile(HIDDEN "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0 && slab > 0 && slab + STAGES - 1 < slabs)
      request_slab(ring, left, right, slab + STAGES - 1, slabs);
  }
  asm volatile(HIDDEN "wgmma.wait_group.sync.aligned 0;" : SUMS : : "memory");

  const uint row_words = 256 * tiles_across;
  __global uint* corner = result + (128 * tile.x + item / 32 * 16) * row_words + 256 * tile.y;
  UNROLLED(uint n = 0; n < 32; ++n) store_four(corner + 8 * n, row_words, sums + 4 * n);
}

PRODUCT_KERNELS
