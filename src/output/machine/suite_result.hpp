// What a case, a check or a verdict is to a driver's test suite. The piglit and JUnit formats use it. It
// differs from gpuvet's own verdict, for which a driver that fails says nothing about the card.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

// In piglit's rising order of weight.
enum class SuiteResult { skip, pass, warn, fail, timeout, crash };

SuiteResult suite_result(const CaseResult& one);
SuiteResult suite_result(const CheckResult& check);
SuiteResult suite_result(const DeviceReport& device);
SuiteResult suite_result(const Report& report);

const char* suite_word(SuiteResult result);

}  // namespace gpuvet::output
