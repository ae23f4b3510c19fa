#include "checks/api/cases.hpp"

#include "analysis/causes.hpp"

namespace gpuvet::api {

void run_alone(CheckContext& context, const std::string& name, const std::function<void()>& body) {
  const auto guarded = [&] {
    try {
      body();
    } catch (const opencl::DidNotRun& failure) {
      throw Failure(cause::did_not_run, failure.what());
    } catch (const cl::Error& error) {
      context.tracker().abandon();
      // If the error has ruined the context, this throws too, and the engine has the device opened again.
      context.device().finish();
      throw Failure(error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ? cause::not_allocated : cause::api_error,
                    opencl::describe(error));
    }
  };
  context.run_case(name, guarded, /*may_hang=*/true);
}

void run_case_rounds(CheckContext& context, const std::string& name, const opencl::Device& device,
                     const std::function<void(ApiCase&)>& body) {
  context.each(context.count("rounds"), [&](std::uint64_t round) {
    ApiCase api_case(context, device, name, derive_seed(context.seed(round), name));
    body(api_case);
    api_case.confirm();
  });
}

Parameter rounds_parameter(const ByLevel<std::uint64_t>& defaults) {
  return Parameter::count("rounds", "times that each case runs, with fresh data and places", defaults);
}

Check round_trip_check(std::string name, std::string summary, double round_seconds,
                       const std::vector<RoundTrip>& cases) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .seconds = {round_seconds * usual_rounds[0], round_seconds * usual_rounds[1],
                      round_seconds * usual_rounds[2]},
          .parameters = {rounds_parameter()},
          .run =
              [cases](CheckContext& context) {
                context.each(cases.size(), [&](std::uint64_t index) {
                  const RoundTrip& one = cases[index];
                  run_alone(context, one.name,
                            [&] { run_case_rounds(context, one.name, context.device(), one.body); });
                });
              },
          .cases = [cases] { return transformed(cases, &RoundTrip::name); }};
}

}  // namespace gpuvet::api
