// One exclusive Slurm job a node, and what came of each.
#include <fmt/format.h>

#include <cmath>
#include <list>
#include <thread>

#include "fleet/slurm/architecture.hpp"
#include "fleet/slurm/run.hpp"
#include "os/process.hpp"
#include "output/sinks/console.hpp"
#include "serialize/json.hpp"

namespace gpuvet::fleet {
namespace {

std::vector<std::string> srun_command(const Launch& launch, const SlurmNode& node,
                                      const std::string& job_name) {
  // Slurm's own limit ends the job even if this machine dies.
  const double minutes = std::ceil((launch.start_timeout + launch.timeout).count() / 60);
  std::vector<std::string> command{"srun",
                                   "--nodes=1",
                                   "--ntasks=1",
                                   "--exclusive",
                                   "--mem=0",
                                   "--cpu-bind=none",
                                   "--mpi=none",
                                   "--chdir=/",
                                   "--input=none",
                                   "--partition=" + node.partitions,
                                   fmt::format("--time={:.0f}", minutes)};
  if (node.gpus > 0) command.push_back(fmt::format("--gres=gpu:{}", node.gpus));
  command.insert(command.end(), launch.srun_options.begin(), launch.srun_options.end());
  if (node.reservation) command.push_back("--reservation=" + *node.reservation);
  command.insert(command.end(), {"--nodelist=" + node.name, "--job-name=" + job_name});
  const std::string how =
      fmt::format("{}{}", launch.copy_folder ? "copy" : "installed", launch.holds_failed_node ? ",hold" : "");
  command.insert(command.end(), {launch.program, "fleet", "run", "--on-node", how, "--"});
  command.insert(command.end(), launch.arguments.begin(), launch.arguments.end());
  return command;
}

// Other users can read a command line. Whoever knew the copy's name could put a file of their own there
// first.
std::vector<std::string> srun_variables(const Launch& launch) {
  if (!launch.copy_folder) return {};
  return {fmt::format("SLURM_BCAST={}/{}", *launch.copy_folder, os::unguessable_name())};
}

class NodeJob {
 public:
  NodeJob(const Launch& launch, const SlurmNode& node, const std::string& job_name,
          const LaunchObserver& observer)
      : launch_(launch),
        node_(node),
        observer_(observer),
        srun_(srun_command(launch, node, job_name), misleads_client, srun_variables(launch)) {}

  // Returns true when nothing more is to be done.
  bool advance(bool stopping) {
    const std::optional<os::Process::Exit>& exit = srun_.exit();
    const Seconds waited = monotonic_now() - since_;
    if (given_up_) return exit || waited > Seconds(5);
    if (exit) {
      conclude_job(exit->status);
      return true;
    }
    const std::string errors = srun_.errors();
    const auto has_said = [&](std::string_view words) { return errors.find(words) != std::string::npos; };
    if (!started_ && has_said(started_line)) {
      started_ = true;
      observer_.started(node_);
      since_ = monotonic_now();
    } else if (!holding_ && has_said(holding_line)) {
      holding_ = true;
      since_ = monotonic_now();
    } else if (holding_) {
      end_hold(stopping || waited > Seconds(10));
    } else if (stopping) {
      give_up("interrupted: its job was cancelled");
    } else if (srun_.wrote_too_much()) {
      give_up("silent: it wrote far more than a report");
    } else if (started_ && waited > launch_.timeout) {
      give_up(fmt::format("hung: no report {} after it started", format_time(launch_.timeout)));
    } else if (!started_ && waited > launch_.start_timeout) {
      const bool queued = has_said("queued and waiting") && !has_said("has been allocated");
      give_up(fmt::format("{}: its job did not start in {}{}", queued ? "busy" : "hung",
                          format_time(launch_.start_timeout), complaint()));
    }
    return false;
  }

  [[nodiscard]] bool may_be_left() const { return given_up_ || failed_; }

 private:
  [[nodiscard]] std::string complaint() const {
    std::string errors = srun_.errors();
    if (const std::size_t at = errors.find(started_line); at != std::string::npos) {
      errors.erase(0, at + started_line.size());
    }
    const std::string words = last_lines(errors);
    return words.empty() ? "" : " (" + words + ")";
  }

  // Returns why not, if it could not.
  std::optional<std::string> deliver_report() {
    Report report;
    try {
      report = report_within(srun_.output());
    } catch (const FormatError& error) {
      return error.what();
    }
    observer_.reported(node_, std::move(report));
    return std::nullopt;
  }

  void conclude_job(int status) {
    const std::optional<std::string> flaw = deliver_report();
    if (!flaw) return;
    failed_ = true;
    if (is_exec_format_error(status, srun_.errors())) {
      return observer_.missing(node_, explain_architecture("it cannot run the program" + complaint()));
    }
    const std::string what =
        srun_.output().empty() ? "no report" : "an unreadable report: " + last_lines(*flaw);
    observer_.missing(node_,
                      fmt::format("silent: srun ended with status {} and {}{}", status, what, complaint()));
  }

  // A whole report counts though its job lingers, as one does when a worker is stuck in the driver.
  void give_up(const std::string& reason) {
    if (deliver_report()) observer_.missing(node_, reason);
    end_job();
  }

  // The report may come a moment after the line that follows it.
  void end_hold(bool is_last_try) {
    const std::optional<std::string> flaw = deliver_report();
    if (flaw && !is_last_try) return;
    if (flaw)
      observer_.missing(node_, "silent: its test failed, with an unreadable report: " + last_lines(*flaw));
    end_job();
  }

  // Only after the observer has had its report, and may have drained the node.
  void end_job() {
    srun_.terminate();
    given_up_ = true;
    since_ = monotonic_now();
  }

  const Launch& launch_;
  const SlurmNode& node_;
  const LaunchObserver& observer_;
  os::CapturedProcess srun_;
  Seconds since_ = monotonic_now();
  bool started_ = false;
  bool holding_ = false;
  bool given_up_ = false;
  bool failed_ = false;
};

}  // namespace

std::optional<int> launch_jobs(const Launch& launch, std::vector<SlurmNode> nodes,
                               const LaunchObserver& observer, os::Signals& signals) {
  if (launch.copy_folder) mark_other_architectures(nodes);
  for (const SlurmNode& node : nodes) {
    if (node.obstacle) observer.missing(node, *node.obstacle);
  }
  std::erase_if(nodes, [](const SlurmNode& node) { return node.obstacle.has_value(); });
  // Idle nodes go first, so that none waits for a place behind a busy one.
  std::stable_partition(nodes.begin(), nodes.end(),
                        [](const SlurmNode& node) { return node.state == "idle"; });

  const std::string job_name = os::unguessable_name();
  std::list<NodeJob> jobs;
  std::optional<int> signal;
  bool any_left = false;
  for (auto next = nodes.begin(); next != nodes.end() || !jobs.empty();) {
    if (!signal) signal = signals.take();
    for (; signal && next != nodes.end(); ++next)
      observer.missing(*next, "interrupted: it was not submitted");
    // One a round spares the controller a rush.
    if (next != nodes.end() && jobs.size() < launch.concurrency) {
      try {
        observer.submitting(*next);
        jobs.emplace_back(launch, *next, job_name, observer);
      } catch (const std::runtime_error& error) {
        observer.missing(*next, fmt::format("silent: its job could not be submitted: {}", error.what()));
      }
      ++next;
    }
    jobs.remove_if([&](NodeJob& job) {
      const bool over = job.advance(signal.has_value());
      any_left = any_left || job.may_be_left();
      return over;
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  try {
    if (any_left) ask_slurm({"scancel", "--quiet", "--name=" + job_name});
  } catch (const std::runtime_error& error) {
    output::print_error(fmt::format("jobs named {} may be left: {}", job_name, error.what()));
  }
  return signal;
}

}  // namespace gpuvet::fleet
