// The cluster that the tests beside this file use.
#include "fleet/slurm/cluster.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/text.hpp"
#include "os/files.hpp"

namespace gpuvet::test {
namespace {

bool raise_loopback() {
  const os::Descriptor control(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq up{};
  std::memcpy(up.ifr_name, "lo", 3);
  up.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  // With no address but 127.0.0.1, getaddrinfo tells Slurm that the machine has no IPv4.
  ifreq alias{};
  std::memcpy(alias.ifr_name, "lo:1", 5);
  const sockaddr_in second{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
  std::memcpy(&alias.ifr_addr, &second, sizeof second);
  return ::ioctl(control.get(), SIOCSIFFLAGS, &up) == 0 && ::ioctl(control.get(), SIOCSIFADDR, &alias) == 0;
}

Words in_process_namespace(Words command) {
  command.insert(command.begin(), {"unshare", "--pid", "--kill-child", "--mount-proc"});
  command.insert(command.begin(), {"setpriv", "--pdeathsig", "KILL"});
  return command;
}

}  // namespace

std::optional<std::string> isolate_for_cluster() {
  if (::geteuid() != 0) return "slurmd needs root";
  for (const char* program : {"slurmctld", "slurmd", "srun"}) {
    if (Child({"bash", "-c", "command -v $0", program}).wait().exit_code != 0)
      return std::string(program) + " is not installed";
  }
  if (::unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0 || ::sethostname("localhost", 9) != 0 ||
      !raise_loopback() || Child(in_process_namespace({"true"})).wait().exit_code != 0) {
    return "namespaces, which keep the cluster on loopback, are not allowed here";
  }
  return std::nullopt;
}

void write_script(const Scratch& folder, const std::string& name, const std::string& body) {
  folder.write(name, "#!/bin/bash\n" + body + "\n");
  std::filesystem::permissions(folder / name, std::filesystem::perms::owner_all);
}

Cluster::Cluster(const Scratch& folder, const Words& nodes, const std::string& settings)
    : folder_(folder), environment_{{"SLURM_CONF", folder / "slurm.conf"}, {"SLURM_JOB_ID", std::nullopt}} {
  folder.write("extra.conf", settings);
  Words command{GPUVET_SOURCE_DIR "/tests/fleet/slurm/start-cluster", folder.path().string()};
  command.insert(command.end(), nodes.begin(), nodes.end());
  daemons_.emplace(in_process_namespace(command), environment_);
  for (const std::string& node : nodes) {
    if (!eventually([&] {
          return std::filesystem::exists(folder / (node + ".pid")) && state(node) == "idle:none";
        })) {
      throw std::runtime_error(node + " did not come up:\n" + folder.read("slurmctld.log") +
                               folder.read(node + ".log"));
    }
  }
}

// The namespace's first process ends only after all the others.
Cluster::~Cluster() {
  for (const int first : daemons_->children()) ::kill(first, SIGKILL);
  daemons_->wait();
  if (testing::Test::HasFailure()) std::cerr << folder_.read("slurmctld.log");
}

Outcome Cluster::run(const std::string& command) const {
  return Child(split(command, ' '), environment_).wait();
}

std::string Cluster::state(const std::string& node) const {
  return std::string(trim(run("sinfo -h -N -p all -o %T:%E -n " + node).out));
}

}  // namespace gpuvet::test
