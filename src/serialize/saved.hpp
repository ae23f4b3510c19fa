// Reads what users saved, as editors and other systems may have rewritten it. Each throws a FormatError that
// gives the cause; the caller names the file.
#pragma once

#include "serialize/json.hpp"
#include "serialize/log.hpp"

namespace gpuvet {

inline constexpr std::uint64_t saved_size_limit = 256 * mib;

// The file is ours, but made from reports: an overview or a history.
struct IsSummary : FormatError {
  using FormatError::FormatError;
};

// As UTF-8 without a byte-order mark, and within the limit of size. Every reader in json.hpp limits nesting.
std::string read_saved_text(const std::string& path);

// Refuses what is truncated, no report of ours, of a newer schema or past a limit.
Report parse_saved_report(std::string_view text, TraitsOf traits_of);

// From a report, or from a log, whose runs are numbered from 1. Nothing means the last.
Report read_saved_run(const std::string& path, std::optional<std::uint64_t> run, TraitsOf traits_of,
                      const EachRun& each_run = {});

// A summary is an overview or a history in JSON. What is absent or cannot be read is `other`.
enum class SavedKind { other, report, log, summary };

// For those who are about to replace the file. It throws nothing.
SavedKind saved_kind(const std::string& path);

// By the start of a file whose name says nothing.
bool looks_like_saved_run(const std::string& path);

// Gives the steps and results of a report that was read the traits of their checks.
void restore_traits(Report& report, TraitsOf traits_of);

// The same, and what an earlier release said in another way. For every report that is read, or made from a
// log.
void bring_up_to_date(Report& report, TraitsOf traits_of);

// Only for a report that is to be judged with others. One that is shown again leaves this unknown.
void derive_choice_of_devices(Report& report);

// For a card of an overview that gives none.
std::string derive_conditions(const std::string& settings);

}  // namespace gpuvet
