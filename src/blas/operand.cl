// The number type, the caller's matrices, and the packed operands that the multiplying kernel reads.

#if defined(FP64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double2 Pair;
typedef double2 Vector;
#define WIDTH 2
#define AS_VECTOR as_double2
#elif defined(FP32)
typedef float Real;
typedef float2 Pair;
typedef float4 Vector;
#define WIDTH 4
#define AS_VECTOR as_float4
#else
typedef uint Real;  // unsigned, so that overflow is defined
typedef uint2 Pair;
typedef uint4 Vector;
#define WIDTH 4
#define AS_VECTOR as_uint4
#endif

#define UNROLLED _Pragma("unroll") for

// Bits of the `form` arguments.
#define COMPLEX 1
#define CONJUGATE 2
#define EXPANDED 4
#define LOWER 8
#define UNIT 16
#define RIGHT_LOWER 32
#define WHOLE_VECTORS 64  // the result's rows are adjacent, and its columns are aligned for vectors

// A view is a matrix's offset, row step and column step, in real numbers.
INLINE long place_in(long4 view, uint row, uint column) { return view.x + row * view.y + column * view.z; }

INLINE Pair times(Pair a, Pair b) { return (Pair)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// A packed operand is a panel for each tile's rows. A panel has a line for each term of the sum, of `span`
// 16-byte vectors. In a buffer the panels follow each other; in an image they stand side by side, a vector to
// a texel.
//
// A buffer is read by its layout: the first vector, and the steps from panel to panel and from line to line.
// So a caller's matrix that has whole panels needs no packing.
#if IMAGES
#define PACKED_INPUT __read_only image2d_t
#define PACKED_OUTPUT __write_only image2d_t
__constant sampler_t exact_texel =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define TEXEL(span, panel, term, vector) (int2)((panel) * (span) + (vector), term)
#define READ_PACKED(packed, layout, span, panel, term, vector) \
  AS_VECTOR(read_imageui(packed, exact_texel, TEXEL(span, panel, term, vector)))
#define WRITE_PACKED(packed, span, terms, panel, term, vector, value) \
  write_imageui(packed, TEXEL(span, panel, term, vector), as_uint4(value))
#else
#define PACKED_INPUT const __global Vector* restrict
#define PACKED_OUTPUT __global Vector* restrict
#define READ_PACKED(packed, layout, span, panel, term, vector) \
  (packed + layout.x + (panel)*layout.y + (vector))[(ulong)(term) * (uint)layout.z]
#define WRITE_PACKED(packed, span, terms, panel, term, vector, value) \
  packed[((panel) * (terms) + (term)) * (span) + (vector)] = value
#endif
