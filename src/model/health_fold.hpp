// From events to a device's Health.
#pragma once

#include "model/event.hpp"

namespace gpuvet {

void fold_health(Health& health, const EventBody& body, Seconds time);

}  // namespace gpuvet
