/* Marks what libgpuvet.so offers. Everything else in it is hidden. */
#pragma once

#define GPUVET_API __attribute__((visibility("default")))
