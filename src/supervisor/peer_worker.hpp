// The worker that tests the links between one driver's cards.
#pragma once

#include "model/event.hpp"
#include "model/job.hpp"

namespace gpuvet {

// It loads the driver, which takes nothing from the cards, and waits to be told the indexes of those that are
// fit to take part, with commas between.
[[noreturn]] void test_links(const Job& job, const Emit& emit);

}  // namespace gpuvet
