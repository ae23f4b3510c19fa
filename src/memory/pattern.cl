// The twin of pattern.cpp. A pattern is four terms (s0 to s3), its kind, an inversion and an exchange.

#define KIND_WORDS 0
#define KIND_ADDRESS 1
#define KIND_RANDOM 2
#define KIND_BACKGROUND 3
#define KIND_MODULO 4

#define LANES ((uint4)(0, 1, 2, 3))

INLINE uint mix_bits(uint value) {
  value = (value ^ (value >> 16)) * 0x85ebca6bu;
  value = (value ^ (value >> 13)) * 0xc2b2ae35u;
  return value ^ (value >> 16);
}

INLINE uint spread(uint low, uint high, uint8 pattern) {
  return (low ^ pattern.s0) * 0x2c9277b5u + high * 0x5f356495u + pattern.s1;
}

// All ones in the lanes of the launch's vector `vector` that are victims of a modulo pattern.
INLINE uint4 victim_lanes(uint8 pattern, uint vector) {
  const uint period = pattern.s1;
  uint4 place = (pattern.s3 + 4 * vector) % period + LANES;
  // The period is at least 2, so two steps bring every lane into range.
  place = min(place, place - period);
  place = min(place, place - period);
  return as_uint4(place < pattern.s2);
}

// The four words of the launch's vector `vector`. `origin` is the region's index of the launch's first word.
// No launch crosses a multiple of 2^32 words, so the index's high half is the same throughout.
INLINE uint4 pattern_words(uint kind, uint8 pattern, ulong origin, uint vector) {
  const uint low = ((uint)origin + 4 * vector) ^ pattern.s6;
  const uint high = (uint)(origin >> 32);
  uint4 words;
  if (kind == KIND_WORDS) {
    words = rotate(select(pattern.s0000, pattern.s1111, ((low + LANES) & pattern.s3) != 0u),
                   (low + LANES) & pattern.s2);
  } else if (kind == KIND_ADDRESS) {
    const uint top = (uint)((origin + 4 * vector) >> 30);
    words = (uint4)(4 * low, top, 4 * low + 8, top);
  } else if (kind == KIND_RANDOM) {
    // One full mix serves four words, which keeps the fastest cards bound by memory.
    const uint mixed = mix_bits(spread(low & pattern.s2, high & pattern.s3, pattern));
    words = (uint4)(mixed) * (uint4)(0x9e3779b9u, 0x7feb352du, 0x846ca68bu, 0xd35a2d97u);
    words ^= words >> 15;
  } else if (kind == KIND_BACKGROUND) {
    const uint sector = 0u - (mix_bits(spread(low & ~7u, high, pattern)) >> 31);
    words = pattern.s2 ^ sector ^ as_uint4(((low + LANES) & pattern.s3) != 0u);
  } else {
    words = ~pattern.s0 ^ victim_lanes(pattern, vector);
  }
  return words ^ pattern.s5;
}

// A work-item's four vectors of one round.
typedef struct {
  uint4 a, b, c, d;
} Quad;

#define QUAD_OF_KIND(kind)                                   \
  do {                                                       \
    quad.a = pattern_words(kind, pattern, origin, places.x); \
    quad.b = pattern_words(kind, pattern, origin, places.y); \
    quad.c = pattern_words(kind, pattern, origin, places.z); \
    quad.d = pattern_words(kind, pattern, origin, places.w); \
  } while (0)

// Branches on the kind once for all four.
INLINE Quad pattern_quad(uint8 pattern, ulong origin, uint4 places) {
  Quad quad;
  if (pattern.s4 == KIND_RANDOM) {
    QUAD_OF_KIND(KIND_RANDOM);
  } else if (pattern.s4 == KIND_WORDS) {
    QUAD_OF_KIND(KIND_WORDS);
  } else if (pattern.s4 == KIND_BACKGROUND) {
    QUAD_OF_KIND(KIND_BACKGROUND);
  } else if (pattern.s4 == KIND_ADDRESS) {
    QUAD_OF_KIND(KIND_ADDRESS);
  } else {
    QUAD_OF_KIND(KIND_MODULO);
  }
  return quad;
}
