// Copies an operand into panels, padded with zeros. Transposes, conjugates and triangles end here.
//
// A complex product becomes one real product of the same cost: each element of the left operand is EXPANDED to
// the block [re -im; im re], and the right operand's two parts become two terms.

INLINE Real packed_number(const __global Real* matrix, long4 view, uint2 size, uint form, uint row, uint term) {
  const uint row_part = form & EXPANDED ? row & 1 : 0;
  const uint term_part = form & COMPLEX ? term & 1 : 0;
  const uint part = row_part ^ term_part;
  if (form & EXPANDED) row /= 2;
  if (form & COMPLEX) term /= 2;
  if (row >= size.x || term >= size.y || ((form & LOWER) && term > row)) return 0;
  if ((form & UNIT) && term == row) return 1 - part;
  const Real number = matrix[place_in(view, row, term) + part];
  const bool negated = part && ((form & EXPANDED) && term_part) != ((form & CONJUGATE) != 0);
  return negated ? -number : number;
}

// `size` is the matrix's rows and terms; `padded` is the vectors in all panels' lines, the terms, and the span.
// Each 32 work-items take 4 vectors of 8 terms, which uses whole sectors whichever way the matrix is stored.
__kernel void pack(PACKED_OUTPUT packed, const __global Real* restrict matrix, const long4 view, const uint2 size,
                   const uint4 padded, const uint form, RECEIPT) {
  const uint item = get_global_id(0);
  const uint patches_across = (padded.x + 3) / 4;
  const uint vector = item / 32 % patches_across * 4 + item % 4;
  const uint term = item / 32 / patches_across * 8 + item / 4 % 8;
  if (vector < padded.x && term < padded.y) {
    Vector value;
    value.s0 = packed_number(matrix, view, size, form, vector * WIDTH, term);
    value.s1 = packed_number(matrix, view, size, form, vector * WIDTH + 1, term);
#if WIDTH == 4
    value.s2 = packed_number(matrix, view, size, form, vector * WIDTH + 2, term);
    value.s3 = packed_number(matrix, view, size, form, vector * WIDTH + 3, term);
#endif
    WRITE_PACKED(packed, padded.z, padded.y, vector / padded.z, term, vector % padded.z, value);
  }
  SIGN_RECEIPT();
}
