// What the ranks of a PyTorch job saw. The Python package gathers it, and analysis/torch_report.hpp judges
// it.
#pragma once

#include "base/quantity.hpp"
#include "model/device_info.hpp"

namespace gpuvet::torch {

// The calls of one operator that fared alike.
struct OperatorTally {
  std::string name;
  std::optional<std::string> left_out;  // why they were not verified
  std::uint64_t calls = 0;
  Seconds seconds{0};  // of the job's own runs
};

enum class Settled {
  wrong,
  varied_once,  // by no more than rounding, in an operator that may add in any order
  unfinished,   // the further runs did not fit in memory, or raised an error
};

// Two runs of one call gave other bits.
struct Difference {
  std::string name;
  std::string module;
  Settled settled = Settled::wrong;
  bool repeatable = false;  // the operator is known to give the same bits on a sound card
  bool in_job = false;      // the result that the job went on with was among the wrong ones
  std::uint64_t runs = 0;
  std::uint64_t wrong_runs = 0;
  std::uint64_t wrong_elements = 0;
  std::string elements;               // the first of them, in words
  std::optional<std::string> script;  // repeats the call
};

struct Verification {
  Seconds seconds{0};
  std::vector<OperatorTally> operators;
  std::vector<Difference> differences;
  std::vector<std::string> notes;
};

enum class Departing { result, inputs, sequence };

// The first call in which a rank's step differs from that of most others.
struct Departure {
  Departing what = Departing::result;
  std::uint64_t call = 0;
  std::string name;
  std::string module;
  bool repeatable = false;
};

struct Comparison {
  Seconds seconds{0};
  std::string kind;  // only ranks of one kind, with the same card and software, owe each other the same bits
  std::string digest;
  std::uint64_t calls = 0;
  std::uint64_t compared_calls = 0;
  std::vector<std::string> operators;  // of those
  std::optional<Departure> departure;
};

struct Rank {
  std::uint32_t rank = 0;
  std::string host;
  DeviceInfo card;
  std::optional<Verification> verification;
  std::optional<Comparison> comparison;
  std::optional<std::string> silent_in;  // the check during which it stopped answering
  std::optional<std::string> error;      // that its step raised
};

// In rising order of weight.
enum class Ending { right, error, hung, wrong };

// Some ranks ran each collective together.
struct Exchange {
  std::vector<std::uint32_t> ranks;
  Ending ending = Ending::right;
  std::string detail;  // of any other ending
  std::uint64_t wrong_words = 0;
  std::uint64_t bytes = 0;  // of the larger buffer
  // The best times, of the slowest rank.
  Seconds all_reduce{0};
  Seconds all_gather{0};
  Seconds all_to_all{0};
};

struct Collectives {
  Seconds seconds{0};
  Exchange whole;
  std::vector<Exchange> pairs;
};

struct Evidence {
  std::vector<std::string> command;
  Seconds seconds{0};
  std::optional<std::string>
      host;  // whose report is wanted; nothing for the ranks of any host that have findings
  std::vector<Rank> ranks;
  std::vector<std::uint32_t> absent;  // ranks that never joined
  std::optional<Collectives> collectives;
};

}  // namespace gpuvet::torch
