// Inverts the diagonal blocks of a lower triangle, for TRSM.
#ifndef INT32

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

INLINE void invert_real_column(__global Real* x, const __global Real* matrix, long4 view, uint rows, uint block,
                               uint column, uint form) {
  for (uint row = 0; row < rows; ++row) {
    Real sum = row == column;
    for (uint term = 0; term < row; ++term) sum -= matrix[place_in(view, row, term)] * x[term * block];
    if (!(form & UNIT)) sum *= reciprocal(matrix[place_in(view, row, row)]);
    x[row * block] = row < column ? 0 : sum;
  }
}

// It ignores CONJUGATE: the inverse of the conjugate is the conjugate of the inverse.
INLINE void invert_complex_column(__global Pair* x, const __global Real* matrix, long4 view, uint rows, uint block,
                                  uint column, uint form) {
  for (uint row = 0; row < rows; ++row) {
    Pair sum = (Pair)(row == column, 0);
    for (uint term = 0; term < row; ++term) sum -= times(vload2(0, matrix + place_in(view, row, term)), x[term * block]);
    if (!(form & UNIT)) sum = times(sum, complex_reciprocal(vload2(0, matrix + place_in(view, row, row))));
    x[row * block] = row < column ? (Pair)(0) : sum;
  }
}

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

#endif
