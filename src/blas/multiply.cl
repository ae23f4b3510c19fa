// The one multiplying kernel: result = alpha left right + beta result, a tile to a work-group. While one slab
// of DEPTH terms is used from local memory, the next are on their way. Each element's terms are summed in the
// same order whichever group computes it.

#define GROUP ((TILE_M / WORK_M) * (TILE_N / WORK_N))
#define SPAN_M (TILE_M / WIDTH)
#define SPAN_N (TILE_N / WIDTH)
#define FETCHES_M (DEPTH * SPAN_M / GROUP)
#define FETCHES_N (DEPTH * SPAN_N / GROUP)

// The fp64 units wait on registers. Measurably, they do better when the rows are walked to and fro, so that
// every step shares an operand with the last, and, from buffers, when the loop is short.
#if defined(FP64) && !MMA
#define PORTABLE_FP64 1
#else
#define PORTABLE_FP64 0
#endif
#define TO_AND_FRO (PORTABLE_FP64 | (STAGES > 0))  // fp32 from a ring gains by it too

// Groups go down a band of this many tiles before they go across, so that those running together share
// operands.
#define BAND 16

#if MMA

// NVIDIA's fp64 matrix instruction. Its rows are our columns, and we choose which column each of its rows
// stands for, so that a work-item's operands are whole vectors and its results are runs of four.
#define STEP 4
#define BANKED(line, vector) ((vector) ^ (line) % 4 * 2)  // keeps a warp's four terms in different banks
#define PARTS_M (WORK_M / 2)
#define PARTS_N WORK_N
#define WARPS_M (TILE_M / (4 * WORK_M))

INLINE uint warp_row(uint item) { return item / 32 % WARPS_M * 4 * WORK_M; }
INLINE uint warp_column(uint item) { return item / 32 / WARPS_M * 8 * WORK_N; }
INLINE uint row_of(uint item, uint i) { return warp_row(item) + i / 4 * 16 + item % 4 * 4 + i % 4; }
INLINE uint column_of(uint item, uint j) {
  return warp_column(item) + j / 2 * 16 + item % 32 / 4 * 2 + j % 2;
}

#else

// Neighbouring work-items form patches of 8 by 4, which read the fewest distinct vectors.
#define STEP 1
#define BANKED(line, vector) (vector)
#define PARTS_M WORK_M
#define PARTS_N WORK_N
#define ITEMS_M (TILE_M / WORK_M)
#define ITEMS_N (TILE_N / WORK_N)
#define PATCH_M (ITEMS_M < 8 ? ITEMS_M : 8)
#define PATCH_N (ITEMS_N < 4 ? ITEMS_N : 4)

INLINE uint item_row(uint item) {
  return item / (PATCH_M * PATCH_N) % (ITEMS_M / PATCH_M) * PATCH_M + item % PATCH_M;
}
INLINE uint item_column(uint item) { return item / (ITEMS_M * PATCH_N) * PATCH_N + item / PATCH_M % PATCH_N; }
INLINE uint row_of(uint item, uint i) { return (item_row(item) + i / WIDTH * ITEMS_M) * WIDTH + i % WIDTH; }
INLINE uint column_of(uint item, uint j) {
  return (item_column(item) + j / WIDTH * ITEMS_N) * WIDTH + j % WIDTH;
}

#endif

typedef struct {
  Vector left[DEPTH][SPAN_M];
  Vector right[DEPTH][SPAN_N];
} Slab;

// What a work-item needs for one STEP of terms.
typedef struct {
  Real left[PARTS_M];
  Real right[PARTS_N];
} Fragment;

typedef struct {
  Real at[WORK_N][WORK_M];
} Sums;

INLINE void unpack(Real* numbers, Vector vector) {
  numbers[0] = vector.s0;
  numbers[1] = vector.s1;
#if WIDTH == 4
  numbers[2] = vector.s2;
  numbers[3] = vector.s3;
#endif
}

#if MMA

INLINE void load_fragment(Fragment* fragment, const __local Slab* slab, uint term, uint item) {
  const uint lane = BANKED(item, item % 32 / 4);
  const uint line = term + item % 4;
  UNROLLED(uint i = 0; i < WORK_M / 4; ++i)
  unpack(fragment->left + 2 * i, slab->left[line][warp_row(item) / 2 + 8 * i + lane]);
  UNROLLED(uint j = 0; j < WORK_N / 2; ++j)
  unpack(fragment->right + 2 * j, slab->right[line][warp_column(item) / 2 + 8 * j + lane]);
}

INLINE void accumulate(Sums* sums, const Fragment* fragment) {
  UNROLLED(uint j = 0; j < WORK_N; j += 2) {
    UNROLLED(uint part = 0; part < WORK_M / 2; ++part) {
      const uint i = part / 2 * 4 + part % 2;
      const Real* left = fragment->left + part;
      const Real* right = fragment->right + j;
#if MMA == 8
      UNROLLED(uint next = 0; next < 2; ++next) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+d"(sums->at[j + next][i]), "+d"(sums->at[j + next][i + 2])
                     : "d"(right[next]), "d"(left[0]));
      }
#else
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(sums->at[j][i]), "+d"(sums->at[j][i + 2]), "+d"(sums->at[j + 1][i]),
            "+d"(sums->at[j + 1][i + 2])
          : "d"(right[0]), "d"(right[1]), "d"(left[0]));
#endif
    }
  }
}

#else

INLINE void load_fragment(Fragment* fragment, const __local Slab* slab, uint term, uint item) {
  UNROLLED(uint i = 0; i < WORK_M / WIDTH; ++i)
  unpack(fragment->left + i * WIDTH, slab->left[term][item_row(item) + i * ITEMS_M]);
  UNROLLED(uint j = 0; j < WORK_N / WIDTH; ++j)
  unpack(fragment->right + j * WIDTH, slab->right[term][item_column(item) + j * ITEMS_N]);
}

INLINE void accumulate(Sums* sums, const Fragment* fragment) {
  UNROLLED(uint j = 0; j < WORK_N; ++j) {
    UNROLLED(uint step = 0; step < WORK_M; ++step) {
      const uint i = TO_AND_FRO && j % 2 ? WORK_M - 1 - step : step;
#if defined(HAS_PTX) && !defined(INT32)
      sums->at[j][i] = fma(fragment->left[i], fragment->right[j], sums->at[j][i]);
#else  // other devices may have no fma, and then take long over one
      sums->at[j][i] += fragment->left[i] * fragment->right[j];
#endif
    }
  }
}

#endif

// Two rows are a complex element, or two real ones.
INLINE Pair scaled(Pair factor, Pair value) {
  return factor.y != 0 ? times(factor, value) : factor.x * value;
}

// Reads all that it needs before it writes anything, so that the reads overlap. `view` has the step from one
// pair of rows to the next as its row step, and the step inside a pair last.
INLINE void store_tile(__global Real* result, long4 view, uint2 size, uint2 corner, Sums* sums, Pair alpha,
                       Pair beta, uint item) {
  const bool reads = beta.x != 0 || beta.y != 0;
  UNROLLED(uint j = 0; j < WORK_N; ++j) {
    UNROLLED(uint i = 0; i < WORK_M; i += 2) {
      const uint row = corner.x + row_of(item, i);
      const uint column = corner.y + column_of(item, j);
      const __global Real* pair = result + place_in(view, row / 2, column);
      const bool wanted = reads && column < size.y;
      const Pair old =
          (Pair)(wanted && row < size.x ? pair[0] : 0, wanted && row + 1 < size.x ? pair[view.w] : 0);
      const Pair value = scaled(alpha, (Pair)(sums->at[j][i], sums->at[j][i + 1])) + scaled(beta, old);
      sums->at[j][i] = value.x;
      sums->at[j][i + 1] = value.y;
    }
  }
  UNROLLED(uint j = 0; j < WORK_N; ++j) {
    UNROLLED(uint i = 0; i < WORK_M; i += 2) {
      const uint row = corner.x + row_of(item, i);
      const uint column = corner.y + column_of(item, j);
      __global Real* pair = result + place_in(view, row / 2, column);
      if (column < size.y && row < size.x) pair[0] = sums->at[j][i];
      if (column < size.y && row + 1 < size.x) pair[view.w] = sums->at[j][i + 1];
    }
  }
}

INLINE Vector scaled_vector(Pair factor, Vector value) {
#if WIDTH == 4
  return (Vector)(scaled(factor, value.lo), scaled(factor, value.hi));
#else
  return scaled(factor, value);
#endif
}

// The same for a tile that lies wholly in a result of WHOLE_VECTORS.
INLINE void store_vectors(__global Real* result, long4 view, uint2 corner, const Sums* sums, Pair alpha,
                          Pair beta, uint item) {
  const bool reads = beta.x != 0 || beta.y != 0;
  UNROLLED(uint j = 0; j < WORK_N; ++j) {
    __global Real* column = result + place_in(view, corner.x / 2, corner.y + column_of(item, j));
    Vector old[WORK_M / WIDTH];
    UNROLLED(uint i = 0; i < WORK_M; i += WIDTH)
    old[i / WIDTH] = reads ? *(__global Vector*)(column + row_of(item, i)) : (Vector)(0);
    UNROLLED(uint i = 0; i < WORK_M; i += WIDTH) {
      const Real* sum = sums->at[j] + i;
#if WIDTH == 4
      const Vector value = (Vector)(sum[0], sum[1], sum[2], sum[3]);
#else
      const Vector value = (Vector)(sum[0], sum[1]);
#endif
      *(__global Vector*)(column + row_of(item, i)) =
          scaled_vector(alpha, value) + scaled_vector(beta, old[i / WIDTH]);
    }
  }
}

// Gives `visit` each vector that a work-item brings to the slab from `first_term` on.
#define EACH_VECTOR(visit, side, span, panel, first_term, slab)                           \
  UNROLLED(uint n = 0; n < DEPTH * span / GROUP; ++n) {                                   \
    const uint line = n * (GROUP / span) + item / span;                                   \
    visit(slab.side[line][BANKED(line, item % span)], next_##side[n],                     \
          READ_PACKED(side, side##_layout, span, panel, first_term + line, item % span)); \
  }
#define VISIT_SLAB(visit, first_term, slab)                  \
  EACH_VECTOR(visit, left, SPAN_M, tile.x, first_term, slab) \
  EACH_VECTOR(visit, right, SPAN_N, tile.y, first_term, slab)

#if STAGES == 0

// The next slab comes through registers.
#define SLABS 2
#define TO_REGISTER(shared, held, stored) held = stored
#define FROM_REGISTER(shared, held, stored) shared = held
#define REQUEST_SLAB(first_term, slab) VISIT_SLAB(TO_REGISTER, first_term, slab)
#define AWAIT_SLAB(slab)             \
  VISIT_SLAB(FROM_REGISTER, 0, slab) \
  barrier(CLK_LOCAL_MEM_FENCE)

#else

// Asynchronous copies keep a ring of slabs full. Plain ones stand in for them in the tests.
#define SLABS STAGES
#ifdef HAS_PTX
#define COPY(shared, held, stored)                               \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"       \
               :                                                 \
               : "r"((uint)(size_t)&shared), "l"((ulong)&stored) \
               : "memory")
#define END_REQUEST() asm volatile("cp.async.commit_group;" : : : "memory")
#define AWAIT_ALL_BUT(requests) asm volatile("cp.async.wait_group %0;" : : "n"(requests) : "memory")
#else
#define COPY(shared, held, stored) shared = stored
#define END_REQUEST()
#define AWAIT_ALL_BUT(requests)
#endif
#define REQUEST_SLAB(first_term, slab) VISIT_SLAB(COPY, first_term, slab) END_REQUEST()
#define AWAIT_SLAB(slab)     \
  AWAIT_ALL_BUT(STAGES - 2); \
  barrier(CLK_LOCAL_MEM_FENCE)

#endif

// Counted from the last tile, which has the most terms where an operand is a triangle.
INLINE uint2 tile_of(uint number, uint2 size) {
  const uint2 tiles = (size + (uint2)(TILE_M, TILE_N) - 1) / (uint2)(TILE_M, TILE_N);
  number %= tiles.x * tiles.y;
  const uint band_start = number / (BAND * tiles.y) * BAND;
  const uint height = min((uint)BAND, tiles.x - band_start);
  const uint in_band = number - band_start * tiles.y;
  return tiles - 1 - (uint2)(band_start + in_band % height, in_band / height);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void multiply(
    __global Real* restrict result, PACKED_INPUT left, PACKED_INPUT right, const ulong4 left_layout,
    const ulong4 right_layout, const long4 view, const uint2 size, const uint terms, const Pair alpha,
    const Pair beta, const uint form, __global uint* units, const uint first_unit, const uint first_tile,
    RECEIPT) {
  __local Slab slabs[SLABS] ON_A_LINE;
  const uint item = get_local_id(0);
  const uint2 tile = tile_of(first_tile + (uint)get_group_id(0), size);
  if (units != 0 && item == 0) {  // for tile_log.hpp
    units[first_unit + tile.x * ((size.y + TILE_N - 1) / TILE_N) + tile.y] = compute_unit() + 1;
  }
  // Beyond the diagonal a triangle's terms are all zero.
  uint end = terms;
  if (form & LOWER) end = min(end, (tile.x + 1) * TILE_M);
  if (form & RIGHT_LOWER) end = min(end, (tile.y + 1) * TILE_N * (form & COMPLEX ? 2 : 1));

  Sums sums;
  UNROLLED(uint j = 0; j < WORK_N; ++j) { UNROLLED(uint i = 0; i < WORK_M; ++i) sums.at[j][i] = 0; }
  Vector next_left[FETCHES_M];
  Vector next_right[FETCHES_N];
  Fragment fragments[2];
  // Past the end, the last slab is requested again.
  const uint last_term = max(end, (uint)DEPTH) - DEPTH;
  UNROLLED(uint ahead = 0; ahead < SLABS - 1; ++ahead) {
    REQUEST_SLAB(min(ahead * DEPTH, last_term), slabs[ahead]);
  }
  AWAIT_SLAB(slabs[0]);
  load_fragment(fragments, slabs, 0, item);
  for (uint term = 0, turn = 0, spent = SLABS - 1; term < end; term += DEPTH) {
    const uint next_term = min(term + (SLABS - 1) * DEPTH, last_term);
    REQUEST_SLAB(next_term, slabs[spent]);
#if PORTABLE_FP64 && !IMAGES
    _Pragma("unroll 1") for (uint step = 1; step < DEPTH - 1; step += 2) {
      load_fragment(fragments + 1, slabs + turn, step, item);
      accumulate(&sums, fragments);
      load_fragment(fragments, slabs + turn, step + 1, item);
      accumulate(&sums, fragments + 1);
    }
    UNROLLED(uint step = DEPTH - 1; step < DEPTH / STEP; ++step) {
#else
    UNROLLED(uint step = 1; step < DEPTH / STEP; ++step) {
#endif
      load_fragment(fragments + step % 2, slabs + turn, step * STEP, item);
      accumulate(&sums, fragments + (step - 1) % 2);
    }
    // The last step is kept back, to hide the first reads after the barrier.
    spent = turn;
    turn = SLABS == 2 ? turn ^ 1 : turn == SLABS - 1 ? 0 : turn + 1;
    AWAIT_SLAB(slabs[turn]);
    load_fragment(fragments, slabs + turn, 0, item);
    accumulate(&sums, fragments + 1);
  }
#if STAGES > 0
  AWAIT_ALL_BUT(0);
#endif
  const uint2 corner = tile * (uint2)(TILE_M, TILE_N);
  if ((form & WHOLE_VECTORS) && corner.x + TILE_M <= size.x && corner.y + TILE_N <= size.y) {
    store_vectors(result, view, corner, &sums, alpha, beta, item);
  } else {
    store_tile(result, view, size, corner, &sums, alpha, beta, item);
  }
  SIGN_RECEIPT();
}
