/* Checks a device from inside your own process: options in, JSON out. Valid C99. docs/reference/library.md is
 * the manual, and says what such a run cannot survive.
 *
 * Texts are UTF-8. Each that a function returns or stores is yours, to give to gpuvet_free. `error` may be
 * NULL; otherwise *error is always set: to the cause if the call went wrong, and else to NULL. */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdint.h>

#include "export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What gpuvet_run returns: the program's exit statuses. */
enum { GPUVET_PASS = 0, GPUVET_FAIL = 1, GPUVET_BAD_USAGE = 2, GPUVET_INCONCLUSIVE = 3 };

/* Lasts for one call of the callback. Later releases may add fields at the end. */
typedef struct gpuvet_progress {
  const char* check; /* the one that is running, or has just ended */
  uint64_t pass;     /* from 0 */
  double fraction;   /* of that pass, from 0 to 1 */
  uint64_t errors;   /* wrong words so far, in all checks */
} gpuvet_progress;

/* Called on the thread that called gpuvet_run. Anything but 0 cancels the run, which then does not pass. */
typedef int (*gpuvet_callback)(const gpuvet_progress* progress, void* user);

/* Such as "0.2.0". This one is not to be freed. */
GPUVET_API const char* gpuvet_version(void);

/* What this process's OpenCL loader offers, in the form of `gpuvet devices --format json`; NULL on an error.
 */
GPUVET_API char* gpuvet_list_devices(char** error);

/* The first that matches: "gpu" (or NULL), "cpu", an index in that list, a UUID or a PCI address. NULL if
 * there is none. */
GPUVET_API cl_device_id gpuvet_find_device(const char* selector, char** error);

/* Checks the device on `context`, or with NULL on a context that the run makes for itself.
 *
 * `options` is NULL or a JSON object of the command line's options without their dashes, such as
 * {"only": ["memory.*"], "memory": "4G", "passes": 2, "stop-on-error": true}.
 * `callback` and `report` may be NULL. *report is JSON unless the option "format" names another, and is NULL
 * where there is an error instead. */
GPUVET_API int gpuvet_run(cl_context context, cl_device_id device, const char* options,
                          gpuvet_callback callback, void* user, char** report, char** error);

/* Accepts NULL. */
GPUVET_API void gpuvet_free(char* text);

#ifdef __cplusplus
}
#endif
