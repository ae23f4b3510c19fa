// Inverts the diagonal blocks of a lower triangle, for TRSM.

// OpenCL lets fp32 division be 2.5 ulp off. One Newton step makes the reciprocal of a power of two exact.
INLINE Real reciprocal(Real number) {
  const Real guess = 1 / number;
  const Real refined = fma(fma(-number, guess, (Real)1), guess, guess);
  return isfinite(refined) ? refined : guess;
}

// Scaled by a power of two, so that the squares neither overflow nor vanish.
INLINE Pair complex_reciprocal(Pair number) {
  if (number.y == 0) return (Pair)(reciprocal(number.x), 0);
  int exponent;
  frexp(fmax(fabs(number.x), fabs(number.y)), &exponent);
  const Pair scaled = (Pair)(ldexp(number.x, -exponent), ldexp(-number.y, -exponent));
  const Pair inverse = scaled * reciprocal(scaled.x * scaled.x + scaled.y * scaled.y);
  return (Pair)(ldexp(inverse.x, -exponent), ldexp(inverse.y, -exponent));
}

// Rows are found some at a time, so that each term of theirs is one independent step. The rows past a last,
// short block repeat its last row, and are not stored. CONJUGATE is ignored: the inverse of the conjugate is
// the conjugate of the inverse.
#define ROWS_AT_ONCE 8
#ifdef HAS_PTX
#define PARTLY_UNROLLED _Pragma("unroll 8") for
#else
#define PARTLY_UNROLLED for
#endif
#define INVERT_COLUMN(name, Number, one, ENTRY, TIMES, RECIPROCAL)                                     \
  INLINE void name(__global Number* x, const __global Real* matrix, long4 view, uint rows, uint block, \
                   uint column, uint form) {                                                           \
    for (uint first = 0; first < rows; first += ROWS_AT_ONCE) {                                        \
      Number sums[ROWS_AT_ONCE];                                                                       \
      UNROLLED(uint n = 0; n < ROWS_AT_ONCE; ++n) sums[n] = first + n == column ? one : (Number)(0);   \
      PARTLY_UNROLLED(uint term = 0; term < first; ++term) {                                           \
        const Number known = x[term * block];                                                          \
        UNROLLED(uint n = 0; n < ROWS_AT_ONCE; ++n)                                                    \
        sums[n] -= TIMES(ENTRY(min(first + n, rows - 1), term), known);                                \
      }                                                                                                \
      UNROLLED(uint n = 0; n < ROWS_AT_ONCE; ++n) {                                                    \
        const uint row = first + n;                                                                    \
        if (row >= rows) break;                                                                        \
        UNROLLED(uint before = 0; before < n; ++before)                                                \
        sums[n] -= TIMES(ENTRY(row, first + before), sums[before]);                                    \
        if (!(form & UNIT)) sums[n] = TIMES(sums[n], RECIPROCAL(ENTRY(row, row)));                     \
        if (row < column) sums[n] = 0;                                                                 \
        x[row * block] = sums[n];                                                                      \
      }                                                                                                \
    }                                                                                                  \
  }

#define REAL_ENTRY(row, term) matrix[place_in(view, row, term)]
#define COMPLEX_ENTRY(row, term) vload2(0, matrix + place_in(view, row, term))
#define REAL_TIMES(a, b) ((a) * (b))
INVERT_COLUMN(invert_real_column, Real, (Real)1, REAL_ENTRY, REAL_TIMES, reciprocal)
INVERT_COLUMN(invert_complex_column, Pair, (Pair)(1, 0), COMPLEX_ENTRY, times, complex_reciprocal)

// A work-item finds one column by forward substitution. The inverses are stacked in rows of `block` elements.
__kernel void invert(__global Real* restrict inverses, const __global Real* restrict matrix, const long4 view,
                     const uint order, const uint block, const uint form, RECEIPT) {
  const uint column = (uint)get_global_id(0) % block;
  const uint first = (uint)get_global_id(0) - column;
  if (first + column < order) {
    const long4 corner = (long4)(place_in(view, first, first), view.yzw);
    const uint rows = min(block, order - first);
    const size_t start = (size_t)first * block + column;
    if (form & COMPLEX) {
      invert_complex_column((__global Pair*)inverses + start, matrix, corner, rows, block, column, form);
    } else {
      invert_real_column(inverses + start, matrix, corner, rows, block, column, form);
    }
  }
  SIGN_RECEIPT();
}
