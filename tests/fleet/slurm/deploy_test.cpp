// The scripts in deploy/; those for Slurm as Slurm itself runs them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fleet/slurm/cluster.hpp"

namespace gpuvet::test {
namespace {

// Stands in for a driver that obeys CUDA_VISIBLE_DEVICES, on nodes whose second GPU is bad.
constexpr const char* driver_script = R"(export FAULT_LAYER=gpu
[[ ${CUDA_VISIBLE_DEVICES:-1} == *1* ]] && FAULT_LAYER='gpu;stuck'
[[ $node == unsure ]] && FAULT_LAYER='gpu;nobuild'
[[ $node == deaf || ${CUDA_VISIBLE_DEVICES:-0,1} == 0,1 ]] && export POCL_DEVICES=$two_devices
echo "$*" >>"$folder/$node.arguments"
exec "$real" "$@")";

// Each node gets one of the scripts; `spared` and `checked` get the health check once a file says so.
constexpr const char* settings_script = R"(
case $node:$context in
  after:epilog | before:prolog | unsure:prolog | deaf:prolog | used:prolog) ;;
  spared:health-check | checked:health-check) [[ -e $folder/go ]] || exit 0 ;;
  *) exit 0 ;;
esac
export node folder SLURM_CONF=$folder/slurm.conf
PATH=$folder/bin:$PATH program=$folder/bin/driver reports=$folder/kept lock=$folder/$node.lock deadline_seconds=100
options=(--only memory.march --memory 4M --hang-timeout 100)
)";

TEST(Deploy, TheDetectorsPluginLeavesBusyGpusAloneAndKeepsAFailureUntilAPass) {
  const Scratch folder;
  std::filesystem::create_directory(folder / "run");
  write_script(folder, "gpuvet", R"(echo "$*"; exit 1)");
  const auto plugin = [&](const std::string& programs) {
    write_script(folder, "nvidia-smi", "echo " + programs);
    return Child({GPUVET_SOURCE_DIR "/deploy/kubernetes/npd-plugin", "--deadline", "9"},
                 {{"PATH", folder.path().string() + ":/usr/bin:/bin"},
                  {"GPUVET_SYSTEM_ROOT", folder.path().string()}})
        .wait();
  };
  EXPECT_EQ(plugin("4242").exit_code, 2);
  const Outcome idle = plugin("");
  EXPECT_EQ(idle.exit_code, 1);
  EXPECT_EQ(idle.out, "--exit-style npd --quiet --deadline 9\n");
  const Outcome busy = plugin("4242");
  EXPECT_EQ(busy.exit_code, 1);
  EXPECT_EQ(busy.out, idle.out);
  write_script(folder, "gpuvet", "exit 0");
  EXPECT_EQ(plugin("").exit_code, 0);
  EXPECT_EQ(plugin("4242").exit_code, 2);
}

TEST(Deploy, ADaemonThatHoldsAmdsDeviceDoesNotMakeTheNodeBusy) {
  const Scratch root;
  const auto status = [&] {
    return Child({GPUVET_SOURCE_DIR "/deploy/gpus-idle"}, {{"GPUVET_SYSTEM_ROOT", root.path().string()}})
        .wait()
        .exit_code;
  };
  root.write("sys/class/kfd/kfd/proc/812/pasid", "32770\n");
  EXPECT_EQ(status(), 0);
  root.write("sys/class/kfd/kfd/proc/4242/queues/0/gpuid", "51499\n");
  EXPECT_EQ(status(), 1);
}

TEST(DeployOnSlurm, DrainsForAFailedGpuOfTheJobAndForNothingElse) {
  if (const std::optional<std::string> reason = isolate_for_cluster()) GTEST_SKIP() << *reason;
  const Scratch folder;
  std::filesystem::copy(GPUVET_SOURCE_DIR "/deploy", folder / "deploy",
                        std::filesystem::copy_options::recursive);
  write_script(folder, "bin/driver", driver_script);
  write_script(folder, "bin/logger", R"(echo "${*: -1}" >>"$folder/$node.said")");
  write_script(folder, "bin/nvidia-smi", "[[ $node == used && $1 == --id=0,1 ]] && echo 4242");
  const char* home = std::getenv("HOME");  // for the programs that PoCL has already built
  folder.write("deploy/slurm/gpuvet.conf",
               folder.read("deploy/slurm/gpuvet.conf") +
                   fmt::format("export folder='{}' real='{}' OPENCL_LAYERS='{}' OCL_ICD_VENDORS='{}' "
                               "two_devices='{}' HOME='{}'",
                               folder.path().string(), GPUVET_PROGRAM, GPUVET_FAULT_LAYER, pocl_library(),
                               *with_faults("", 2).at("POCL_DEVICES"), home != nullptr ? home : "/") +
                   settings_script);
  const Cluster cluster(
      folder, {"before", "after", "unsure", "deaf", "used", "spared", "checked"},
      fmt::format("Prolog={0}/prolog\nEpilog={0}/epilog\nHealthCheckProgram={0}/health-check\n"
                  "HealthCheckInterval=3\n",
                  folder / "deploy/slurm"));
  const auto job = [&](const std::string& node, int gpus) {
    return cluster.run(fmt::format("srun -w {} --gres=gpu:{} echo ran", node, gpus)).out;
  };
  const auto says = [&](const std::string& node, const std::string& text) {
    return eventually([&] { return folder.read(node + ".said").find(text) != std::string::npos; });
  };
  const auto is_drained = [&](const std::string& node) {
    return eventually(
        [&] { return cluster.state(node).starts_with("drained:gpuvet: stuck-cell on 0000:f"); });
  };

  // A job that has only the good GPU runs. One that has the bad one does not.
  EXPECT_EQ(job("before", 0), "ran\n");
  EXPECT_EQ(folder.read("before.said"), "");
  EXPECT_EQ(job("before", 1), "ran\n");
  EXPECT_TRUE(says("before", "PASS"));
  EXPECT_EQ(job("before", 2), "");
  EXPECT_TRUE(is_drained("before")) << cluster.state("before");

  EXPECT_EQ(job("after", 2), "ran\n");
  EXPECT_TRUE(is_drained("after")) << cluster.state("after");
  EXPECT_THAT(folder.read("after.arguments"), testing::HasSubstr("--since @"));

  EXPECT_EQ(job("unsure", 2), "ran\n");
  EXPECT_TRUE(says("unsure", "INCONCLUSIVE"));
  EXPECT_EQ(job("deaf", 1), "ran\n");
  EXPECT_TRUE(says("deaf", "OpenCL shows 2 GPUs, and the job has 1"));
  EXPECT_EQ(job("used", 2), "ran\n");
  EXPECT_TRUE(says("used", "a program is using"));

  write_script(folder, "theirs", "exec sleep 600");
  ASSERT_EQ(cluster.run("sbatch -w spared -o /dev/null " + (folder / "theirs")).exit_code, 0);
  ASSERT_TRUE(eventually([&] { return cluster.state("spared") != "idle:none"; }));
  folder.write("go", "");
  EXPECT_TRUE(says("spared", "not tested: the node is "));
  EXPECT_THAT(folder.read("spared.said"), testing::Not(testing::HasSubstr("FAIL")));
  EXPECT_TRUE(is_drained("checked")) << cluster.state("checked") << folder.read("checked.said");
  for (const char* node : {"unsure", "deaf", "used", "spared"}) {
    EXPECT_THAT(cluster.state(node), testing::EndsWith(":none")) << node;
  }
}

}  // namespace
}  // namespace gpuvet::test
