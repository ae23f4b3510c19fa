// What Slurm and its users write.
#include "fleet/slurm/slurm.hpp"

#include <set>

#include "base/text.hpp"
#include "fleet/slurm/hosts.hpp"
#include "fuzz/properties.hpp"
#include "fuzz/samples.hpp"
#include "fuzz/targets.hpp"
#include "serialize/json.hpp"

namespace gpuvet::fuzz {
namespace {

void fuzz_hosts(const std::string& input) {
  auto hosts = unless_refused<UsageError>([&] { return fleet::expand_hosts(input); });
  if (!hosts) return;
  require(!hosts->empty() && hosts->size() <= fleet::host_limit, "the number of hosts is within its limits");
  hosts->resize(std::min<std::size_t>(hosts->size(), 50));
  require(fleet::expand_hosts(join(*hosts, ",")) == *hosts, "the names read back");
  require(fleet::absent_hosts(*hosts, *hosts).empty(), "a host that is present is not absent");
  const fleet::Overview overview = fleet::merge({}, {.hosts = *hosts});
  require(overview.verdict == Verdict::inconclusive, "missing hosts are no pass");
  require_safe_to_show(overview);
}

void fuzz_sinfo(const std::string& input) {
  std::set<std::string> names;
  for (const fleet::SlurmNode& node : fleet::parse_nodes(input)) {
    require(names.insert(node.name).second, "each node is listed once", node.name);
    require(!node.name.empty() && node.name[0] != '-' && node.name.find_first_of("/, ") == std::string::npos,
            "a name is safe as a file's and as an argument", node.name);
    require_printable(node.name, "");
    require(node.obstacle || !(node.state == "down" || node.state.ends_with('*')), "a dead node gets no job");
  }
}

// The input is a job's whole output, and then what a site's scripts print round a report.
void fuzz_srun(const std::string& input) {
  static const std::string failure = to_json(sample_reports()[1]);
  require_printable(fleet::last_lines(input), "");
  const auto report = unless_refused<FormatError>([&] { return fleet::report_within(input); });
  if (input.find("\"schema\"") != std::string::npos) return;
  require(!report, "other JSON is not taken for a report");
  require(fleet::report_within(input + "\n" + failure + input).verdict == Verdict::fail,
          "what a site prints does not hide a failure");
}

}  // namespace

std::vector<Target> slurm_targets() {
  return {{"hosts", fuzz_hosts, {"gpu[01-16],login1", "rack[1-2]n[01-04, 09].example # two racks\r\nn7\tn8"}},
          {"sinfo",
           fuzz_sinfo,
           {"n1|main*|idle|gpu:a100:4(S:0,1),gpu:t4:2,mps:400|none\nn1|long|idle|gpu|none\n",
            "n2|main|drained*|(null)|bad | card\nn3|main|down|gpu:8|Not responding\n"}},
          {"srun",
           fuzz_srun,
           {"Welcome\n" + to_json(sample_reports()[0]) + "Goodbye\n", "srun: error: n1: task 0: Killed\n",
            "{\n  \"job\": 7\n}\n"}}};
}

}  // namespace gpuvet::fuzz
