// What the code in builtins.txt and builtin_matrix.txt calls.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define MFMA(name, Operand, Sum) \
  __builtin_amdgcn_mfma_##name(as_##Operand(a), as_##Operand(b), as_##Sum(c), 0, 0, 0)

// CDNA 4's product of 8, 6 or 4 bits. Narrower numbers are packed into an operand's first registers. Where both
// scales are the constant 0, the compiler takes the instruction that has none.
enum { FORMAT_e4m3, FORMAT_e5m2, FORMAT_e2m3, FORMAT_e3m2, FORMAT_e2m1 };
#define F8F6F4(left, right, addend, left_scale, right_scale)                                                 \
  __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(as_int8(a), as_int8(b), as_float4(addend), FORMAT_##left, \
                                                   FORMAT_##right, 0, left_scale, 0, right_scale)

// From any bits: addends from 2 to 512, and a scale from 2^-7 to 2^8. Others would mostly hide the terms.
#define MODERATE(bits) (bits & 0x83ffffffu | 0x40000000u)
#define SCALE_FROM(bits) (120 + bits % 16)

#define WMMA(name, left, right) __builtin_amdgcn_wmma_f32_16x16x16_##name(left, right, as_float8(c))
#define INTEGER_WMMA(name, is_signed, left, right) \
  __builtin_amdgcn_wmma_i32_16x16x16_##name(is_signed, left, is_signed, right, as_int8(c), false)

// RDNA 3 wants the same operands in both halves of a wave, so the second takes those of the first.
#define OF_FIRST_HALF(words, row) vload##words(0, row + at - (place.lane & 16))

// Older compilers have these, and do not declare them.
#define DECLARE_DPAS(Left)                                                                           \
  float8 __attribute__((overloadable)) intel_sub_group_bf16_bf16_matrix_mad_k16(Left, int8, float8); \
  float8 __attribute__((overloadable)) intel_sub_group_f16_f16_matrix_mad_k16(Left, int8, float8);   \
  int8 __attribute__((overloadable)) intel_sub_group_i8_i8_matrix_mad_k32(Left, int8, int8);         \
  int8 __attribute__((overloadable)) intel_sub_group_u8_u8_matrix_mad_k32(u##Left, uint8, int8);
#if SUB_GROUP == 8
DECLARE_DPAS(int8)
#elif SUB_GROUP == 16
DECLARE_DPAS(short8)
#endif

#define DPAS(name, Left, Right, Sum) intel_sub_group_##name(as_##Left(a), as_##Right(b), as_##Sum(c))
