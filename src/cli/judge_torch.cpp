// gpuvet --judge-torch, by which gpuvet.torch gets its reports.
#include "analysis/torch_report.hpp"
#include "cli/commands.hpp"
#include "engine/run_rules.hpp"
#include "serialize/saved.hpp"
#include "serialize/torch_evidence.hpp"

namespace gpuvet::cli {

int judge_torch_command(const Options& options) {
  const torch::Evidence evidence = torch::evidence_from_json(read_saved_text(options.saved_run.value()));
  event::RunStarted start = run_started(evidence.command, {});
  start.started = utc_text(since_1970() - evidence.seconds);
  // A host whose ranks all hang gets its report from another.
  if (evidence.host && *evidence.host != start.host.name) start.host = {.name = *evidence.host};
  output::ReportSinks sinks(options.sinks, files_read(options));
  return exit_status_for(sinks.deliver(torch::make_report(evidence, start)), options);
}

}  // namespace gpuvet::cli
