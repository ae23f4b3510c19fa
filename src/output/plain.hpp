// Texts from drivers, users and saved files, made safe for the formats.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

// One line of valid UTF-8. Controls and line separators become spaces, and stray bytes question marks.
std::string plain_line(std::string_view text);

// Safe as text and inside a quoted attribute, in HTML and in XML 1.0: valid UTF-8 with no forbidden
// character. Controls but tab and newline become spaces, and what is no character becomes U+FFFD.
std::string escape_markup(std::string_view text);

// Goes before whatever could be taken for a verdict on the hardware.
inline const char* rehearsal_mark(const Report& report) {
  return report.plan.injection ? "(rehearsal) " : "";
}

// When the run began, since 1970; zero where the report does not say.
Seconds start_time(const Report& report);

}  // namespace gpuvet::output
