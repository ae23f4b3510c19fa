/* Checks the first GPU and prints the JSON report. With the argument `cpu`: a short check of the CPU device.
 */
#include <gpuvet/gpuvet.h>
#include <stdio.h>
#include <string.h>

/* Cancels the run once there are wrong words: one is enough to refuse the card. */
static int on_progress(const gpuvet_progress* progress, void* user) {
  (void)user;
  return progress->errors > 0;
}

int main(int argc, char** argv) {
  const int on_cpu = argc > 1 && strcmp(argv[1], "cpu") == 0;
  const char* options =
      on_cpu ? "{\"only\": \"memory.march\", \"memory\": \"4M\"}" : "{\"level\": \"quick\"}";
  char* report = NULL;
  char* error = NULL;
  int verdict = GPUVET_INCONCLUSIVE;

  cl_device_id device = gpuvet_find_device(argc > 1 ? argv[1] : "gpu", &error);
  if (device != NULL) verdict = gpuvet_run(NULL, device, options, on_progress, NULL, &report, &error);

  if (report != NULL) fputs(report, stdout);
  if (error != NULL) fprintf(stderr, "%s\n", error);
  gpuvet_free(report);
  gpuvet_free(error);
  return verdict;
}
