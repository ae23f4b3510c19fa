// The device's half of opencl/ledger.hpp. Each kernel takes RECEIPT as its last parameters and ends with
// SIGN_RECEIPT.

#define RECEIPT __global uint *ledger, const uint entry, const uint token
#define SIGN_RECEIPT() sign_receipt(ledger + entry, token)

// The words that the host reserved behind this launch's signature. They start as zero.
#define RECEIPT_WORDS (ledger + entry + 1)

void sign_receipt(__global uint* signature, uint token) {
  if (get_local_id(0) == 0 && get_local_id(1) == 0) {
    atomic_add(signature, token + 2 * (uint)(get_group_id(1) * get_num_groups(0) + get_group_id(0)));
  }
}
