#include "os/system.hpp"

#include <fmt/format.h>

#include <array>
#include <thread>

#include "os/windows/win32.hpp"

namespace gpuvet::os {
namespace {

// The manual and the advice quote a glob as 'memory.*', and cmd.exe passes such quotes on.
std::string unquoted(const wchar_t* wide) {
  const std::string word = narrowed(wide);
  const bool is_quoted = word.size() >= 2 && word.front() == '\'' && word.back() == '\'';
  return is_quoted ? word.substr(1, word.size() - 2) : word;
}

}  // namespace

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = name.size();
  ::GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return narrowed(name.data());
}

// GetVersionEx gives an older version to a program that names none.
std::string system_name() {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  system_function<LONG (*)(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion")(&version);
  return fmt::format("Windows {}.{}.{} x86_64", version.dwMajorVersion, version.dwMinorVersion,
                     version.dwBuildNumber);
}

// The C library's own are in the system's code page, which lacks most languages.
std::vector<std::string> command_line(int count, char** /*words*/) {
  wchar_t** wide = system_function<wchar_t** (*)(const wchar_t*, int*)>(L"shell32.dll", "CommandLineToArgvW")(
      ::GetCommandLineW(), &count);
  std::vector<std::string> words(count);
  std::transform(wide, wide + count, words.begin(), unquoted);
  ::LocalFree(wide);
  return words;
}

void require_linux(std::string_view command) {
  throw UsageError(fmt::format(
      "{} needs Slurm, and so Linux. Here, test each machine by itself, and merge the reports", command));
}

// Even the finest timer takes half a millisecond, which is longer than most waits for a launch.
void nap(Seconds time) {
  constexpr DWORD high_resolution = 2;
  thread_local HANDLE timer = ::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS);
  const LARGE_INTEGER due{.QuadPart = -static_cast<LONGLONG>(time.count() * 1e7)};
  if (time < Seconds(20e-6)) {
    ::SwitchToThread();
  } else if (timer != nullptr && ::SetWaitableTimer(timer, &due, 0, nullptr, nullptr, FALSE) != 0) {
    ::WaitForSingleObject(timer, INFINITE);
  } else {
    ::Sleep(1);
  }
}

std::size_t usable_cores() { return std::max(1U, std::thread::hardware_concurrency()); }

bool stay_on_node(std::uint32_t /*numa_node*/, const std::vector<std::uint32_t>& /*cores*/) { return false; }

void keep_freed_memory() {}

std::string variable(const char* name) {
  std::wstring value(32768, L'\0');
  value.resize(::GetEnvironmentVariableW(widened(name).c_str(), value.data(), value.size()));
  return narrowed(value);
}

std::filesystem::path own_program() {
  std::wstring path(32768, L'\0');
  path.resize(::GetModuleFileNameW(nullptr, path.data(), path.size()));
  return path;
}

bool is_naturally_before(const std::string& one, const std::string& other) {
  const int order =
      ::CompareStringEx(LOCALE_NAME_INVARIANT, SORT_DIGITSASNUMBERS | SORT_STRINGSORT, widened(one).c_str(),
                        -1, widened(other).c_str(), -1, nullptr, nullptr, 0);
  return order == CSTR_LESS_THAN || (order != CSTR_GREATER_THAN && one < other);
}

// The thread that reads sensors can outlive a run, so its code must outlive FreeLibrary.
[[gnu::constructor]] static void stay_loaded() {
  HMODULE own = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       reinterpret_cast<const wchar_t*>(&stay_loaded), &own);
}

// Never from the working folder, where anyone may have left a file of that name.
SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(::LoadLibraryExW(widened(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32)) {
  if (handle_ == nullptr) error_ = fmt::format("{} did not load (error {})", name, ::GetLastError());
}

SharedLibrary SharedLibrary::linked(const std::string& name) { return SharedLibrary(name); }

void* SharedLibrary::function(const char* name) const {
  return handle_ != nullptr ? reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name))
                            : nullptr;
}

SharedLibrary load_opencl() { return SharedLibrary::linked("OpenCL.dll"); }

// Older drivers keep it with nvidia-smi.
SharedLibrary load_nvml() {
  const SharedLibrary library("nvml.dll");
  return library.error() ? SharedLibrary(variable("ProgramW6432") + R"(\NVIDIA Corporation\NVSMI\nvml.dll)")
                         : library;
}

SharedLibrary load_cuda() { return SharedLibrary("nvcuda.dll"); }

}  // namespace gpuvet::os
