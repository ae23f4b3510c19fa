// A stand-in for dxgi.dll with one adapter, of the vendor FAKE_VENDOR. FAKE_BUDGET is its budget in MiB. With
// FAKE_USED, that much is said to be in use from the second time of asking on.
#include <dxgi1_4.h>

#include <array>
#include <cstdlib>

namespace {

// A COM object is a pointer to a table of functions.
struct Object {
  std::array<void*, 20>* table;
};

UINT64 number_in(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtoull(value, nullptr, 10) : 0;
}

HRESULT give_itself(Object* self, const IID* /*kind*/, Object** answer) {
  *answer = self;
  return S_OK;
}

HRESULT describe(Object* /*self*/, DXGI_ADAPTER_DESC1* facts) {
  facts->VendorId = number_in("FAKE_VENDOR");
  return S_OK;
}

HRESULT tell_memory(Object* /*self*/, UINT /*node*/, int /*group*/, DXGI_QUERY_VIDEO_MEMORY_INFO* memory) {
  static int times = 0;
  memory->Budget = number_in("FAKE_BUDGET") << 20;
  memory->CurrentUsage = times++ > 0 ? number_in("FAKE_USED") << 20 : 0;
  return S_OK;
}

HRESULT list(Object* self, UINT index, Object** adapter) {
  *adapter = self;
  return index == 0 && number_in("FAKE_VENDOR") != 0 ? S_OK : DXGI_ERROR_NOT_FOUND;
}

}  // namespace

// One object is both factory and adapter, since the functions that gpuvet calls have different places.
extern "C" HRESULT WINAPI CreateDXGIFactory1(REFIID /*kind*/,
                                             void** factory) {  // NOLINT(readability-identifier-naming)
  static std::array<void*, 20> table{};
  static Object object{&table};
  table[0] = reinterpret_cast<void*>(give_itself);
  table[10] = reinterpret_cast<void*>(describe);
  table[12] = reinterpret_cast<void*>(list);
  table[14] = reinterpret_cast<void*>(tell_memory);
  *factory = &object;
  return S_OK;
}
