// The device's half of opencl/ledger.hpp. Each kernel takes RECEIPT as its last parameters and ends with
// SIGN_RECEIPT.

#define RECEIPT __global uint *ledger, const uint2 entry, const uint token
#define SIGN_RECEIPT() sign_receipt(ledger, entry.x, token)

// The words that the host reserved for this launch's results. They start as zero.
#define RECEIPT_WORDS (ledger + entry.y)

// The signature is spread over 16 cache lines, since atomics on a single one would hold up the memory bus.
void sign_receipt(__global uint* ledger, uint signature, uint token) {
  if (ledger != 0 && get_local_id(0) == 0 && get_local_id(1) == 0) {
    const uint group = (uint)get_group_id(1) * (uint)get_num_groups(0) + (uint)get_group_id(0);
    atomic_add(ledger + signature + group % 16 * 64, token + 2 * group);
  }
}
