// Which cards the prolog tests, where Slurm and the driver number them differently.
#include "fleet/slurm/scripts.hpp"

namespace gpuvet::test {
namespace {

struct JobCards : SlurmScripts {
  std::string configuration = "TaskPlugin = task/affinity,task/cgroup";

  JobCards() {
    folder.write("etc/cgroup.conf", "ConstrainDevices=yes\n");
    use_driver(R"(echo "PASS: $CUDA_VISIBLE_DEVICES $ROCR_VISIBLE_DEVICES")");
    write_script(folder, "bin/scontrol",
                 R"(case $2 in config) echo "$CONFIGURATION" ;; hostnames) tr , '\n' <<<"$3" ;; esac)");
  }

  // In the order of their addresses.
  void add_nvidia_cards(const std::vector<int>& minors, int excluded = -1) const {
    for (std::size_t index = 0; index < minors.size(); ++index) {
      folder.write(fmt::format("root/proc/driver/nvidia/gpus/0000:{:x}0:00.0/information", 8 + index),
                   fmt::format("Model: \t\t H100\nDevice Minor: \t {}\nGPU Excluded:\t {}\n", minors[index],
                               minors[index] == excluded ? "Yes" : "No"));
    }
  }

  void list_in_gres_conf(const Words& files) const {
    std::string script =
        "echo 'slurmd: Gres Name=shard Type=(null) Count=4 Index=0 ID=1 File=/dev/nvidia9' >&2\n";
    for (const std::string& file : files)
      script +=
          fmt::format("echo 'slurmd: Gres Name=gpu Type=a Count=1 Index=0 ID=7 File={} (null)' >&2\n", file);
    write_script(folder, "bin/slurmd", script);
  }

  // What the prolog says, which for a test has the values of both variables.
  std::string tested(const std::string& gpus) {
    const Environment environment{{"GPUVET_SYSTEM_ROOT", folder / "root"},
                                  {"CONFIGURATION", configuration},
                                  {"SLURM_CONF", folder / "etc/slurm.conf"},
                                  {"CUDA_VISIBLE_DEVICES", gpus}};
    return run(environment, gpus, "prolog").out;
  }
};

TEST_F(JobCards, AreThoseOfItsDeviceFiles) {
  add_nvidia_cards({2, 3, 0, 1});
  list_in_gres_conf({"/dev/nvidia0,/dev/nvidia1", "/dev/nvidia2", "/dev/nvidia3"});
  EXPECT_EQ(tested("0,3"), "prolog: PASS: 2,1 2,1\n");
  list_in_gres_conf({"/dev/nvidia2", "/dev/nvidia3", "/dev/nvidia0", "/dev/nvidia1"});
  EXPECT_EQ(tested("0,3"), "prolog: PASS: 0,3 0,3\n");
}

TEST_F(JobCards, ACardThatSlurmLeavesOutHasANumberAndOneThatTheDriverExcludesHasNone) {
  add_nvidia_cards({0, 1, 2, 3}, /*excluded=*/2);
  list_in_gres_conf({"/dev/nvidia1", "/dev/nvidia3"});
  EXPECT_EQ(tested("0,1"), "prolog: PASS: 1,2 1,2\n");
}

TEST_F(JobCards, AmdsAreNumberedByTheirNodes) {
  for (const auto& [node, minor] : std::map<int, int>{{0, 0}, {9, 136}, {10, 128}}) {
    folder.write(fmt::format("root/sys/class/kfd/kfd/topology/nodes/{}/properties", node),
                 fmt::format("simd_count 0\ndrm_render_minor {}\n", minor));
  }
  list_in_gres_conf({"/dev/dri/renderD128", "/dev/dri/renderD136"});
  EXPECT_EQ(tested("0"), "prolog: PASS: 1 1\n");
  list_in_gres_conf({"/dev/dri/card1,/dev/dri/renderD136", "/dev/dri/card0,/dev/dri/renderD128"});
  EXPECT_EQ(tested("1"), "prolog: PASS: 1 1\n");
}

TEST_F(JobCards, AJobThatIsNotConfinedGoesBySlurmsNumbers) {
  add_nvidia_cards({1, 0});
  list_in_gres_conf({"/dev/nvidia0", "/dev/nvidia1"});
  configuration = "TaskPlugin = task/affinity";
  EXPECT_EQ(tested("0"), "prolog: PASS: 0 0\n");
  configuration = "";  // as when the controller does not answer
  EXPECT_EQ(tested("0"), "prolog: PASS: 1 1\n");
  folder.write("etc/cgroup.conf", "#ConstrainDevices=yes\nConstrainCores=yes\n");
  EXPECT_EQ(tested("0"), "prolog: PASS: 0 0\n");
}

TEST_F(JobCards, WithoutAnAnswerFromSlurmdOnlyCardsInOrderAreTested) {
  list_in_gres_conf({});
  add_nvidia_cards({0, 1});
  EXPECT_EQ(tested("1"), "prolog: PASS: 1 1\n");
  add_nvidia_cards({1, 0});
  EXPECT_THAT(tested("1"), testing::StartsWith("prolog: not tested"));
}

}  // namespace
}  // namespace gpuvet::test
