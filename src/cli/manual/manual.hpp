// The man page and the completion scripts, written from the command line's own definition.
#pragma once

#include "cli/syntax.hpp"

namespace gpuvet::manual {

// `links` are the older tools' names.
std::string man_page(const cli::Syntax& program, const std::vector<std::string>& links);
std::string bash_completion(const cli::Syntax& program);
std::string zsh_completion(const cli::Syntax& program);

}  // namespace gpuvet::manual
