// The work that keeps the search company in a mixed launch. Of every four seats, one multiplies matrices and one
// reads memory, until the other two have finished their search. inputs.hpp is the host's half.

// The bits of `circumstances`.
#define DIVERGENCE 1
#define PRODUCTS 2
#define MEMORY_TRAFFIC 4
#define LEAVES_ROOM 8

#define MULTIPLIES 0
#define READS_MEMORY 1
#define SEARCHES 2

INLINE bool is_mixed(uint circumstances) { return (circumstances & (PRODUCTS | MEMORY_TRAFFIC)) != 0; }
INLINE uint role_of(uint seat, uint circumstances, uint turn) {
  return is_mixed(circumstances) ? min((seat + turn) % 4, (uint)SEARCHES) : SEARCHES;
}

#ifdef HAS_PTX
INLINE void count_warp(__global uint* counter) {
  if (get_local_id(0) % WARP == 0) atomic_inc(counter);
}

// The whole warp gets the same answer.
INLINE bool has_all_warps(volatile __global uint* counter) {
  uint has_all;
  asm volatile("{ .reg .pred all; setp.ge.u32 all, %1, %2; vote.sync.any.pred all, all, -1; selp.u32 %0, 1, 0, all; }"
               : "=r"(has_all)
               : "r"(*counter), "r"((uint)get_global_size(0) / WARP));
  return has_all != 0;
}

// The groups may not all fit on the card at once, so the wait is bounded.
INLINE void await_company(__global uint* results) {
  count_warp(results + STARTED_WARPS);
#pragma unroll 1
  for (uint looks = 0; looks < 256 && !has_all_warps(results + STARTED_WARPS); ++looks) {
  }
}
#else
// OpenCL does not promise that groups run at the same time, so here the host says how long the company lasts.
INLINE void count_warp(__global uint* counter) {}
INLINE bool has_all_warps(__global uint* counter) { return false; }
INLINE void await_company(__global uint* results) {}
#endif

// With LEAVES_ROOM, only two groups of each team stay, and do the work of all its seats in turn. The others leave
// their slots to another queue's kernels, once no group of this launch can take them.
#define STAYING_GROUPS 2
INLINE uint seats_to_fill(uint seat, uint circumstances, uint turn, __global uint* results) {
  if ((circumstances & LEAVES_ROOM) == 0) return 1;
  await_company(results);
  return (seat + turn) % SEATS < STAYING_GROUPS ? SEATS / STAYING_GROUPS : 0;
}

// Gives a digest of some hundred products. They are the same in every team and at every call.
#if SM >= 75
#if SM >= 80
#define PRODUCT "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
#else
#define PRODUCT "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};"
#endif
#define MULTIPLY(d, a, b)                                    \
  asm volatile(PRODUCT                                       \
               : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w) \
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))

// Pairs of fp16 numbers of either sign, with sizes from 0.5 to 1.
INLINE uint4 random_halves(uint4 words) { return ((words ^ words >> 15) & 0x83ff83ffu) | 0x38003800u; }

INLINE uint multiply(uint key, uint stream, uint start) {
  const uint4 first = random_halves(random_vector(key, 2 * stream));
  const uint4 second = random_halves(random_vector(key, 2 * stream + 1));
  uint4 one = start, other = start;
#pragma unroll 1
  for (uint done = 0; done < 64; ++done) {
    MULTIPLY(one, first, second);
    MULTIPLY(other, second, first);
  }
  const uint4 both = one * 0x2c9277b5u + other;
  return fold(fold(fold(both.x, both.y), both.z), both.w);
}
#else
INLINE uint multiply(uint key, uint stream, uint start) {
  const float4 row = as_float4((random_vector(key, stream) & 0x807fffffu) | 0x3f000000u);
  float4 sums = as_float(start);
#pragma unroll 1
  for (uint done = 0; done < 32; ++done) {
    sums = fma(row, row.yzwx, sums);
    sums = fma(row.zwxy, row, sums);
  }
  const uint4 bits = as_uint4(sums);
  return fold(fold(fold(bits.x, bits.y), bits.z), bits.w);
}
#endif

// Reads 16 vectors, four at a time, and gives the bits that were wrong.
INLINE uint read_memory(const __global uint4* memory, uint mask, uint key, uint first) {
  uint wrong = 0;
#pragma unroll 1
  for (uint done = 0; done < 4; ++done) {
    const uint at = ((first + done) * 4 * GROUP_SIZE & mask) + (uint)get_local_id(0);
    const __global uint4* own = memory + at;
    const uint4 a = own[0], b = own[GROUP_SIZE], c = own[2 * GROUP_SIZE], d = own[3 * GROUP_SIZE];
    wrong |= wrong_bits(a, key, at) | wrong_bits(b, key, at + GROUP_SIZE) |
             wrong_bits(c, key, at + 2 * GROUP_SIZE) | wrong_bits(d, key, at + 3 * GROUP_SIZE);
  }
  return wrong;
}

// `swept_mask` is one less than the number of vectors, which is a power of two.
#define COMPANY \
  __global const uint4 *swept, const uint swept_mask, const uint swept_key, const uint circumstances, \
      const uint turn, const uint company_rounds, const uint company_key
#define COMPANY_ARGUMENTS swept, swept_mask, swept_key, circumstances, turn, company_rounds, company_key

// Gives the digest of the first round's products, and the bits in which any round was wrong.
INLINE uint2 keep_company(Group group, uint role, __global uint* results, COMPANY) {
  const uint stream = group.seat * GROUP_SIZE + (uint)get_local_id(0);
  const uint reader = group.seat / 4 * TEAMS + group.team;
  const uint readers = (SEATS + 3) / 4 * TEAMS;
  const uint rounds = (circumstances & (role == MULTIPLIES ? PRODUCTS : MEMORY_TRAFFIC)) != 0 ? company_rounds : 0;
  uint first = 0;
  uint wrong = 0;
  count_warp(results + FINISHED_WARPS);
  if (rounds == 0) count_warp(results + STARTED_WARPS);
#pragma unroll 1
  for (uint round = 0; round < rounds; ++round) {
    if (role == MULTIPLIES) {
      // Starting from `wrong` keeps a compiler from doing the rounds only once.
      const uint digest = multiply(company_key, stream, wrong);
      if (round == 0) first = digest;
      wrong |= digest ^ first;
    } else {
      wrong |= read_memory(swept, swept_mask, swept_key, company_key + 4 * (round * readers + reader));
    }
    if (round == 0) count_warp(results + STARTED_WARPS);
    if (has_all_warps(results + FINISHED_WARPS)) break;
  }
  return (uint2)(first, wrong);
}
