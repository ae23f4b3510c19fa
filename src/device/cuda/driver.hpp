// NVIDIA's CUDA driver, for what its OpenCL cannot do. It is loaded at run time, so its functions are
// declared here, after the reference of the driver API.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gpuvet::cuda {

struct Error : std::runtime_error {
  explicit Error(const std::string& what, int status = 0) : std::runtime_error(what), code(status) {}
  [[nodiscard]] bool lacks_memory() const { return code == 2; }

  int code;
};

// Loads the driver, unless that is done. Throws Error.
void start();

// Throws Error where the library or the function is missing.
void* find_function(const char* name);
// Throws an Error with the status's name, unless it is 0.
void require_success(int status, const char* function);

template <class... Parameters>
struct Function {
  const char* name;

  // Throws Error.
  void operator()(Parameters... arguments) const { require_success(status(arguments...), name); }
  int status(Parameters... arguments) const {
    return reinterpret_cast<int (*)(Parameters...)>(find_function(name))(arguments...);
  }
};

// Handles, whose contents are the driver's.
using ContextHandle = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Kernel = struct OpaqueKernel*;
using Stream = struct OpaqueStream*;  // null is the context's own
using Event = struct OpaqueEvent*;
using Address = std::uint64_t;
using DeviceNumber = int;

enum class Waiting : unsigned { as_driver_likes = 0, yields = 2, sleeps = 4 };
enum class StreamKind : unsigned { independent = 1 };
enum class PeerAttribute : int { performance_rank = 1, native_atomics = 3 };

namespace api {

inline constexpr Function<unsigned> init{"cuInit"};
inline constexpr Function<int, const char**> error_name{"cuGetErrorName"};
inline constexpr Function<int*> device_count{"cuDeviceGetCount"};
inline constexpr Function<DeviceNumber*, int> device_at{"cuDeviceGet"};
inline constexpr Function<unsigned char*, DeviceNumber> device_uuid{"cuDeviceGetUuid_v2"};

inline constexpr Function<ContextHandle*, Waiting, DeviceNumber> create_context{"cuCtxCreate_v2"};
inline constexpr Function<ContextHandle> destroy_context{"cuCtxDestroy_v2"};
inline constexpr Function<ContextHandle> set_context{"cuCtxSetCurrent"};
inline constexpr Function<> await_context{"cuCtxSynchronize"};

inline constexpr Function<Module*, const char*> load_module{"cuModuleLoadData"};
inline constexpr Function<Kernel*, Module, const char*> find_kernel{"cuModuleGetFunction"};
// The grid and the group in three dimensions each, shared bytes, the stream, the arguments and extras.
inline constexpr Function<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          Stream, void**, void**>
    launch{"cuLaunchKernel"};

inline constexpr Function<Address*, std::size_t> allocate{"cuMemAlloc_v2"};
inline constexpr Function<Address, unsigned, std::size_t, Stream> start_fill{"cuMemsetD32Async"};
inline constexpr Function<Address, const void*, std::size_t> write{"cuMemcpyHtoD_v2"};
inline constexpr Function<void*, Address, std::size_t, Stream> start_read{"cuMemcpyDtoHAsync_v2"};

inline constexpr Function<Stream*, StreamKind> create_stream{"cuStreamCreate"};
inline constexpr Function<Stream> await_stream{"cuStreamSynchronize"};
inline constexpr Function<Event*, unsigned> create_event{"cuEventCreate"};
inline constexpr Function<Event, Stream> record_event{"cuEventRecord"};
inline constexpr Function<Event> await_event{"cuEventSynchronize"};
inline constexpr Function<float*, Event, Event> milliseconds_between{"cuEventElapsedTime"};

inline constexpr Function<int*, DeviceNumber, DeviceNumber> can_access_peer{"cuDeviceCanAccessPeer"};
inline constexpr Function<ContextHandle, unsigned> enable_peer_access{"cuCtxEnablePeerAccess"};
inline constexpr Function<int*, PeerAttribute, DeviceNumber, DeviceNumber> peer_attribute{
    "cuDeviceGetP2PAttribute"};
inline constexpr Function<Address, ContextHandle, Address, ContextHandle, std::size_t, Stream>
    start_peer_copy{"cuMemcpyPeerAsync"};

}  // namespace api
}  // namespace gpuvet::cuda
