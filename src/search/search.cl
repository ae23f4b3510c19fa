// What the kernels that kernels.cpp writes have in common. Each tries a batch of forms, and folds each word
// of each form's results into a digest of its own.
//
// A work-item reads one stream of the table: entry stream + step % LANES of the step's window. So in LANES steps
// every lane meets every entry of the window.

#ifdef SUB_GROUP
#define KERNEL \
  __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), intel_reqd_sub_group_size(SUB_GROUP)))
#elif defined(HAS_PTX) && !defined(STATES_GROUP_SIZE)
// NVIDIA's assembler ignores the limit on registers for a kernel that states its group's size.
#define KERNEL __kernel
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif

// A launch has `parts` parts of `steps` steps, and each part has fresh digests. The digest of one step is its
// result. `words` digests are kept, from `first_word` on. With `advance` 0 and a `stream_mask`, all try the
// same operands.
#define SEARCH(Entry)                                                                                     \
  __global uint *digests, __global uint *scratch, __global const Entry *row_a, __global const Entry *row_b, \
      __global const Entry *row_c, const uint first_step, const uint steps, const uint parts,             \
      const uint advance, const uint first_word, const uint words, const uint stream_mask, COMPANY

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

#define EACH_SEAT                                                                                               \
  __local uint memory[8 * GROUP_SIZE] ON_A_LINE;                                                                \
  Group group = take_seat(RECEIPT_WORDS);                                                                       \
  _Pragma("unroll 1") for (uint left = seats_to_fill(group.seat, circumstances, turn, RECEIPT_WORDS); left > 0; \
                           --left, group.seat = (group.seat + STAYING_GROUPS) % SEATS)

// A group that keeps company does so here, leaves its answers in its scratch words, and then has no steps to do.
#define BEGIN(block, can_run)                                                                      \
  const uint role = role_of(group.seat, circumstances, turn);                                      \
  const uint item = get_local_id(0);                                                               \
  const uint shift = role == SEARCHES ? shift_of(group, block) : 0;                                \
  const uint stream = group.seat * GROUP_SIZE + (item + shift) % GROUP_SIZE;                       \
  const uint lane = item % (block < 32 ? 32 : block);                                              \
  __global GroupRecord* const record = record_at(RECEIPT_WORDS, group.team * SEATS + group.seat);  \
  __global uint* const own_scratch = scratch + 8 * GROUP_SIZE * (group.team * SEATS + group.seat); \
  if (item == 0) record->shift = shift;                                                            \
  if (item % WARP == 0) record->slots_plus_one[item / WARP] = warp_slot() + 1;                     \
  uint2 summary = 0;                                                                               \
  if (role != SEARCHES) {                                                                          \
    summary = keep_company(group, role, RECEIPT_WORDS, COMPANY_ARGUMENTS);                         \
    vstore2(summary, item, own_scratch);                                                           \
    atomic_or(&record->wrong_in_company, summary.y);                                               \
  } else if (is_mixed(circumstances)) {                                                            \
    await_company(RECEIPT_WORDS);                                                                  \
  }                                                                                                \
  Place place = {lane, 1, memory + 8 * (item - lane), own_scratch + 8 * (item - lane),             \
                 (uint)(size_t)memory};                                                            \
  const uint own_steps = role == SEARCHES ? steps : 0;                                             \
  const bool runs = can_run;                                                                       \
  uint step = first_step

#define EACH_PART for (uint part = 0; runs && part < parts; ++part)
#define NEXT_STEP ++done, step += advance, place.is_first_step = 0
#define EACH_STEP _Pragma("unroll 1") for (uint done = 0; done < own_steps; NEXT_STEP)

// With DIVERGENCE, each work-item takes up to three steps, waits for the rest of its warp, and draws again. It
// does the same steps in the same order as without.
INLINE uint pace(uint circumstances, uint dice, uint left) {
  return (circumstances & DIVERGENCE) != 0 ? min(dice >> 30, left) : left;
}
#define EACH_STEP_APART                                                                                \
  _Pragma("unroll 1") for (uint done = 0, dice = item * 0x2c9277b5u + step; done < own_steps;          \
                           dice = dice * 0x01000193u + 0x61c88647u)                                    \
      _Pragma("unroll 1") for (const uint end = done + pace(circumstances, dice, own_steps - done); done < end; NEXT_STEP)

#define ENTRY ((stream & stream_mask) + step / LANES * SPAN + step % LANES)
#define FIRST_B ((uint)row_b[at - place.lane])

// The two halves of a 64-bit result go to different summaries, so they cannot cancel there.
#define KEEP(all, count)                                                                              \
  _Pragma("unroll 1") for (uint word = 0; word < count; ++word) {                                     \
    summary = (uint2)(summary.y, fold(summary.x, all[word]));                                         \
    if (word - first_word < words)                                                                    \
      digests[((group.team * parts + part) * words + word - first_word) * SPAN + stream] = all[word]; \
  }

#define END()                                                                                  \
  if (role == SEARCHES && is_mixed(circumstances)) count_warp(RECEIPT_WORDS + FINISHED_WARPS); \
  add_summary(record->summary, summary.x, stream);                                             \
  add_summary(record->summary + 1, summary.y, stream);                                         \
  if (runs && item == 0) record->unit_plus_one = compute_unit() + 1
