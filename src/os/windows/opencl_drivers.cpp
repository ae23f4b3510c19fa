#include "os/opencl_drivers.hpp"

#include <array>

#include "base/text.hpp"
#include "os/windows/win32.hpp"

namespace gpuvet::os {
namespace {

// The names of a key's values, or of its keys.
std::vector<std::wstring> names_in(const std::wstring& path, bool of_values) {
  std::vector<std::wstring> names;
  HKEY key = nullptr;
  if (::RegOpenKeyExW(HKEY_LOCAL_MACHINE, path.c_str(), 0, KEY_READ, &key) != ERROR_SUCCESS) return names;
  std::array<wchar_t, 16384> name{};
  for (DWORD index = 0;; ++index) {
    DWORD size = name.size();
    const LSTATUS status =
        of_values ? ::RegEnumValueW(key, index, name.data(), &size, nullptr, nullptr, nullptr, nullptr)
                  : ::RegEnumKeyExW(key, index, name.data(), &size, nullptr, nullptr, nullptr, nullptr);
    if (status != ERROR_SUCCESS) break;
    names.emplace_back(name.data(), size);
  }
  ::RegCloseKey(key);
  return names;
}

// Older drivers are listed under Khronos's key, and newer ones with their display adapter or software
// component.
std::vector<std::string> registered_drivers() {
  std::vector<std::wstring> files = names_in(LR"(SOFTWARE\Khronos\OpenCL\Vendors)", true);
  for (const wchar_t* kind :
       {L"{4d36e968-e325-11ce-bfc1-08002be10318}", L"{5c4c3332-344d-483c-8739-259e934c9cc8}"}) {
    const std::wstring path =
        std::wstring(LR"(SYSTEM\CurrentControlSet\Control\Class\)").append(kind).append(L"\\");
    for (const std::wstring& adapter : names_in(path, false)) {
      std::array<wchar_t, 4096> file{};
      DWORD size = sizeof file;
      if (::RegGetValueW(HKEY_LOCAL_MACHINE, (path + adapter).c_str(), L"OpenCLDriverName",
                         RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr, file.data(), &size) == ERROR_SUCCESS) {
        files.emplace_back(file.data());
      }
    }
  }
  std::vector<std::string> names;
  for (const std::wstring& file : files) {
    const std::string name = narrowed(file.substr(file.find_last_of(L"\\/") + 1));
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

}  // namespace

// The system's loader takes all the drivers in the registry, and cannot be held to one. So it counts as the
// one driver.
std::vector<Driver> find_drivers() {
  const std::vector<std::string> names = registered_drivers();
  return {
      {"OpenCL.dll", "the system; the registry has " + (names.empty() ? "no driver" : join(names, ", "))}};
}

SoleDriver::SoleDriver(const std::string& /*library*/) {}
SoleDriver::~SoleDriver() = default;

}  // namespace gpuvet::os
