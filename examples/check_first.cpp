// A job that checks its GPU, on its own context, before it trusts it. With the argument `cpu`: a short check
// of the CPU device.
#include <gpuvet/gpuvet.hpp>
#include <iostream>

namespace vet = gpuvet::library;

int main(int argc, char** argv) try {
  const bool on_cpu = argc > 1 && std::string(argv[1]) == "cpu";
  const vet::Device device = vet::find_device(argc > 1 ? argv[1] : "gpu");
  cl_context context = clCreateContext(nullptr, 1, &device.id, nullptr, nullptr, nullptr);
  if (context == nullptr) throw std::runtime_error("no context on " + device.name);

  vet::Options options{{"level", "quick"}, {"stop-on-error", "true"}};
  if (on_cpu) options = {{"only", "memory.march"}, {"memory", "4M"}};
  std::string shown;
  const vet::Report report = vet::run(context, device.id, options, [&](const vet::Progress& progress) {
    if (progress.check == shown) return;
    shown = progress.check;
    std::cerr << static_cast<int>(100 * progress.fraction) << "% " << shown << '\n';
  });

  for (const vet::Finding& finding : report.findings()) {
    std::cout << finding.code << ": " << finding.message << ' ' << finding.next_step << '\n';
  }
  std::cout << device.name << (report.passed() ? " passed\n" : " did not pass\n");

  // The job's own work would go here, on the same context.
  clReleaseContext(context);
  return static_cast<int>(report.verdict());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
