// What the code in portable.txt calls.

// OpenCL C leaves a NaN's bits open.
INLINE uint plain_16(uint bits) { return (bits & 0x7fff) > 0x7c00 ? 0x7fff : bits & 0xffff; }
INLINE uint plain_16x2(uint bits) { return plain_16(bits) | plain_16(bits >> 16) << 16; }
INLINE uint plain_32(uint bits) { return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fffffff : bits; }
INLINE ulong plain_64(ulong bits) { return (bits & LONG_MAX) > 0x7ff0000000000000 ? LONG_MAX : bits; }

#define TO_HALF(mode)                           \
  INLINE ushort to_half_##mode(float value) {   \
    ushort bits;                                \
    vstore_half_##mode(value, 0, (half*)&bits); \
    return bits;                                \
  }
TO_HALF(rte)
TO_HALF(rtz)
TO_HALF(rtn)
TO_HALF(rtp)

INLINE float from_half(ushort bits) { return vload_half(0, (const half*)&bits); }

// The new value, spoiled if the old one came back wrong.
#define OWN(space, Type) ((volatile __##space Type*)(place.in_##space + 2 * place.lane))
#define ATOMIC_OF(own, Type, old) (*own = a, returned = (Type)old ^ a, (Type)returned ^ *own)
#define ATOMIC_1(space, Type, operation, b) ATOMIC_OF(OWN(space, Type), Type, operation(OWN(space, Type), b))
#define ATOMIC_2(space, Type, operation, b, c) \
  ATOMIC_OF(OWN(space, Type), Type, operation(OWN(space, Type), b, c))

INLINE uint through_private(uint value, uint index) {
  volatile uint words[8];
  words[index] = value;
  return words[index];
}

#define EXCHANGE(space, fence)                                                   \
  INLINE uint exchange_in_##space(Place place, uint value, uint to, uint from) { \
    place.in_##space[to] = value;                                                \
    barrier(fence);                                                              \
    value = place.in_##space[from];                                              \
    barrier(fence);                                                              \
    return value;                                                                \
  }
EXCHANGE(local, CLK_LOCAL_MEM_FENCE)
EXCHANGE(global, CLK_GLOBAL_MEM_FENCE)

INLINE uint sum_of_group(Place place, uint value) {
  place.in_local[place.lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(place.in_local, value);
  barrier(CLK_LOCAL_MEM_FENCE);
  value = place.in_local[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
