// Times the way from each compute unit to the slice of the L2 cache that serves an address. For NVIDIA only.

// It takes an atomic, since a plain read leaves a copy in the reader's half of the cache and so times the wrong
// slice. `zero` comes from the host, so that the word keeps its value and the compiler cannot know that. The
// store waits for the answer, and the clock waits for the store.
INLINE uint time_atomic(__global uint* word, uint zero, volatile __local uint* answer) {
  uint start, held, end;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(start) : : "memory");
  asm volatile("atom.global.or.b32 %0, [%1], %2;" : "=r"(held) : "l"(word), "r"(zero) : "memory");
  *answer = held;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(end) : : "memory");
  return end - start;
}

// The list of words and the readings lie in the card's memory too, which is known to be faulty. So a reading's
// upper half vouches for its cycles, and for the word that was timed.
INLINE uint sealed(uint cycles, ulong word) {
  return cycles | ((uint)word + cycles * 0x85ebca6bu) * 0x9e3779b1u >> 16 << 16;
}

// A group is one work-item, and the first on each unit fills that unit's row of `readings`. The units start at
// different places in the list, so that they do not queue at one slice. The first try waits for the memory and
// for the page's translation, so only the quickest counts.
__kernel void fingerprint(__global uint* buffer, const ulong buffer_words, const __global ulong* words,
                          const uint count, const uint units, const uint tries, const uint zero,
                          __global uint* readings, RECEIPT) {
  volatile __local uint answer;
  const uint unit = compute_unit();
  if (unit < units && atomic_inc(RECEIPT_WORDS + unit) == 0) {
    for (uint step = 0; step < count; ++step) {
      const uint index = (step + unit * count / units) % count;
      const ulong word = min(words[index], buffer_words - 1);
      uint quickest = 0xffff;
#pragma unroll 1
      for (uint attempt = 0; attempt < tries; ++attempt)
        quickest = min(quickest, time_atomic(buffer + word, zero, &answer));
      readings[unit * count + index] = sealed(quickest, word);
    }
  }
  SIGN_RECEIPT();
}
