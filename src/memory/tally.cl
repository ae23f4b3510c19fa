// Counts wrong words exactly, and fast enough that a card with every word wrong takes about the usual time.
// A work-item counts all 32 bit positions at once, in binary counters laid across eight words. Its group then
// sums in local memory, and adds to the launch's record. record.hpp has the host's view of that record.

#define RECORD_WORDS 0
#define RECORD_LOWEST 1  // the complement of the lowest word index, so that it can start as zero
#define RECORD_HIGHEST 2
#define RECORD_LISTED 3
#define RECORD_AS_ONE 4
#define RECORD_AS_ZERO 36
#define RECORD_SAMPLE 68
#define SAMPLE_LENGTH 16
#define RECORD_LIST 84  // pairs of a word index and the word that was read
#define LIST_LENGTH 16
#define RECORD_LENGTH (RECORD_LIST + 2 * LIST_LENGTH)

// Holds up to 255 in each bit position.
typedef struct {
  uint plane[8];
} BitCounts;

typedef struct {
  BitCounts as_one, as_zero;
  uint words, lowest, highest;
  // The list holds the first wrong words that were met, which lie side by side. The sample holds those whose
  // hashes are highest, which the host can undo. With the launch's origin in it, each launch draws other places.
  uint origin, drawn;
  bool listing;
} Tally;

INLINE void start_tally(Tally* tally, __local uint* group) {
#pragma unroll
  for (int plane = 0; plane < 8; ++plane) tally->as_one.plane[plane] = tally->as_zero.plane[plane] = 0;
  tally->words = tally->highest = tally->origin = tally->drawn = 0;
  tally->lowest = UINT_MAX;
  tally->listing = true;
  for (uint word = get_local_id(0); word < RECORD_LIST; word += get_local_size(0)) group[word] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A full adder in each bit position. Returns the carries.
INLINE uint add_two(uint* plane, uint first, uint second) {
  const uint partial = *plane ^ first;
  const uint carries = (*plane & first) | (partial & second);
  *plane = partial ^ second;
  return carries;
}

INLINE uint add_four(BitCounts* counts, uint4 words) {
  const uint first = add_two(&counts->plane[0], words.x, words.y);
  const uint second = add_two(&counts->plane[0], words.z, words.w);
  return add_two(&counts->plane[1], first, second);
}

INLINE uint add_eight(BitCounts* counts, uint4 low, uint4 high) {
  const uint first = add_four(counts, low);
  const uint second = add_four(counts, high);
  return add_two(&counts->plane[2], first, second);
}

INLINE void add_sixteen(BitCounts* counts, uint4 a, uint4 b, uint4 c, uint4 d) {
  const uint first = add_eight(counts, a, b);
  const uint second = add_eight(counts, c, d);
  uint carries = add_two(&counts->plane[3], first, second);
#pragma unroll
  for (int plane = 4; plane < 8; ++plane) carries = add_two(&counts->plane[plane], carries, 0);
}

INLINE void list_word(Tally* tally, __local uint* group, uint index, uint actual, uint wrong) {
  if (wrong == 0 || !tally->listing) return;
  const uint slot = atomic_inc(group + RECORD_LISTED);
  tally->listing = slot < LIST_LENGTH;
  if (slot < LIST_LENGTH) {
    group[RECORD_LIST + 2 * slot] = index;
    group[RECORD_LIST + 2 * slot + 1] = actual;
  }
}

INLINE void locate(Tally* tally, __local uint* group, uint vector, uint4 actual, uint4 wrong) {
  const uint4 bad = min(wrong, (uint4)(1));
  const uint count = bad.x + bad.y + bad.z + bad.w;
  if (count == 0) return;
  tally->words += count;
  const uint first = 4 * vector + (bad.x ? 0 : bad.y ? 1 : bad.z ? 2 : 3);
  tally->lowest = min(tally->lowest, first);
  tally->drawn = max(tally->drawn, (tally->origin + first + 1) * 0x85ebca6bu);
  tally->highest = max(tally->highest, 4 * vector + (bad.w ? 3 : bad.z ? 2 : bad.y));
  if (!tally->listing) return;
  list_word(tally, group, 4 * vector, actual.x, wrong.x);
  list_word(tally, group, 4 * vector + 1, actual.y, wrong.y);
  list_word(tally, group, 4 * vector + 2, actual.z, wrong.z);
  list_word(tally, group, 4 * vector + 3, actual.w, wrong.w);
}

// A work-item may compare at most 15 quads.
INLINE void compare(Tally* tally, __local uint* group, uint4 places, Quad actual, Quad expected) {
  const Quad wrong = {actual.a ^ expected.a, actual.b ^ expected.b, actual.c ^ expected.c,
                      actual.d ^ expected.d};
  const uint4 merged = wrong.a | wrong.b | wrong.c | wrong.d;
  if ((merged.x | merged.y | merged.z | merged.w) == 0) return;
  add_sixteen(&tally->as_one, wrong.a & actual.a, wrong.b & actual.b, wrong.c & actual.c, wrong.d & actual.d);
  add_sixteen(&tally->as_zero, wrong.a & ~actual.a, wrong.b & ~actual.b, wrong.c & ~actual.c,
              wrong.d & ~actual.d);
  locate(tally, group, places.x, actual.a, wrong.a);
  locate(tally, group, places.y, actual.b, wrong.b);
  locate(tally, group, places.z, actual.c, wrong.c);
  locate(tally, group, places.w, actual.d, wrong.d);
}

// Neighbouring work-items start at different bit positions, so that their atomics do not meet.
INLINE void share_counts(const BitCounts* counts, __local uint* histogram) {
  const uint lane = get_local_id(0);
  for (uint step = 0; step < 8; ++step) {
    const uint bit = (lane + step) & 7;
    uint bytes = 0;  // the counts of bit, bit + 8, bit + 16 and bit + 24
#pragma unroll
    for (int plane = 0; plane < 8; ++plane) bytes += ((counts->plane[plane] >> bit) & 0x01010101u) << plane;
    if (bytes == 0) continue;
#pragma unroll
    for (uint turn = 0; turn < 4; ++turn) {
      const uint shift = (lane + 8 * turn) & 24;
      atomic_add(histogram + shift + bit, (bytes >> shift) & 255);
    }
  }
}

INLINE void finish_tally(const Tally* tally, __local uint* group, __global uint* record) {
  if (tally->words != 0) {
    share_counts(&tally->as_one, group + RECORD_AS_ONE);
    share_counts(&tally->as_zero, group + RECORD_AS_ZERO);
    atomic_add(group + RECORD_WORDS, tally->words);
    atomic_max(group + RECORD_LOWEST, ~tally->lowest);
    atomic_max(group + RECORD_HIGHEST, tally->highest);
    atomic_max(group + RECORD_SAMPLE + mul_hi(tally->drawn * 0x9e3779b1u, (uint)SAMPLE_LENGTH), tally->drawn);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (group[RECORD_WORDS] == 0) return;
  for (uint word = RECORD_AS_ONE + get_local_id(0); word < RECORD_LIST; word += get_local_size(0)) {
    if (group[word] == 0) continue;
    if (word < RECORD_SAMPLE) {
      atomic_add(record + word, group[word]);
    } else {
      atomic_max(record + word, group[word]);
    }
  }
  if (get_local_id(0) != 0) return;
  atomic_add(record + RECORD_WORDS, group[RECORD_WORDS]);
  atomic_max(record + RECORD_LOWEST, group[RECORD_LOWEST]);
  atomic_max(record + RECORD_HIGHEST, group[RECORD_HIGHEST]);
  const uint listed = min(group[RECORD_LISTED], (uint)LIST_LENGTH);
  const uint first = atomic_add(record + RECORD_LISTED, listed);
  for (uint slot = first; slot < min(first + listed, (uint)LIST_LENGTH); ++slot) {
    record[RECORD_LIST + 2 * slot] = group[RECORD_LIST + 2 * (slot - first)];
    record[RECORD_LIST + 2 * slot + 1] = group[RECORD_LIST + 2 * (slot - first) + 1];
  }
}
