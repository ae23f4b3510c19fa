// Draws each table of operands while the device works on the one before.
#pragma once

#include <future>

#include "search/forms/operands.hpp"

namespace gpuvet::search {

class TableDrawer {
 public:
  // Nothing happens if that table is begun already.
  void begin(const TableDraw& wanted) {
    if (drawing_.valid() && begun_ == wanted) return;
    begun_ = wanted;
    drawing_ = std::async(std::launch::async, [wanted] { return wanted.draw(); });
  }

  OperandTable take(const TableDraw& wanted) {
    begin(wanted);
    return drawing_.get();
  }

 private:
  TableDraw begun_;
  std::future<OperandTable> drawing_;
};

}  // namespace gpuvet::search
