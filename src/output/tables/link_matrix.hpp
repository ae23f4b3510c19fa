// The links between the cards as square tables, for the text and the page.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

struct LinkMatrix {
  struct Cell {
    std::string text;  // empty on the diagonal
    bool is_bad = false;
    double shade = 0;  // its figure's share of the largest
  };

  std::string title;
  std::vector<std::uint32_t> cards;
  std::vector<std::vector<Cell>> rows;  // by sender and receiver
};

// The rate one way and the latency, and with `all` the rates both ways and all at once. None for one card.
std::vector<LinkMatrix> link_matrices(const Report& report, bool all);

// Which paths the copies took.
std::string describe_paths(const Report& report);

}  // namespace gpuvet::output
