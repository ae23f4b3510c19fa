#include "os/desktop.hpp"

#include <cstring>

#include "os/windows/win32.hpp"
// These need that first.
#include <dxgi1_4.h>
#include <shlobj.h>

namespace gpuvet::os {
namespace {

// Kept to the end of the process.
const std::vector<IDXGIAdapter3*>& all_adapters() {
  static const std::vector<IDXGIAdapter3*> adapters = [] {
    std::vector<IDXGIAdapter3*> found;
    IDXGIFactory1* factory = nullptr;
    const auto create = system_function<decltype(&CreateDXGIFactory1)>(L"dxgi.dll", "CreateDXGIFactory1");
    if (create == nullptr || FAILED(create(IID_PPV_ARGS(&factory)))) return found;
    IDXGIAdapter1* adapter = nullptr;
    for (UINT index = 0; SUCCEEDED(factory->EnumAdapters1(index, &adapter)); ++index) {
      IDXGIAdapter3* later = nullptr;
      if (SUCCEEDED(adapter->QueryInterface(IID_PPV_ARGS(&later)))) found.push_back(later);
    }
    return found;
  }();
  return adapters;
}

}  // namespace

std::optional<VideoMemory> video_memory(const Adapter& adapter) {
  std::vector<IDXGIAdapter3*> alike = all_adapters();
  std::erase_if(alike, [&](IDXGIAdapter3* one) {
    DXGI_ADAPTER_DESC1 facts{};
    one->GetDesc1(&facts);
    return adapter.luid ? std::memcmp(&facts.AdapterLuid, adapter.luid->data(), sizeof(LUID)) != 0
                        : facts.VendorId != adapter.vendor;
  });
  DXGI_QUERY_VIDEO_MEMORY_INFO memory{};
  if (alike.size() != 1 ||
      FAILED(alike.front()->QueryVideoMemoryInfo(0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &memory)))
    return std::nullopt;
  return VideoMemory{memory.Budget, memory.CurrentUsage};
}

std::optional<std::uint64_t> free_host_bytes() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  return ::GlobalMemoryStatusEx(&memory) != 0 ? std::optional(memory.ullAvailPhys) : std::nullopt;
}

// The System log has event 4101 from "Display" for each, with the driver's name as its first string.
std::vector<std::string> reset_drivers(Seconds within) {
  constexpr DWORD recovered = 4101;
  std::vector<std::string> names;
  HANDLE log = ::OpenEventLogW(nullptr, L"System");
  if (log == nullptr) return names;
  const Seconds since = since_1970() - within - Seconds(1);
  std::vector<char> records(0x7ffff);
  DWORD size = 0;
  DWORD needed = 0;
  for (bool recent = true;
       recent && ::ReadEventLogW(log, EVENTLOG_SEQUENTIAL_READ | EVENTLOG_BACKWARDS_READ, 0, records.data(),
                                 records.size(), &size, &needed) != 0;) {
    for (const char* next = records.data(); recent && next < records.data() + size;) {
      const auto* record = reinterpret_cast<const EVENTLOGRECORD*>(next);
      const std::wstring_view source = reinterpret_cast<const wchar_t*>(record + 1);
      recent = Seconds(record->TimeGenerated) >= since;
      if (recent && (record->EventID & 0xffff) == recovered && source == L"Display" &&
          record->NumStrings > 0) {
        names.push_back(narrowed(reinterpret_cast<const wchar_t*>(next + record->StringOffset)));
      }
      next += record->Length;
    }
  }
  ::CloseEventLog(log);
  return names;
}

// A shell would share the console.
std::optional<std::filesystem::path> folder_for_double_click() {
  std::array<DWORD, 2> sharers{};
  DWORD mode = 0;
  if (::GetConsoleProcessList(sharers.data(), sharers.size()) != 1 ||
      ::GetConsoleMode(::GetStdHandle(STD_OUTPUT_HANDLE), &mode) == 0) {
    return std::nullopt;
  }
  std::array<wchar_t, MAX_PATH> folder{L'.'};
  system_function<decltype(&SHGetFolderPathW)>(L"shell32.dll", "SHGetFolderPathW")(
      nullptr, CSIDL_PERSONAL | CSIDL_FLAG_CREATE, nullptr, 0, folder.data());
  return folder.data();
}

// Keys that were pressed during the run do not count.
void await_enter() {
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  std::array<wchar_t, 64> line{};
  DWORD got = 0;
  ::FlushConsoleInputBuffer(input);
  ::ReadConsoleW(input, line.data(), line.size(), &got, nullptr);
}

std::optional<std::string> driver_advice() {
  return "Install the card's driver from NVIDIA, AMD or Intel. The one that Windows installs by itself may "
         "have no OpenCL.";
}

}  // namespace gpuvet::os
