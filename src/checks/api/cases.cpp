#include "checks/api/cases.hpp"

#include "analysis/causes.hpp"

namespace gpuvet::api {

void run_cases(CheckContext& context, const std::function<void(std::size_t)>& body) {
  const auto guarded = [&](std::size_t index) {
    try {
      body(index);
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
  const std::vector<std::string> names = context.check().cases();
  context.each(names.size(), [&](std::uint64_t index) {
    context.run_case(
        names[index], [&] { guarded(index); }, /*may_hang=*/true);
  });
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
  const auto run = [cases](CheckContext& context) {
    run_cases(context, [&](std::size_t index) {
      run_case_rounds(context, cases[index].name, context.device(), cases[index].body);
    });
  };
  return {.name = std::move(name),
          .summary = std::move(summary),
          .seconds = {round_seconds * usual_rounds[0], round_seconds * usual_rounds[1],
                      round_seconds * usual_rounds[2]},
          .parameters = {rounds_parameter()},
          .run = run,
          .cases = [cases] { return transformed(cases, &RoundTrip::name); }};
}

}  // namespace gpuvet::api
