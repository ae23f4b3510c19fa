// The example of a faulty form as a stand-alone program.
#pragma once

#include "harness/reproducer.hpp"
#include "search/narrowing.hpp"

namespace gpuvet::search {

// Its kernel has that form alone, and gives the example's operands to every lane.
Reproducer reproducer_of(opencl::Device& device, const Target& target, const Form& form,
                         const Narrowed& narrowed);

}  // namespace gpuvet::search
