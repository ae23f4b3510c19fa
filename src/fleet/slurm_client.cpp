#include "fleet/slurm_client.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "model/text.hpp"

namespace gpuvet::fleet {
namespace {

constexpr std::size_t most_client_bytes = 64 * mib;
constexpr int client_not_found = 127;

// Inside an allocation, Slurm's variables would turn each job into a step of that one. This machine's
// choice of GPUs would hide the nodes' own.
bool misleads_client(std::string_view variable) {
  static const std::vector<std::string> kept{"SLURM_CONF*", "SLURM_JWT=*", "SLURM_ACCOUNT=*", "SLURM_QOS=*",
                                             "SLURM_RESERVATION=*"};
  static const std::vector<std::string> dropped{"SLURM_*",
                                                "SLURMD_*",
                                                "SRUN_*",
                                                "SINFO_*",
                                                "SCANCEL_*",
                                                "CUDA_VISIBLE_DEVICES=*",
                                                "ROCR_VISIBLE_DEVICES=*",
                                                "GPU_DEVICE_ORDINAL=*",
                                                "ZE_AFFINITY_MASK=*"};
  return any_glob_matches(dropped, variable) && !any_glob_matches(kept, variable);
}

// Unlike a pipe, it never makes the writer wait for us.
Descriptor make_capture() {
  Descriptor file(::memfd_create("gpuvet-slurm", MFD_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), "memfd_create");
  return file;
}

std::size_t captured_bytes(const Descriptor& file) {
  struct stat facts {};
  return ::fstat(file.get(), &facts) == 0 ? static_cast<std::size_t>(facts.st_size) : 0;
}

std::string read_capture(const Descriptor& file) {
  std::string text(std::min(captured_bytes(file), most_client_bytes), '\0');
  text.resize(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace

SlurmClient::SlurmClient(const std::vector<std::string>& command)
    : output_(make_capture()), errors_(make_capture()) {
  std::vector<char*> arguments(command.size() + 1);
  std::transform(command.begin(), command.end(), arguments.begin(),
                 [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!misleads_client(*variable)) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  const pid_t parent = ::getpid();
  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;
  ::setsid();  // Ctrl-C is ours to act on
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) ::_exit(126);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output_.get(), STDOUT_FILENO);
  ::dup2(errors_.get(), STDERR_FILENO);
  ::execvpe(arguments[0], arguments.data(), variables.data());
  ::_exit(client_not_found);
}

SlurmClient::~SlurmClient() {
  if (exit_status()) return;
  ::kill(id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

std::optional<int> SlurmClient::exit_status() {
  int status = 0;
  if (!status_ && ::waitpid(id_, &status, WNOHANG) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

void SlurmClient::ask_to_end() {
  if (!exit_status()) ::kill(id_, SIGTERM);
}

std::string SlurmClient::output() const { return read_capture(output_); }
std::string SlurmClient::errors() const { return read_capture(errors_); }

bool SlurmClient::wrote_too_much() const {
  return captured_bytes(output_) > most_client_bytes || captured_bytes(errors_) > mib;
}

std::string ask_slurm(const std::vector<std::string>& command) {
  constexpr Seconds patience{30};
  SlurmClient client(command);
  const Seconds limit = monotonic_now() + patience;
  while (!client.exit_status()) {
    if (monotonic_now() > limit) {
      throw std::runtime_error(fmt::format("{} gave no answer in {}", command[0], format_time(patience)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (client.exit_status() == 0) return client.output();
  if (client.exit_status() == client_not_found && client.errors().empty()) {
    throw std::runtime_error(command[0] + " is not in PATH; run this where Slurm's client programs are");
  }
  throw std::runtime_error(
      fmt::format("{} failed: {}", command[0], last_words(client.errors() + client.output())));
}

std::string last_words(std::string_view errors) {
  std::vector<std::string> lines = split(errors, '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  if (lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
  for (std::string& line : lines) line.resize(std::min<std::size_t>(line.size(), 200));
  return printable(join(lines, "; "));
}

}  // namespace gpuvet::fleet
