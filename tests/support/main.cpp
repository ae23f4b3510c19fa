#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // The same random cases in every run, and no trace in the user's own caches.
  ::setenv("RC_PARAMS", "seed=1", 0);
  ::setenv("GPUVET_CACHE_DIR", GPUVET_BINARY_DIR "/tests/program-cache", 1);
  ::setenv("POCL_CACHE_DIR", GPUVET_BINARY_DIR "/tests/pocl-cache", 1);
  // As in a worker: PoCL would compile each kernel again for every size of work-group.
  ::setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  return RUN_ALL_TESTS();
}
