// Known-answer chains; steps.cpp has the host's. Each line of a 32-bit step changes one half of the state by
// a result that comes from the other half. That can be undone, so a wrong result is never lost. The 64-bit
// steps add their results to a stirred state, which loses one only where two chains happen to meet.

ulong int32_step(ulong state, ulong key) {
  const uint k = high(key);
  uint a = low(state);
  uint b = high(state);
  a += b * k;
  b ^= mul_hi(a, k);
  a -= as_uint(mul_hi(as_int(b), as_int(low(key))));
  b += a << (a >> 27);
  a ^= b >> (b & 31);
  b -= as_uint(as_int(a) >> (a & 31));
  a += popcount(b);
  b ^= clz(a >> (a & 31));
  a += b & k;
  b ^= a | k;
  return joined(a, b);
}
CHAIN_KERNEL(logic_int32, int32_step)

// A bijection in which high bits reach low ones, and low bits high ones.
ulong stir(ulong value) { return (value ^ (value >> 29)) * 0x9e3779b97f4a7c15ul; }

ulong int64_step(ulong a, ulong k) {
  ulong b = a * k + a;
  b ^= mul_hi(a, k);
  b -= as_ulong(mul_hi(as_long(a), as_long(~k)));
  b += a << (a >> 58);
  b ^= a >> (a & 63);
  b -= as_ulong(as_long(a) >> (k >> 58));
  b += popcount(a);
  b ^= clz(a >> (a & 63));
  return stir(a) + b;
}
CHAIN_KERNEL(logic_int64, int64_step)

// Either sign, any mantissa, and a size from 2^-15 to 2, so that no result is subnormal or infinite.
float float_from(uint bits) { return as_float((bits & 0x87ffffffu) | 0x38000000u); }

ulong fp32_step(ulong state, ulong key) {
  const uint k = high(key);
  uint a = low(state);
  uint b = high(state);
  a += as_uint(float_from(b) + float_from(b * k));
  b ^= as_uint(float_from(a) * float_from(a * k));
  a -= as_uint(fma(float_from(b), float_from(b * k), float_from(b + low(key))));
  b += a >> 13;
  return joined(a, b);
}
CHAIN_KERNEL(logic_fp32, fp32_step)

// The integers stay below 2^30 in size, and the floats below 2^24, so that every conversion is in range.
ulong convert_fp32_step(ulong state, ulong key) {
  const uint k = high(key);
  uint a = low(state);
  uint b = high(state);
  a += as_uint(convert_float_rte(as_int(b) >> 1));
  b ^= as_uint(convert_float_rtz(as_int(a) >> 1));
  a -= as_uint(convert_float_rtp(as_int(b) >> 1));
  b += as_uint(convert_float_rtn(as_int(a) >> 1));
  a ^= as_uint(convert_float_rte((b * k) >> 2));
  b += as_uint(convert_int_rte(float_from(a) * 0x1p23f));
  a -= as_uint(convert_int_rtz(float_from(b) * 0x1p23f));
  b ^= as_uint(convert_int_rtp(float_from(a) * 0x1p23f));
  a += as_uint(convert_int_rtn(float_from(b) * 0x1p23f));
  b += as_uint((int)convert_short_sat(as_int(a * k) >> 15));
  return joined(a, b);
}
CHAIN_KERNEL(logic_convert_fp32, convert_fp32_step)

#ifdef HAS_FP64
double double_from(ulong bits) { return as_double((bits & 0x80fffffffffffffful) | 0x3f00000000000000ul); }

ulong fp64_step(ulong a, ulong k) {
  const ulong stirred = stir(a);
  const double x = double_from(a);
  const double y = double_from(stirred);
  ulong b = as_ulong(x + y);
  b ^= as_ulong(x * y);
  b += as_ulong(fma(x, y, double_from(a + k)));
  return stirred + b;
}
CHAIN_KERNEL(logic_fp64, fp64_step)

ulong convert_fp64_step(ulong a, ulong k) {
  const double x = double_from(a);
  ulong b = as_ulong(convert_double_rte(as_long(a) >> 1));
  b ^= as_ulong(convert_double(as_int(low(a))));
  b += as_ulong(convert_long_rte(x * 0x1p52));
  b ^= as_ulong(convert_long_rtz(x * 0x1p50));
  b += as_uint(convert_float_rte(x));
  b ^= as_ulong(convert_double(float_from(high(a))));
  return stir(a + k) + b;
}
CHAIN_KERNEL(logic_convert_fp64, convert_fp64_step)
#endif
