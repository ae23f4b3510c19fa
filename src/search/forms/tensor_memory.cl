// The forms that use the tensor memory of Blackwell for data centres. A unit has 512 columns of it, each with a
// word for 128 work-items. expected_product.cpp has the host's model of the product.

// A test emulates the instructions, so they stand together here.
#ifdef HAS_PTX
#define WITH_ADDRESS(text, address) asm volatile(HIDDEN text : : "r"(address) : "memory")

// Taking waits while too few columns are free. Those who hold them wait for nothing without a bound, so that ends.
#define HOLD_TENSOR_MEMORY(columns)                                                           \
  __local uint tensor_start;                                                                  \
  if (get_local_id(0) < WARP) {                                                               \
    WITH_ADDRESS("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], " #columns ";" \
                 "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;",                \
                 (uint)(size_t)&tensor_start);                                                \
  }                                                                                           \
  AMID_TENSOR_FENCES(barrier(CLK_LOCAL_MEM_FENCE))

#define FREE_TENSOR_MEMORY(columns)                 \
  AMID_TENSOR_FENCES(barrier(CLK_LOCAL_MEM_FENCE)); \
  if (get_local_id(0) < WARP) WITH_ADDRESS("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, " #columns ";", tensor_start)

#define AMID_TENSOR_FENCES(meeting)                 \
  PTX(HIDDEN "tcgen05.fence::before_thread_sync;"); \
  meeting;                                          \
  PTX(HIDDEN "tcgen05.fence::after_thread_sync;")

// Four columns from `address` on.
INLINE void tensor_store(uint address, uint4 words) {
  asm volatile(HIDDEN "tcgen05.st.sync.aligned.32x32b.x4.b32 [%0], {%1, %2, %3, %4}; tcgen05.wait::st.sync.aligned;"
               :
               : "r"(address), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
               : "memory");
}

INLINE uint4 tensor_load(uint address) {
  uint4 words;
  asm volatile(HIDDEN "tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0, %1, %2, %3}, [%4]; tcgen05.wait::ld.sync.aligned;"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(address)
               : "memory");
  return words;
}

// The matrix unit then sees what the four warps wrote before, and they see its results.
INLINE void meet_for_product(void) {
  PTX("fence.proxy.async.shared::cta;");
  AMID_TENSOR_FENCES(sync_four_warps());
}

#define OPEN_ARRIVAL(arrival) WITH_ADDRESS("mbarrier.init.shared::cta.b64 [%0], 1;", arrival)
#define CLOSE_ARRIVAL(arrival) WITH_ADDRESS("mbarrier.inval.shared::cta.b64 [%0];", arrival)
#define START_PRODUCT(kind, sums, left, right, shape, arrival)                                          \
  asm volatile(HIDDEN "{ .reg .pred adds; setp.eq.u32 adds, 0, 0;"                                      \
                      "tcgen05.mma.cta_group::1.kind::" #kind " [%0], %1, %2, %3, adds;"                \
                      "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%4]; }"   \
               :                                                                                        \
               : "r"(sums), "l"(left), "l"(right), "r"(shape), "r"(arrival)                             \
               : "memory")
#endif

// Each four warps of a group have half of its columns, and a warp reaches only its own quarter of a column.
INLINE uint half_of_columns(uint start, uint columns) { return start + (uint)get_local_id(0) / 128 * columns / 2; }
INLINE uint own_quarter(Place place) { return place.lane / 32 * 32 << 16; }

// All is written before any is read, so a wrong address shows as well as a wrong bit.
INLINE uint errors_in_tensor_memory(Place place, uint start, uint key) {
  const uint own = half_of_columns(start, 512) + own_quarter(place);
#pragma unroll 1
  for (uint column = 0; column < 256; column += 4) tensor_store(own + column, random_vector(key, column));
  meet_for_product();
  uint wrong = 0;
#pragma unroll 1
  for (uint column = 0; column < 256; column += 4) wrong |= wrong_bits(tensor_load(own + column), key, column);
  return wrong;
}

// Of the four warps' local words. Eight rows of 16 bytes make a tile of 32 words.
#define RIGHT_WORD 576
#define PRODUCT_ARRIVAL SHARED_WORD(704)

// The tile of the later terms follows that of the first, and the next eight rows begin `row_bytes` on.
INLINE ulong tensor_descriptor(uint address, ulong row_bytes) {
  return 1UL << 46 | row_bytes / 16 << 32 | 128 / 16 << 16 | (address & 0x3ffff) / 16;
}

// Row i of A is the `a` of work-items i and i + 8. B's 16 columns are four, repeated: column j is the `b` of
// work-items j and j + 4.
INLINE void stage_product(Place place, uint sums, uint4 a, uint4 b, uint4 c) {
  meet_for_product();
  vstore4(a, place.lane, place.in_local);
  if (place.lane < 8) {
    vstore4(a, 128 + place.lane, place.in_local);
    for (uint copy = 0; copy < 4; ++copy)
      vstore4(b, copy / 2 * 16 + place.lane / 4 * 8 + copy % 2 * 4 + place.lane % 4, place.in_local + RIGHT_WORD);
  }
  if (place.lane == 0) OPEN_ARRIVAL(PRODUCT_ARRIVAL);
  SYNC_WARP();
  for (uint column = 0; column < 16; column += 4) tensor_store(sums + own_quarter(place) + column, c);
  meet_for_product();
}

// The four copies of each result, as one that is right only if they all are.
INLINE uint4 collect_product(Place place, uint sums) {
  await_phase(PRODUCT_ARRIVAL);
  SYNC_WARP();
  meet_for_product();
  if (place.lane == 0) CLOSE_ARRIVAL(PRODUCT_ARRIVAL);
  SYNC_WARP();
  const uint own = sums + own_quarter(place);
  const uint4 three = tensor_load(own) ^ tensor_load(own + 4) ^ tensor_load(own + 8);
  const uint4 fourth = tensor_load(own + 12);
  return three ^ as_uint4(three != fourth);
}

// The instruction's numbers for the types of the operands and of the sums, and 128 rows by 16 columns.
#define PRODUCT_SHAPE(operands, sums) (128 / 16 << 24 | 16 / 8 << 17 | operands << 10 | operands << 7 | sums << 4)

#define TENSOR_PRODUCT(name, kind, operands, sums_type)                                               \
  INLINE uint4 tensor_product_##name(Place place, uint start, uint4 a, uint4 b, uint4 c) {            \
    const uint sums = half_of_columns(start, 64);                                                     \
    stage_product(place, sums, a, b, c);                                                              \
    if (place.lane == 0) {                                                                            \
      START_PRODUCT(kind, sums, tensor_descriptor(SHARED_WORD(0), 128),                               \
                    tensor_descriptor(SHARED_WORD(RIGHT_WORD), 256), PRODUCT_SHAPE(operands, sums_type), \
                    PRODUCT_ARRIVAL);                                                                 \
    }                                                                                                 \
    return collect_product(place, sums);                                                              \
  }
TENSOR_PRODUCT(f16, f16, 0, 1)
TENSOR_PRODUCT(bf16, f16, 1, 1)
TENSOR_PRODUCT(tf32, tf32, 2, 1)
TENSOR_PRODUCT(e4m3, f8f6f4, 0, 1)
TENSOR_PRODUCT(e5m2, f8f6f4, 1, 1)
TENSOR_PRODUCT(s8, i8, 1, 2)
