// Copies bytes, so that data is seen by the device and not only by its driver.
__kernel void api_relay(__global const uchar* from, const uint from_offset, __global uchar* to,
                        const uint to_offset, const uint size, RECEIPT) {
  const uint index = (uint)get_global_id(0);
  if (index < size) to[to_offset + index] = from[from_offset + index];
  SIGN_RECEIPT();
}
