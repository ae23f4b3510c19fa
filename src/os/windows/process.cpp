#include "os/process.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/text.hpp"
#include "os/system.hpp"
#include "os/windows/win32.hpp"

namespace gpuvet::os {
namespace {

// Ours, with `added` in place of those of the same names.
std::wstring environment_with(const std::vector<std::string>& added) {
  std::map<std::string, std::wstring> entries;
  const auto add = [&](const std::wstring& entry) {
    entries[to_lower(narrowed(entry.substr(0, entry.find(L'=', 1))))] = entry;
  };
  wchar_t* own = ::GetEnvironmentStringsW();
  for (const wchar_t* entry = own; *entry != 0; entry += std::wcslen(entry) + 1) add(entry);
  ::FreeEnvironmentStringsW(own);
  for (const std::string& entry : added) add(widened(entry));
  std::wstring block;
  for (const auto& [name, entry] : entries) block.append(entry).push_back(L'\0');
  return block;
}

}  // namespace

// The first two descriptors become its standard output and error. It has no console, so no Ctrl-C reaches it.
// It is in a job that the system ends when we do, however that happens.
void Process::start(const std::wstring& line, const std::vector<std::string>& added_variables,
                    const std::vector<int>& descriptors) {
  job_ = owned(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (::SetInformationJobObject(handle_of(job_), JobObjectExtendedLimitInformation, &limits, sizeof limits) ==
      0)
    throw_error("a job");

  std::vector<HANDLE> given;
  for (const int descriptor : descriptors) {
    HANDLE handle = handle_of(descriptor);
    if (::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0)
      add_once(given, handle);
  }
  std::array<std::uint64_t, 32> room{};
  SIZE_T room_bytes = sizeof room;
  STARTUPINFOEXW startup{{.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdOutput = handle_of(descriptors.at(0)),
                          .hStdError = handle_of(descriptors.at(1))},
                         reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  ::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &room_bytes);
  ::UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, given.data(),
                              given.size() * sizeof(HANDLE), nullptr, nullptr);
  PROCESS_INFORMATION child{};
  const DWORD flags = CREATE_SUSPENDED | DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP |
                      CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  if (::CreateProcessW(nullptr, std::wstring(line).data(), nullptr, nullptr, TRUE, flags,
                       environment_with(added_variables).data(), nullptr, &startup.StartupInfo,
                       &child) == 0) {
    throw_error("CreateProcess");
  }
  const Descriptor thread = owned(child.hThread);
  handle_ = owned(child.hProcess);
  id_ = static_cast<int>(child.dwProcessId);
  if (::AssignProcessToJobObject(handle_of(job_), child.hProcess) == 0) throw_error("a job");
  ::ResumeThread(child.hThread);
}

const std::optional<Process::Exit>& Process::exit() {
  DWORD code = 0;
  if (exit_ || !handle_ || ::WaitForSingleObject(handle_of(handle_), 0) != WAIT_OBJECT_0) return exit_;
  ::GetExitCodeProcess(handle_of(handle_), &code);
  exit_ = Exit{static_cast<int>(code),
               code < 256 ? fmt::format("exit status {}", code) : fmt::format("exception {:#010x}", code)};
  return exit_;
}

void Process::terminate() { kill(); }

void Process::kill() {
  constexpr UINT killed = 128 + 9;
  if (!handle_) return;
  ::TerminateJobObject(handle_of(job_), killed);
  ::TerminateProcess(handle_of(handle_), killed);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
bool Process::is_suspended() const { return false; }

// Only Slurm's commands are run in this way.
CapturedProcess::CapturedProcess(const std::vector<std::string>& command, const Hides& /*hides*/,
                                 const std::vector<std::string>& /*added*/) {
  require_linux(command.at(0));
}

ShellProcess::ShellProcess(const std::string& line, const std::vector<std::string>& added) {
  const int errors = HandleToLong(::GetStdHandle(STD_ERROR_HANDLE));
  start(widened(fmt::format(R"("{}" /d /s /c "{}")", variable("ComSpec"), line)), added, {errors, errors});
}

void ShellProcess::kill_all() { kill(); }

}  // namespace gpuvet::os
