#include "os/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "os/signals.hpp"

namespace gpuvet::os {
namespace {

// As exec takes a list.
std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers =
      transformed(texts, [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  pointers.push_back(nullptr);
  return pointers;
}

// The added ones take the place of ours of the same names.
std::vector<std::string> environment_with(const std::vector<std::string>& added,
                                          const Process::Hides& hides) {
  const auto name_in = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::vector<std::string> entries = added;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!contains(added, name_in(*entry), name_in) && !(hides && hides(*entry))) entries.emplace_back(*entry);
  }
  return entries;
}

}  // namespace

void Process::start(const std::string& program, const std::vector<std::string>& arguments,
                    const std::vector<std::string>& added_variables, std::vector<int> descriptors, Role role,
                    const Hides& hides) {
  const Descriptor nothing = checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  descriptors.insert(descriptors.begin(), nothing.get());
  const int count = static_cast<int>(descriptors.size());
  const std::vector<std::string> environment = environment_with(added_variables, hides);
  const std::vector<char*> words = pointers_to(arguments);
  const std::vector<char*> variables = pointers_to(environment);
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
  ::execvpe(program.c_str(), words.data(), variables.data());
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

CapturedProcess::CapturedProcess(const std::vector<std::string>& command, const Hides& hides,
                                 const std::vector<std::string>& added) {
  start(command.at(0), command, added, {output_.get(), errors_.get()}, Role::client, hides);
}

ShellProcess::ShellProcess(const std::string& line, const std::vector<std::string>& added) {
  start("/bin/sh", {"sh", "-c", line}, added, {STDERR_FILENO, STDERR_FILENO}, Role::client);
}

void ShellProcess::kill_all() {
  if (id() > 0 && !exit()) ::kill(-id(), SIGKILL);
}

}  // namespace gpuvet::os
