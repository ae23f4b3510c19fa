// Reads a few lines over and over. It follows pattern.cl.

#define LINE_VECTORS 8
#define LINES \
  __global uint4 *buffer, const ulong first_vector, const uint lines, const uint stride, const uint key

// Each 32 work-items take lines that are `stride` apart, from a place that the key chooses. No two take the
// same. `lines` and `stride` are powers of two.
INLINE ulong own_line(uint lines, uint stride, uint key) {
  const uint item = get_global_id(0);
  const uint place = (item / 32 * (mix_bits(key) | 1) + key) % (lines / 32);
  return (place / stride * 32 + item % 32) * stride + place % stride;
}

// The compiler cannot know that `zero` is, so each read waits for the last. Reads in flight together would be
// answered together.
__kernel void hammer_read(LINES, const uint reads, const uint zero, RECEIPT) {
  volatile __global uint* word =
      (__global uint*)(buffer + first_vector + LINE_VECTORS * own_line(lines, stride, key));
  for (uint read = 0; read < reads; ++read) {
#ifdef DROPS_LINES
    asm volatile("discard.global.L2 [%0], 128;" : : "l"((ulong)word) : "memory");
#endif
    word += *word & zero;
  }
  SIGN_RECEIPT();
}

// PTX promises nothing of a dropped line's data, so the lines are written again.
__kernel void hammer_restore(LINES, const ulong origin, const uint8 pattern, RECEIPT) {
  const ulong first = LINE_VECTORS * own_line(lines, stride, key);
  for (uint vector = 0; vector < LINE_VECTORS; ++vector) {
    buffer[first_vector + first + vector] = pattern_words(KIND_RANDOM, pattern, origin + 4 * first, vector);
  }
  SIGN_RECEIPT();
}
