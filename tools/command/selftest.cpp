// `cameo selftest`: every kernel and model on each device, against the reference.
#include <sys/utsname.h>

#include <iostream>

#include "kernels/core/error.h"
#include "kernels/nn/model.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/infer/model_runner.h"
#include "tools/command/diagnosis/job.h"
#include "tools/command/diagnosis/networks.h"
#include "tools/command/output.h"
#include "tools/command/selection.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

constexpr std::string_view kHelp = R"(Usage: cameo selftest [OPTION...] [MODEL...]

Runs every kernel, and each layer of the models, on the CPU and on each Vulkan device, and compares
the results with the scalar reference. It names the first layer that differs, and any offset. Paste
its output into a bug report. By default the models are the eight standard ones.

  -d, --device NAME  only cpu, or one Vulkan device, by index or part of its name
  -t, --threads N    on the CPU (0 = automatic)
  -p, --precision P  of models: fp32, or fp16, which leaves the CPU out (fp32)
      --no-models    only the kernels
      --json         write JSON
  -h, --help         show this text

The exit status is 0 if everything agrees, 1 if not, and 2 for wrong arguments.
)";

using Check = std::function<std::optional<Difference>(Backend&)>;

struct Case {
  std::string name;
  std::function<Check()> prepare;  // Runs the reference.
};

Case network_case(std::string name, vulkan::Precision precision,
                  const std::function<nn::Graph()>& make) {
  return {std::move(name), [make, precision]() -> Check {
            return std::bind_front(&NetworkCheck::run,
                                   std::make_shared<NetworkCheck>(make(), precision));
          }};
}

Check prepare_trial(const std::function<void(Trial&)>& test) {
  const auto run = [test](Backend& backend) {
    Trial trial(backend);
    test(trial);
    return std::move(trial.results);
  };
  return [run, expected = run(*reference::create_backend())](Backend& backend) {
    const std::vector<Result> actual = run(backend);
    std::optional<Difference> difference;
    for (size_t i = 0; i < expected.size() && !difference; ++i) {
      difference = compare(actual[i], expected[i]);
    }
    return difference;
  };
}

// The second frame is smoothed with the first.
void run_job(const std::string& model, vulkan::Precision precision, Trial& trial) {
  BlurJob job(trial.backend, vision::load_segmenter(model));
  const Frame output = trial.frame({find_format("NV12"), BlurJob::kSize});
  for (const int moment : {0, 1}) job.run(figure_frame("NV12", BlurJob::kSize, moment), output);
  // In fp16 a mask may differ by 0.02, which is five codes.
  trial.keep(output, precision == vulkan::Precision::fp16 ? 6 : 1);
}

std::vector<Case> cases_of(const Selection& selection) {
  const vulkan::Precision precision = selection.precision;
  std::vector<Case> cases{network_case("layers", precision, every_layer_graph),
                          network_case("over 65,535 rows", precision, tall_graph)};
  for (const KernelTest& test : kernel_tests()) {
    cases.push_back({test.name, std::bind_front(prepare_trial, test.run)});
  }
  for (const NamedModel& model : selection.models) {
    cases.push_back(network_case("model " + model.name, precision, [path = model.path] {
      return vision::PictureModel(nn::load_model(path)).graph;
    }));
    if (model.name == "landscape") {
      cases.push_back({"1080p job", [precision, path = model.path] {
                         return prepare_trial(std::bind_front(run_job, path, precision));
                       }});
    }
  }
  return cases;
}

// A device that fails in one case may still tell something in the next.
Json outcome_of(const std::string& name, const Check& check, Backend& backend) try {
  const std::optional<Difference> found = check(backend);
  if (!found) return {{"name", name}, {"passed", true}};
  return {{"name", name},
          {"passed", false},
          {"message", found->describe()},
          {"where", found->where},
          {"row", found->row},
          {"column", found->column},
          {"largest-error", found->largest},
          {"dx", found->dx},
          {"dy", found->dy}};
} catch (const Error& error) {
  return {{"name", name}, {"passed", false}, {"message", error.what()}};
}

std::string system_name() {
  utsname system{};
  uname(&system);
  return text(system.sysname, " ", system.release, " ", system.machine);
}

}  // namespace

bool selftest(int argc, char** argv) {
  const Arguments arguments(argc, argv,
                            {kDeviceOption, kThreadsOption, kPrecisionOption, {"no-models"}});
  if (arguments.helps(kHelp)) return true;
  const Selection selection(arguments, 0);
  const std::vector<Target>& targets = selection.targets;
  const std::vector<Case> cases = cases_of(selection);

  std::vector<Json> outcomes(targets.size());
  size_t failed = 0;
  {
    Progress progress(cases.size() * (targets.size() + 1));
    for (const Case& each : cases) {
      progress.next(each.name + " on the reference");
      const Check check = each.prepare();
      for (size_t i = 0; i < targets.size(); ++i) {
        progress.next(text(each.name, " on ", targets[i].name));
        outcomes[i].push_back(outcome_of(each.name, check, *targets[i].backend));
        failed += outcomes[i].back()["passed"] ? 0 : 1;
      }
    }
  }
  const size_t passed = cases.size() * targets.size() - failed;

  if (arguments.has("json")) {
    Json devices;
    for (size_t i = 0; i < targets.size(); ++i) {
      devices.push_back(
          {{"name", targets[i].name}, {"driver", targets[i].driver}, {"checks", outcomes[i]}});
    }
    print_json({{"system", system_name()},
                {"precision", selection.precision_name()},
                {"devices", devices},
                {"notes", selection.notes},
                {"passed", passed},
                {"failed", failed}});
    return failed == 0;
  }
  std::cout << "cameo " CAMEO_VERSION " on " << system_name() << '\n';
  for (size_t i = 0; i < targets.size(); ++i) {
    std::vector<Row> rows;
    for (const Json& outcome : outcomes[i]) {
      rows.push_back(
          {outcome["passed"] ? "ok" : "FAILED", outcome["name"], outcome.value("message", "")});
    }
    std::cout << '\n' << targets[i].title() << '\n';
    print_table(rows, "lll");
  }
  for (const std::string& note : selection.notes) std::cout << '\n' << note << '\n';
  std::cout << '\n' << passed << " passed, " << failed << " failed\n";
  return failed == 0;
}

}  // namespace cameo::command
