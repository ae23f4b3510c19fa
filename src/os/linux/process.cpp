#include "os/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "os/signals.hpp"

namespace gpuvet::os {
namespace {

constexpr std::size_t most_captured_bytes = 64 * mib;

}  // namespace

void Process::start(const std::string& program, const std::vector<std::string>& arguments,
                    char* const* variables, std::vector<int> descriptors, Role role) {
  const Descriptor nothing = checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  descriptors.insert(descriptors.begin(), nothing.get());
  const int count = static_cast<int>(descriptors.size());
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t at = 0; at < arguments.size(); ++at) words[at] = const_cast<char*>(arguments[at].c_str());
  const pid_t parent = ::getpid();
  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;

  // Between fork and exec, only system calls are safe.
  ::prctl(PR_SET_PDEATHSIG, role == Role::worker ? SIGKILL : SIGTERM);
  if (::getppid() != parent) ::_exit(126);
  if (role == Role::client) {
    ::setsid();
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
  }
  for (int& descriptor : descriptors) descriptor = ::fcntl(descriptor, F_DUPFD_CLOEXEC, count);
  for (int slot = 0; slot < count; ++slot) ::dup2(descriptors[slot], slot);
  // Whatever our own parent left open, such as a lock or a pipe, must not be held by a child that is stuck.
  if (::syscall(SYS_close_range, count, ~0U, 0) != 0) {
    for (int descriptor = count; descriptor < 1024; ++descriptor) ::close(descriptor);
  }
  ::execvpe(program.c_str(), words.data(), variables);
  ::_exit(not_found);
}

const std::optional<Process::Exit>& Process::exit() {
  int status = 0;
  if (exit_ || id_ < 0 || ::waitpid(id_, &status, WNOHANG) != id_) return exit_;
  exit_ = WIFEXITED(status) ? Exit{WEXITSTATUS(status), fmt::format("exit status {}", WEXITSTATUS(status))}
                            : Exit{128 + WTERMSIG(status), signal_name(WTERMSIG(status))};
  return exit_;
}

void Process::terminate() {
  if (id_ > 0 && !exit()) ::kill(id_, SIGTERM);
}

void Process::kill() {
  if (id_ > 0 && !exit()) ::kill(id_, SIGKILL);
}

bool Process::is_suspended() const {
  const std::string facts = read_small_file(fmt::format("/proc/{}/stat", id_)).value_or("");
  const std::size_t name_end = facts.rfind(") ");
  return name_end != std::string::npos && to_lower(facts.substr(name_end + 2, 1)) == "t";
}

CapturedProcess::CapturedProcess(const std::vector<std::string>& command,
                                 const std::function<bool(std::string_view)>& hides) {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!hides(*variable)) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  start(command.at(0), command, variables.data(), {output_.get(), errors_.get()}, Role::client);
}

std::string CapturedProcess::output() const { return read_at(output_, 0, most_captured_bytes); }
std::string CapturedProcess::errors() const { return read_at(errors_, 0, most_captured_bytes); }

bool CapturedProcess::wrote_too_much() const {
  return size_of(output_) > most_captured_bytes || size_of(errors_) > mib;
}

ShellProcess::ShellProcess(const std::string& line, const std::vector<std::string>& added) {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  // Of two with one name, the shell takes the later.
  for (const std::string& variable : added) variables.push_back(const_cast<char*>(variable.c_str()));
  variables.push_back(nullptr);
  start("/bin/sh", {"sh", "-c", line}, variables.data(), {STDERR_FILENO, STDERR_FILENO}, Role::client);
}

void ShellProcess::kill_all() {
  if (id() > 0 && !exit()) ::kill(-id(), SIGKILL);
}

}  // namespace gpuvet::os
