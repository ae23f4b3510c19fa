// Gathers a search's wrong digests and results by form and lane, and narrows down the likeliest causes.
#pragma once

#include <set>

#include "checks/logic/company_faults.hpp"
#include "harness/reproducer.hpp"
#include "search/narrowing.hpp"

namespace gpuvet::search {

// Its kernel has that form alone, or its sequence, and gives the example's operands to every lane.
Reproducer reproducer_of(opencl::Device& device, Launcher& launcher, const Suspect& suspect,
                         const Narrowed& narrowed);

// The part of all results that came in each circumstance.
using Shares = std::map<Circumstance, double>;

class FormFaults {
 public:
  FormFaults(CheckContext& context, Launcher& launcher) : context_(context), launcher_(launcher) {}

  // The operands of the launches to come.
  void expect_table(const TableDraw& table) { table_ = table; }
  // The teams of the launcher's latest launch did not agree.
  void add_dissent(const Built& built);
  // The same for its company alone.
  void add_company_errors() { company_.add(launcher_.read_company_errors()); }
  // The host has rejected this many results, which are yet to be put down to a form or to their operands.
  void await_cause_of(std::uint64_t results);
  // Reads the loaded operands back, and reports the words that the device holds wrongly, if there are any.
  bool holds_operands(const Batch& batch, const OperandTable& table);
  // The host found these results of a form wrong. Unless `alike`, not all teams gave them.
  void add_rejected(const Built& built, std::size_t form, const std::vector<Sighting>& sightings, bool alike);

  [[nodiscard]] bool has_dissent(const Form& form) const {
    const auto found = records_.find(&form);
    return found != records_.end() && found->second.has_dissent;
  }

  // Reports the wrong results so far for good, where they must wait for their explanation.
  void report_without_example();
  // At the end of a round. It loads other operands.
  void narrow_new();
  // `tries` has the results that each lane gave.
  [[nodiscard]] std::vector<FaultyForm> conclude(const std::map<const Form*, std::uint64_t>& tries,
                                                 const Shares& shares);

 private:
  struct Record {
    const Form* form = nullptr;
    bool is_control = false;
    bool has_dissent = false;
    std::map<Lane, std::uint64_t> errors;
    std::optional<Suspect> lead;  // where in this round it was wrong
    TableDraw table;              // the lead's
    std::optional<FaultyForm> narrowed;
    std::optional<std::set<Circumstance>> always_in;  // what all its wrong results had around them
    int rounds = 0;                                   // with wrong results

    void add_launch(const Built& built, std::size_t place, const Window& window, const TableDraw& operands);
    [[nodiscard]] Lane worst_lane() const;
    [[nodiscard]] FaultyForm summary(std::uint64_t tries, const Shares& shares) const;
  };

  Record& record_of(const Built& built, std::size_t form);
  // The likeliest causes first.
  [[nodiscard]] std::vector<Record*> in_order();
  [[nodiscard]] bool spoils_digests(const Lane& lane) const;
  void narrow_one(Record& record, Suspect suspect, const OperandTable& table);
  [[nodiscard]] bool are_alike_on_all_units() const;
  // Reports what is unexplained so far.
  void announce();
  void flush();

  CheckContext& context_;
  Launcher& launcher_;
  CompanyFaults company_{context_, launcher_.inputs()};
  TableDraw table_;
  std::map<const Form*, Record> records_;
  std::set<Lane> explained_;  // by an example
  int attempts_left_ = 8;
  Tally unreported_;
  std::vector<Fault> unreported_faults_;
  std::uint64_t without_cause_ = 0;  // rejected results
  std::vector<Fault> first_digest_;  // stands in for an example until there is one
  bool has_listed_digest_ = false;
};

}  // namespace gpuvet::search
