// From what the ranks of a PyTorch job saw to an ordinary report.
#pragma once

#include "model/report.hpp"
#include "model/torch_evidence.hpp"

namespace gpuvet::torch {

// Judges every rank, and keeps those that the evidence asks for. A device's index is its rank.
Report make_report(const Evidence& evidence, const event::RunStarted& start);

}  // namespace gpuvet::torch
