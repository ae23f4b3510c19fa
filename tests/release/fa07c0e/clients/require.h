/* How every client fails: it names the condition that did not hold, and exits with 1. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void require_at(int holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
  exit(1);
}

#define REQUIRE(condition) require_at((condition) ? 1 : 0, #condition, __FILE__, __LINE__)
