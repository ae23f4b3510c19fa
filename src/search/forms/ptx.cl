// What the code in ptx.txt and matrix.txt calls. A warp has 256 words of local and of global memory: 128 for
// data, then 32 for a tensor map, then a barrier.

#define PTX(text) asm volatile(text : : : "memory")

#define SHARED_WORD(index) ((uint)(size_t)(place.in_local + (index)))
#define GLOBAL_WORD(index) ((ulong)(place.in_global + (index)))
#define OWN_SHARED SHARED_WORD(2 * place.lane)
#define OWN_GLOBAL GLOBAL_WORD(4 * place.lane)
#define MAP_WORD 128
#define ARRIVAL SHARED_WORD(160)

// With the warp's local data, its global data, its barrier, and its tensor map in global and in local memory.
#define PLACE_PTX(text)                                                                              \
  asm volatile(text                                                                                  \
               :                                                                                     \
               : "r"(SHARED_WORD(0)), "l"(GLOBAL_WORD(0)), "r"(ARRIVAL), "l"(GLOBAL_WORD(MAP_WORD)), \
                 "r"(SHARED_WORD(MAP_WORD))                                                          \
               : "memory")

#define SYNC_WARP() PTX("bar.warp.sync -1;")

// Each word of the warp's 32 lanes makes one 8 by 8 matrix.
INLINE void store_matrices(__local uint* own, uint first, uint second, uint third, uint fourth) {
  own[0] = first;
  own[32] = second;
  own[64] = third;
  own[96] = fourth;
}

// Gives the row that this lane names to ldmatrix.
INLINE uint stage_matrices(Place place, uint first, uint second, uint third, uint fourth) {
  store_matrices(place.in_local + place.lane, first, second, third, fourth);
  SYNC_WARP();
  return SHARED_WORD(4 * place.lane);
}

// A barrier that is chosen at run time would take all 16 of the group's, and fewer groups would fit on a unit.
INLINE void sync_four_warps(void) {
  asm volatile("{ .reg .pred is_first; setp.lt.u32 is_first, %0, 128; @is_first bar.sync 1, 128; @!is_first bar.sync 2, 128; }"
               :
               : "r"((uint)get_local_id(0))
               : "memory");
}

// For wgmma: matrices that are 128 bytes apart along the terms, and `row_bytes` apart from eight rows to the
// next.
INLINE ulong descriptor(uint address, ulong row_bytes) {
  PTX("fence.proxy.async.shared::cta;");
  sync_four_warps();
  return row_bytes / 16 << 32 | 8 << 16 | (address & 0x3ffff) / 16;
}

// The first of the four warps supplies B.
INLINE ulong stage_right(Place place, uint first, uint second, uint third, uint fourth) {
  sync_four_warps();
  if (place.lane < 32) store_matrices(place.in_local + 512 + place.lane, first, second, third, fourth);
  return descriptor(SHARED_WORD(512), 128);
}

INLINE ulong stage_left(Place place, uint first, uint second, uint third, uint fourth) {
  sync_four_warps();
  store_matrices(place.in_local + place.lane / 32 * 128 + place.lane % 32, first, third, second, fourth);
  return descriptor(SHARED_WORD(0), 256);
}

// The host keeps a number of four or six bits at the top of its byte. The instructions want it two bits lower, amid
// zeros.
INLINE uint fp4_bytes(uint word) { return word >> 2 & 0x3c3c3c3c; }
INLINE uint fp6_bytes(uint word) { return word >> 2 & 0x3f3f3f3f; }

// Four block scales, of sizes at which the products count beside the addend. expected_product.cpp has their twins.
INLINE uint scales_ue8m0(uint dice) { return (dice * 0x9e3779b1u >> 5 & 0x07070707) + 0x7c7c7c7c; }
INLINE uint scales_ue4m3(uint dice) { return (dice * 0x9e3779b1u >> 2 & 0x3f3f3f3f) + 0x18181818; }

INLINE bool is_elected(void) {
  uint elected;
  asm volatile("{ .reg .pred chosen; elect.sync _|chosen, -1; selp.u32 %0, 1, 0, chosen; }" : "=r"(elected));
  return elected != 0;
}

// Orders ordinary reads and writes with those of the copy engine.
INLINE void fence_copies(void) {
  PTX("fence.acq_rel.gpu; fence.proxy.async;");
  SYNC_WARP();
}

// A word for each lane is to arrive.
INLINE void expect_arrival(Place place) {
  if (place.lane == 0) {
    PLACE_PTX(
        "mbarrier.init.shared::cta.b64 [%2], 1; mbarrier.arrive.expect_tx.shared::cta.b64 _, [%2], 128;");
  }
}

// What never arrives gives wrong results, and no hang.
INLINE void await_phase(uint arrival) {
  uint done = 0;
  for (uint tries = 0; done == 0 && tries < 1024; ++tries) {
    asm volatile(
        "{ .reg .pred done; nanosleep.u32 20; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, "
        "[%1], 0;"
        " selp.u32 %0, 1, 0, done; }"
        : "=r"(done)
        : "r"(arrival)
        : "memory");
  }
}

INLINE uint await_arrival(Place place) {
  await_phase(ARRIVAL);
  const uint word = ((volatile __local uint*)place.in_local)[place.lane];
  SYNC_WARP();
  if (place.lane == 0) PLACE_PTX("mbarrier.inval.shared::cta.b64 [%2];");
  return word;
}

#define SET_FIELD(field, value) "tensormap.replace.tile." field ".shared::cta.b1024.b32 [%4], " value "; "

// OpenCL has no call that makes a tensor map, so the warp makes its own: one dimension, of its 32 global
// words.
INLINE void make_tensor_map(Place place) {
  place.in_local[MAP_WORD + place.lane] = 0;
  SYNC_WARP();
  if (place.lane == 0) {
    PLACE_PTX(
        HIDDEN "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%4], %1; " SET_FIELD("rank", "0")
            SET_FIELD("box_dim", "0, 32") SET_FIELD("global_dim", "0, 32") SET_FIELD("element_stride", "0, 1")
                SET_FIELD("elemtype", "2") SET_FIELD("interleave_layout", "0") SET_FIELD("swizzle_mode", "0")
                    SET_FIELD("fill_mode", "0"));
  }
  SYNC_WARP();
  PLACE_PTX(HIDDEN
            "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%3], "
            "[%4], 128; "
            "fence.proxy.tensormap::generic.acquire.gpu [%3], 128; cp.async.bulk.commit_group; "
            "cp.async.bulk.wait_group.read 0;");
}

INLINE void prepare_copy(Place place, bool as_tensor, uint in_global, uint in_local) {
  if (as_tensor && place.is_first_step) make_tensor_map(place);
  place.in_global[place.lane] = in_global;
  place.in_local[place.lane] = in_local;
  fence_copies();
}

INLINE uint bulk_load(Place place, bool as_tensor, uint value) {
  expect_arrival(place);
  prepare_copy(place, as_tensor, value, ~value);
  if (is_elected()) {
    if (as_tensor) {
      PLACE_PTX(
          "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%3, {0}], "
          "[%2];");
    } else {
      PLACE_PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];");
    }
  }
  return await_arrival(place);
}

INLINE uint bulk_store(Place place, bool as_tensor, bool adds, uint before, uint value) {
  prepare_copy(place, as_tensor, before, value);
  if (is_elected()) {
    if (as_tensor && adds)
      PLACE_PTX("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%3, {0}], [%0];");
    if (as_tensor && !adds)
      PLACE_PTX("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%3, {0}], [%0];");
    if (!as_tensor && adds)
      PLACE_PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%1], [%0], 128;");
    if (!as_tensor && !adds) PLACE_PTX("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 128;");
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  }
  SYNC_WARP();
  fence_copies();
  return ((volatile __global uint*)place.in_global)[place.lane];
}

// The host asks for clusters of two groups, by editing the PTX. Both have the same operands.
INLINE bool has_partner(void) {
  uint size;
  asm volatile("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
  return size == 2;
}

INLINE uint rank_in_cluster(void) {
  uint rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// The same place in the other group's local memory.
INLINE uint in_partner(Place place, uint address) {
  uint start;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(start)
      : "r"(place.group_start), "r"(rank_in_cluster() ^ 1));
  return start + (address - place.group_start);
}

#define SYNC_CLUSTER() PTX("barrier.cluster.arrive; barrier.cluster.wait;")

// A word that comes from the group's own memory has a wrong last bit.
INLINE uint load_from_partner(Place place, uint value) {
  place.in_local[place.lane] = value ^ rank_in_cluster();
  SYNC_CLUSTER();
  asm volatile("ld.shared::cluster.b32 %0, [%1];"
               : "=r"(value)
               : "r"(in_partner(place, SHARED_WORD(place.lane)))
               : "memory");
  SYNC_CLUSTER();
  return value ^ rank_in_cluster() ^ 1;
}

INLINE uint store_to_partner(Place place, uint value) {
  place.in_local[place.lane] = ~value;
  expect_arrival(place);
  SYNC_CLUSTER();
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               :
               : "r"(in_partner(place, SHARED_WORD(place.lane))), "r"(value ^ rank_in_cluster()),
                 "r"(in_partner(place, ARRIVAL))
               : "memory");
  value = await_arrival(place);
  SYNC_CLUSTER();
  return value ^ rank_in_cluster() ^ 1;
}
