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

  // Whether take() would have the table that is begun at once.
  [[nodiscard]] bool is_ready() const {
    return drawing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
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
