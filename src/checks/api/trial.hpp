// One round of one case. It sends commands, does the same to the mirrors, and compares what comes back.
#pragma once

#include "checks/api/mirror.hpp"
#include "checks/rig.hpp"

namespace gpuvet::api {

enum class Mode { blocking, non_blocking };

// Where compared bytes came from, for faults.
struct Origin {
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;
  std::string what;
};

class Trial {
 public:
  // Enqueues a command on host memory. A non-blocking one gets the event of the one before it to wait for.
  using Transfer =
      std::function<void(void* host, cl_bool blocking, const std::vector<cl::Event>* after, cl::Event* done)>;

  Trial(Rig& rig, const opencl::Device& device, std::string name, std::uint64_t seed);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  [[nodiscard]] Rig& rig() const { return rig_; }
  [[nodiscard]] const opencl::Device& device() const { return *device_; }
  [[nodiscard]] Dice& dice() { return dice_; }
  // Each mode in turn.
  Mode next_mode();

  // Settles, and goes on with another device of the same context.
  void move_to(const opencl::Device& device);

  // A buffer of random bytes, put there by whatever way the flags allow.
  Mirror create(std::size_t size_bytes, cl_mem_flags flags = CL_MEM_READ_WRITE);
  Mirror carve(const Mirror& parent, Piece piece);

  // Writes fresh random bytes.
  void write(const Mirror& to, Piece piece, Mode mode);
  void read(const Mirror& from, Piece piece, Mode mode);

  void copy(const Mirror& from, Piece piece, const Mirror& to, std::size_t to_offset);
  // The same by a kernel, on the rig's own device only.
  void relay(const Mirror& from, Piece piece, const Mirror& to, std::size_t to_offset);
  void fill(const Mirror& to, Piece piece, std::size_t pattern_bytes);

  // What write and read are made of. The host memory of a fetch starts as `poison`, between guard bytes.
  void send(const Bytes& data, Mode mode, const Transfer& transfer);
  void fetch(const Bytes& poison, Bytes expected, Origin origin, Mode mode, const Transfer& transfer);

  void compare(std::span<const std::uint8_t> expected, std::span<const std::uint8_t> actual,
               const Origin& origin);

  // Waits for every command, and compares what non-blocking reads have brought.
  void settle();

 private:
  struct Landing {
    std::span<const std::uint8_t> host;
    Bytes expected;
    Bytes guard;  // on either side
    Origin origin;
    cl::Event event;
  };
  // Host memory that the driver may be using.
  struct Lent {
    std::vector<Bytes> to_commands;
    std::vector<Bytes> to_buffers;
  };

  std::span<std::uint8_t> stage(const Bytes& data, const Bytes& guard = {});
  cl::Event enqueue(void* host, Mode mode, const Transfer& transfer);
  void inspect(const Landing& landing);

  Rig& rig_;
  const opencl::Device* device_;
  std::string name_;
  Dice dice_;
  std::uint64_t turn_;
  std::uint32_t buffers_ = 0;
  std::unique_ptr<Lent> lent_ = std::make_unique<Lent>();
  std::vector<cl::Buffer> held_;  // to the end, since a release may wait for the queue
  std::vector<Landing> awaited_;
  std::vector<cl::Event> last_;
  bool busy_ = false;
};

}  // namespace gpuvet::api
