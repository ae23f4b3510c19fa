// Writes or verifies the words of a copy. words.txt is its twin for CUDA. A verifying launch leaves the
// number of wrong words in its receipt.
__kernel void peer_words(__global uint* buffer, const ulong first, const uint count, const uint key,
                         const uint writes, RECEIPT) {
  uint wrong = 0;
  for (uint round = 0; round < ROUNDS; ++round) {
    const uint index =
        ((uint)get_group_id(0) * ROUNDS + round) * (uint)get_local_size(0) + (uint)get_local_id(0);
    if (index >= count) break;
    uint word = (index + key) * 0x85ebca6bu;
    word = (word ^ word >> 13) * 0xc2b2ae35u;
    word ^= word >> 16;
    if (writes) {
      buffer[first + index] = word;
    } else {
      wrong += buffer[first + index] != word;
    }
  }
  if (wrong > 0) atomic_add(RECEIPT_WORDS, wrong);
  SIGN_RECEIPT();
}
