// What the kernels that kernels.cpp writes have in common. Each tries a batch of forms, and folds each word
// of each form's results into a digest of its own.
//
// A team is SPAN work-items, and all teams try the same operands. A work-item reads one stream of the table:
// entry stream + step % LANES of the step's window. So in LANES steps every lane meets every entry of the
// window.
#pragma OPENCL FP_CONTRACT OFF

#ifdef SUB_GROUP
#define KERNEL \
  __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), intel_reqd_sub_group_size(SUB_GROUP)))
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif

// A launch has `parts` parts of `steps` steps, and each part has fresh digests. The digest of one step is its
// result. `words` digests are kept, from `first_word` on. With `advance` 0 and a `stream_mask`, all try the
// same operands.
#define SEARCH(Entry)                                                                                     \
  __global uint *digests, __global uint2 *summaries, __global uint *scratch, __global const Entry *row_a, \
      __global const Entry *row_b, __global const Entry *row_c, const uint first_step, const uint steps,  \
      const uint parts, const uint advance, const uint first_word, const uint words, const uint stream_mask

#ifdef HAS_PTX
INLINE uint fold(uint digest, uint word) {
  asm("shf.l.wrap.b32 %0, %0, %0, 13; mad.lo.s32 %0, %0, 0x2c9277b5, %1;" : "+r"(digest) : "r"(word));
  return digest;
}

// With no shift or conversion, which might be the instruction that is wrong.
INLINE uint2 halves(ulong bits) {
  uint low, high;
  asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(bits));
  return (uint2)(low, high);
}
#else
INLINE uint2 halves(ulong bits) { return (uint2)((uint)bits, (uint)(bits >> 32)); }

// One-to-one in each argument, so no single wrong word can cancel.
INLINE uint fold(uint digest, uint word) { return (digest ^ digest >> 15) * 0x2c9277b5u + word; }
#endif

// For a lane in which fold() itself may be wrong.
#ifdef WITHOUT_FOLDING
#define FOLD(digest, word) digest = word
#else
#define FOLD(digest, word) digest = fold(digest, word)
#endif

// A work-item's position in its block, and the block's memory: eight words for each work-item.
typedef struct {
  uint lane;
  uint is_first_step;
  __local uint* in_local;
  __global uint* in_global;
  uint group_start;  // the address of the whole group's local memory
} Place;

// Forms of one work-item are shifted to other lanes from team to team. So a bad lane is outvoted even on one
// unit.
INLINE uint shift_of(uint block, uint unit, uint team) {
  if (block > 1) return 0;
  return GROUP_SIZE == SPAN && unit != UNKNOWN_UNIT ? unit + team / UNITS * 7 : team;
}

#define BEGIN(block, can_run)                                                                   \
  __local uint memory[8 * GROUP_SIZE] ON_A_LINE;                                                \
  const uint item = get_group_id(0) * GROUP_SIZE + get_local_id(0);                             \
  const uint unit = compute_unit();                                                             \
  const uint shift = shift_of(block, unit, item / SPAN);                                        \
  const uint stream = (item + shift) % SPAN;                                                    \
  const uint lane = item % (block < 32 ? 32 : block);                                           \
  Place place = {lane, 1, memory + 8 * (item % GROUP_SIZE - lane), scratch + 8 * (item - lane), \
                 (uint)(size_t)memory};                                                         \
  const bool runs = can_run;                                                                    \
  uint2 summary = 0;                                                                            \
  uint step = first_step

#define EACH_PART for (uint part = 0; runs && part < parts; ++part)
#define EACH_STEP \
  _Pragma("unroll 1") for (uint done = 0; done < steps; ++done, step += advance, place.is_first_step = 0)
#define ENTRY ((stream & stream_mask) + step / LANES * SPAN + step % LANES)
#define FIRST_B ((uint)row_b[at - place.lane])

// The two halves of a 64-bit result go to different summaries, so they cannot cancel there.
#define KEEP(all, count)                                                                               \
  _Pragma("unroll 1") for (uint word = 0; word < count; ++word) {                                      \
    summary = (uint2)(summary.y, fold(summary.x, all[word]));                                          \
    if (word - first_word < words)                                                                     \
      digests[((item / SPAN * parts + part) * words + word - first_word) * SPAN + stream] = all[word]; \
  }

// Each group says on which unit it ran, plus one, and its shift.
#define END()                                       \
  summaries[item / SPAN * SPAN + stream] = summary; \
  if (runs && get_local_id(0) == 0) {               \
    RECEIPT_WORDS[2 * get_group_id(0)] = unit + 1;  \
    RECEIPT_WORDS[2 * get_group_id(0) + 1] = shift; \
  }                                                 \
  SIGN_RECEIPT()
