#include "checks/api/mirror.hpp"

#include <algorithm>
#include <cstring>

namespace gpuvet::api {

Bytes noise(Dice& dice, std::size_t size_bytes) {
  Bytes bytes(size_bytes);
  for (std::size_t at = 0; at < size_bytes; at += 8) {
    const std::uint64_t bits = dice.next();
    std::memcpy(&bytes[at], &bits, std::min<std::size_t>(8, size_bytes - at));
  }
  return bytes;
}

Bytes complement(std::span<const std::uint8_t> bytes) {
  Bytes inverse(bytes.begin(), bytes.end());
  for (std::uint8_t& byte : inverse) byte ^= 0xff;
  return inverse;
}

std::vector<Piece> scattered_pieces(Dice& dice) {
  const std::size_t tail = 1 + dice.below(300);
  return {{0, 128},
          {512 + dice.below(256), 1},
          {1024, 384},
          {1537 + 2 * dice.below(128), 2 + dice.below(14)},
          {2048 + dice.below(128), 16 + dice.below(300)},
          {2560 + 4 * dice.below(32), 4 + 4 * dice.below(64)},
          {3073 + 2 * dice.below(64), 256},
          {usual_bytes - tail, tail}};
}

std::size_t alignment_bytes(const cl::Device& device) {
  return std::max<std::size_t>(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 1);
}

std::vector<cl::Device> platform_devices(const cl::Device& device) {
  std::vector<cl::Device> devices;
  cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

}  // namespace gpuvet::api
