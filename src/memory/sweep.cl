// The kernels of every memory check. A launch covers at most 2^30 words of one buffer, in whole work-groups.
// In each of `rounds` rounds a work-item has four 16-byte vectors in flight, which is what it takes to fill
// the memory bus while reading and writing.

#define SWEEP                                                                                           \
  __global uint4 *buffer, const ulong first_vector, const ulong origin, const uint8 pattern, const uint rounds, \
      const uint descending, const uint2 option, RECEIPT

// The four vectors of this work-item and round, counted from the launch's start.
INLINE uint4 places_of(uint round, uint rounds, uint descending) {
  const uint size = get_local_size(0);
  const uint step = (uint)get_group_id(0) * rounds + round;
  const uint block = descending ? (uint)get_num_groups(0) * rounds - 1 - step : step;
  return (4 * block + LANES) * size + (uint)get_local_id(0);
}

INLINE Quad load_quad(const __global uint4* memory, uint4 places) {
  const Quad quad = {memory[places.x], memory[places.y], memory[places.z], memory[places.w]};
  return quad;
}

INLINE void store_quad(__global uint4* memory, uint4 places, Quad quad, uint inversion) {
  memory[places.x] = quad.a ^ inversion;
  memory[places.y] = quad.b ^ inversion;
  memory[places.z] = quad.c ^ inversion;
  memory[places.w] = quad.d ^ inversion;
}

__kernel void sweep_write(SWEEP) {
  for (uint round = 0; round < rounds; ++round) {
    const uint4 places = places_of(round, rounds, descending);
    store_quad(buffer + first_vector, places, pattern_quad(pattern, origin, places), 0);
  }
  SIGN_RECEIPT();
}

// A permutation of the launch's 64-byte lines, whose number is a power of two.
INLINE uint4 scattered(uint4 places, uint rounds, uint2 key) {
  const uint mask = (uint)get_global_size(0) * rounds - 1;
  uint4 line = ((places >> 2) * (key.x | 1) + key.y) & mask;
  line = ((line ^ (line >> 7)) * 0x9e3779b9u) & mask;
  return line << 2 | (places & 3);
}

#define READ_SWEEP(name, rewrites, scatters)                                    \
  __kernel void name(SWEEP) {                                                   \
    __local uint group[RECORD_LENGTH];                                          \
    Tally tally;                                                                \
    start_tally(&tally, group);                                                 \
    tally.origin = (uint)origin;                                                \
    for (uint round = 0; round < rounds; ++round) {                             \
      uint4 places = places_of(round, rounds, descending);                      \
      if (scatters) places = scattered(places, rounds, option);                 \
      const Quad actual = load_quad(buffer + first_vector, places);             \
      const Quad expected = pattern_quad(pattern, origin, places);              \
      compare(&tally, group, places, actual, expected);                         \
      if (rewrites) store_quad(buffer + first_vector, places, expected, ~0u);   \
    }                                                                           \
    finish_tally(&tally, group, RECEIPT_WORDS);                                 \
    SIGN_RECEIPT();                                                             \
  }

READ_SWEEP(sweep_verify, false, false)
READ_SWEEP(sweep_invert, true, false)
READ_SWEEP(sweep_scatter, false, true)

// A write that leaves a hole in a sector waits for the memory system to fetch the rest. Loading those
// vectors first, four at a time, takes that wait off the stores.
INLINE uint4 load_if_holed(const __global uint4* vector, uint4 chosen) {
  return (chosen.x | chosen.y | chosen.z | chosen.w) != (chosen.x & chosen.y & chosen.z & chosen.w) ? *vector : (uint4)(0);
}

INLINE void store_lanes(__global uint4* vector, uint4 chosen, uint word) {
  __global uint* words = (__global uint*)vector;
  if (chosen.x & chosen.y & chosen.z & chosen.w) {
    *vector = (uint4)(word);
  } else {
    if (chosen.x) words[0] = word;
    if (chosen.y) words[1] = word;
    if (chosen.z) words[2] = word;
    if (chosen.w) words[3] = word;
  }
}

// Writes only the victims of a modulo pattern (option.x is 0), or only the rest (all ones).
__kernel void sweep_write_some(SWEEP) {
  __global uint4* memory = buffer + first_vector;
  const uint word = pattern.s0 ^ pattern.s5 ^ option.x;
  for (uint round = 0; round < rounds; ++round) {
    const uint4 places = places_of(round, rounds, descending);
    const Quad chosen = {victim_lanes(pattern, places.x) ^ option.x, victim_lanes(pattern, places.y) ^ option.x,
                         victim_lanes(pattern, places.z) ^ option.x, victim_lanes(pattern, places.w) ^ option.x};
    const uint4 held = load_if_holed(memory + places.x, chosen.a) ^ load_if_holed(memory + places.y, chosen.b) ^
                       load_if_holed(memory + places.z, chosen.c) ^ load_if_holed(memory + places.w, chosen.d);
    // Only keeps the loads from being dropped: it takes 96 bits to match.
    if (held.x == token && held.y == token + 1 && held.z == token + 2) atomic_inc(RECEIPT_WORDS);
    store_lanes(memory + places.x, chosen.a, word);
    store_lanes(memory + places.y, chosen.b, word);
    store_lanes(memory + places.z, chosen.c, word);
    store_lanes(memory + places.w, chosen.d, word);
  }
  SIGN_RECEIPT();
}

// Each vector changes places with the one whose index differs in the bits of option.x. option.y is the
// highest of those bits. A work-item owns both ends of two exchanges.
__kernel void sweep_exchange(SWEEP) {
  for (uint round = 0; round < rounds; ++round) {
    const uint size = get_local_size(0);
    const uint first_pair = 2 * ((uint)get_group_id(0) * rounds + round) * size + (uint)get_local_id(0);
    const uint2 pairs = (uint2)(first_pair, first_pair + size);
    const uint2 lower = pairs + (pairs & ~(option.y - 1));
    const uint4 places = (uint4)(lower, lower ^ option.x);
    store_quad(buffer + first_vector, places.zwxy, load_quad(buffer + first_vector, places), 0);
  }
  SIGN_RECEIPT();
}

// Pulls data through the caches. It judges nothing; the atomic only keeps the loads from being dropped.
__kernel void sweep_stream(SWEEP) {
  uint4 sum = 0;
  for (uint round = 0; round < rounds; ++round) {
    const Quad quad = load_quad(buffer + first_vector, places_of(round, rounds, descending));
    sum += quad.a ^ (quad.b + quad.c) ^ (quad.d << 1);
  }
  if (sum.x + (sum.y ^ sum.z) + sum.w == token) atomic_inc(RECEIPT_WORDS);
  SIGN_RECEIPT();
}

// The address walk gives each MiB a work-group, and visits 38 of its words: the first, the last, and each
// word whose address differs from one of those two in one bit.
#define WALK_BLOCK_WORDS (1u << 18)
#define WALK_CELLS 38

INLINE uint walked_word(uint cell) {
  const uint from_first = (1u << (cell / 2)) >> 1;
  return (uint)get_group_id(0) * WALK_BLOCK_WORDS + (cell % 2 ? WALK_BLOCK_WORDS - 1 - from_first : from_first);
}

INLINE uint4 walked_lane(uint index) { return as_uint4(LANES == index % 4); }

__kernel void walk_write(SWEEP) {
  for (uint cell = get_local_id(0); cell < WALK_CELLS; cell += get_local_size(0)) {
    const uint index = walked_word(cell);
    const uint4 lane = pattern_words(pattern.s4, pattern, origin, index / 4) & walked_lane(index);
    ((__global uint*)(buffer + first_vector))[index] = lane.x | lane.y | lane.z | lane.w;
  }
  SIGN_RECEIPT();
}

__kernel void walk_verify(SWEEP) {
  __local uint group[RECORD_LENGTH];
  Tally tally;
  start_tally(&tally, group);
  for (uint cell = get_local_id(0); cell < WALK_CELLS; cell += get_local_size(0)) {
    const uint index = walked_word(cell);
    const uint word = ((const __global uint*)(buffer + first_vector))[index];
    const uint4 words = pattern_words(pattern.s4, pattern, origin, index / 4);
    const Quad actual = {word & walked_lane(index), (uint4)(0), (uint4)(0), (uint4)(0)};
    const Quad expected = {words & walked_lane(index), (uint4)(0), (uint4)(0), (uint4)(0)};
    compare(&tally, group, (uint4)(index / 4), actual, expected);
  }
  finish_tally(&tally, group, RECEIPT_WORDS);
  SIGN_RECEIPT();
}
