// How a check, a case or a link ended.
#pragma once

namespace gpuvet {

// In rising order of weight: a check that ran several times keeps the heaviest.
enum class Status { skip, pass, error, fail, hung };

}  // namespace gpuvet
