// The device's half of launch_tracker.hpp. Each kernel takes RECEIPT as its last parameters and ends
// with SIGN_RECEIPT.

#define INLINE static inline __attribute__((always_inline))

// For a local array. NVIDIA's driver keeps the first byte for itself, and asynchronous copies to an array
// that starts after it cost a product up to a third of its rate.
#define ON_A_LINE __attribute__((aligned(128)))

// Starts a line of PTX that needs a card's own target, such as sm_90a. See own_target_edits() in programs.hpp.
#define HIDDEN "//hidden "

// OpenCL C has no such type, and older compilers have no __bf16.
#ifdef __gfx950__
typedef __bf16 bfloat8 __attribute__((ext_vector_type(8)));
#define as_bfloat8(bits) __builtin_astype(bits, bfloat8)
#endif

#define RECEIPT __global uint *receipts, const uint2 entry, const uint token
#define SIGN_RECEIPT() sign_receipt(receipts, entry.x, token)

// The words that the host reserved for this launch's results. They start as zero.
#define RECEIPT_WORDS (receipts + entry.y)

// The signature is spread over 16 cache lines, since atomics on a single one would hold up the memory bus.
void sign_receipt(__global uint* receipts, uint signature, uint token) {
  if (receipts != 0 && get_local_id(0) == 0 && get_local_id(1) == 0) {
    const uint group = (uint)get_group_id(1) * (uint)get_num_groups(0) + (uint)get_group_id(0);
    atomic_add(receipts + signature + group % 16 * 64, token + 2 * group);
  }
}

// The compute unit that runs the work-item. The host defines HAS_PTX for NVIDIA's driver. The other vendors'
// numbers have gaps.
#define UNKNOWN_UNIT 0xffffffffu
#define AMD_BITS(register, first, count) __builtin_amdgcn_s_getreg((count - 1) << 11 | first << 6 | register)
#ifdef HAS_PTX
INLINE uint compute_unit(void) {
  uint unit;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
  return unit;
}
#elif defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
// 256 times the die, 32 times the shader engine, and the unit.
INLINE uint compute_unit(void) { return AMD_BITS(20, 0, 4) << 8 | AMD_BITS(4, 8, 8); }
#elif defined(__AMDGCN__) && defined(__GFX9__)
INLINE uint compute_unit(void) { return AMD_BITS(4, 8, 8); }
#elif defined(__AMDGCN__) && (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
// 32 times the shader engine, 16 times the array, and the work-group processor.
INLINE uint compute_unit(void) {
  return AMD_BITS(23, 18, 3) << 5 | AMD_BITS(23, 16, 1) << 4 | AMD_BITS(23, 10, 4);
}
#elif defined(SUB_GROUP)
// 16 times the slice, and the Xe core. Only the kernels for Intel's matrix units ask, since no extension
// promises these.
uint __attribute__((overloadable)) intel_get_slice_id(void);
uint __attribute__((overloadable)) intel_get_dual_subslice_id(void);
INLINE uint compute_unit(void) { return intel_get_slice_id() << 4 | intel_get_dual_subslice_id(); }
#else
INLINE uint compute_unit(void) { return UNKNOWN_UNIT; }
#endif

// The place of the work-item's warp in its unit. Slot n is in quarter n % 4.
#define UNKNOWN_SLOT 0xffffffffu
#ifdef HAS_PTX
INLINE uint warp_slot(void) {
  uint slot;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  return slot;
}
#else
INLINE uint warp_slot(void) { return UNKNOWN_SLOT; }
#endif
