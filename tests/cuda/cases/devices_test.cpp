#include "training/backend/devices/devices.h"

#include <fstream>
#include <thread>

#include <unistd.h>

#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"
#include "training/backend/cuda/libraries.h"
#include "training/backend/cuda/library_search.h"

namespace headrace::testing {
namespace {

Trainer small_trainer(const std::string& device) {
  return {Mlp({4}), schema_of({3}, 2), {.device = device}};
}

std::string device_for(const std::string& device) {
  return small_trainer(device).describe()[0].device;
}

void expect_no_gpu(const MachineOptions& options, const std::string& cause) {
  const StrictMachine machine(options);
  EXPECT_ERROR(Error, "cannot use cuda:0: " + cause, small_trainer("cuda:0"));
  EXPECT_ERROR(Error, cause, check_device("cuda"));
  EXPECT_THAT(list_devices().why_no_gpus, HasSubstr(cause));
  EXPECT_EQ(device_for("auto"), "cpu");
}

TEST(GpuChoice, WithoutAGpuIsAnErrorWithTheCauseUnlessItIsAuto) {
  expect_no_gpu({.driver_version = 0}, "no NVIDIA driver is installed");
  expect_no_gpu({.driver_version = 11080}, "the NVIDIA driver is for CUDA 11.8, but this build");
  expect_no_gpu({.gpus = {}}, "the NVIDIA driver shows no GPU");
}

TEST(GpuChoice, ByAutoIsTheFirstThatCanBeUsed) {
  const StrictMachine machine({.gpus = {61, 120, 90}});
  EXPECT_EQ(device_for("auto"), "cuda:1");
  EXPECT_EQ(device_for("cuda:2"), "cuda:2");
  EXPECT_ERROR(Error, "cuda:0 (Emulated GPU): this build needs compute", small_trainer("cuda"));
  EXPECT_ERROR(Error, "cannot use cuda:3: the last GPU is cuda:2", small_trainer("cuda:3"));
  for (const char* name : {"cuda:", "cuda:-1", "cuda:1x", "cuda1", "gpu", "cuda:99999999999", ""}) {
    EXPECT_ERROR(UsageError, "there is no device", small_trainer(name));
  }
}

TEST(GpuChoice, ByAutoPassesOverOneThatIsBusyFullOrWrongAndSaysWhy) {
  MachineOptions options{.gpus = {80, 80, 80}, .busy_gpu = 0, .full_gpu = 1, .wrong_gpu = 2};
  {
    const StrictMachine machine(options);
    EXPECT_EQ(device_for("auto"), "cpu");
    const std::vector<GpuDescription> gpus = list_devices().gpus;
    EXPECT_THAT(gpus[0].problem, HasSubstr("it is busy"));
    EXPECT_THAT(gpus[1].problem, HasSubstr("it is full: 32 of 256 MiB are free"));
    EXPECT_THAT(gpus[2].problem, HasSubstr("it fails a few known steps: a trained"));
    EXPECT_ERROR(Error, "cuda:0: it is busy", small_trainer("cuda:0"));
    EXPECT_EQ(device_for("cuda:1"), "cuda:1");
  }
  {
    options.gpus.push_back(80);
    const StrictMachine machine(options);
    EXPECT_EQ(device_for("auto"), "cuda:3");
  }
  const StrictMachine machine;
  EXPECT_EQ(device_for("auto"), "cuda:0");
  EXPECT_EQ(list_devices().gpus[0].problem, "");
}

TEST(GpuChoice, ByAutoAmongRanksBeginsWithEachRanksOwn) {
  const StrictMachine machine({.gpus = {80, 80, 80}, .wrong_gpu = 2});
  EXPECT_EQ(detail::device_of_rank("auto", 2), "cuda:0");
  EXPECT_EQ(detail::device_of_rank("auto", 1), "cuda:1");
}

TEST(GpuChoice, InAChildForkedAfterCudaHasStartedIsAnErrorWithTheRemedy) {
  GTEST_FLAG_SET(death_test_style, "fast");
  const StrictMachine machine;
  auto backend = detail::make_cuda_backend(0);
  const auto report = [&] {
    std::cerr << message_of<Error>([&] { backend->wait(); }) << '|'
              << message_of<Error>([] { detail::make_backend("cuda", 1); }) << '|'
              << detail::device_of_rank("auto", 0);
    // Were anything released through CUDA, the double would count it as gone.
    const std::set<std::string> unreleased = machine.faults();
    backend.reset();
    std::_Exit(machine.faults() == unreleased ? 0 : 1);
  };
  EXPECT_EXIT(report(), ::testing::ExitedWithCode(0),
              "forked after CUDA.*spawn.*cannot use cuda:0: this process was forked.*cpu$");
  backend->wait();
}

TEST(GpuProducts, RoundToTf32OnlyIfAskedTo) {
  const StrictMachine machine;
  const auto square = [](TrainerOptions options) {
    const auto factor = Tensor(std::vector{1 + 0x1p-12F}, {1, 1});
    options.loss = Loss::mean;
    Trainer trainer(parse_model("input(features) | dense(bias=false)"),
                    {{{"features", DType::float32, {1}}}}, options);
    trainer.set_parameter("0.weight", factor);
    return floats_of(trainer.predict(Batch({{"features", factor}})))[0];
  };
  EXPECT_EQ(square({.device = "auto"}), 1 + 0x1p-11F);
  EXPECT_EQ(square({.stages = {.devices = {"cuda:0"}}, .tf32 = true}), 1);
  EXPECT_EQ(square({.device = "auto", .tf32 = true}), 1);
}

TEST(GpuLibraries, AreFoundWherePipCondaAndTheToolkitPutThem) {
  const auto root =
      std::filesystem::path(::testing::TempDir()) / ("cublas-" + std::to_string(getpid()));
  const std::string wheels = "cu" + std::to_string(CUBLAS_VER_MAJOR);
  std::vector<std::string> expected;
  for (const std::string& folder :
       {"site/nvidia/" + wheels + "/lib",
        "venv/lib/python3.12/site-packages/nvidia/" + wheels + "/lib",
        std::string("venv/lib/python3.12/site-packages/nvidia/cublas/lib"),
        std::string("conda/lib"), std::string("toolkit/lib64")}) {
    std::filesystem::create_directories(root / folder);
    expected.push_back(root / folder / soname_of(detail::gpu::NvidiaLibrary::cublas));
    std::ofstream(expected.back()).close();
  }
  std::vector<std::filesystem::path> prefixes;
  for (const char* name : {"site", "absent", "venv", "conda", "toolkit"}) {
    prefixes.push_back(root / name);
  }
  EXPECT_EQ(detail::gpu::find_cublas_files(prefixes), expected);
  std::filesystem::remove_all(root);
}

TEST(GpuChoice, SaysSoIfCublasIsMissing) {
  // In a new process, since a library that has been loaded stays so.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report = [] {
    const Machine machine({.has_cublas = false});
    std::cerr << device_for("auto") << message_of<Error>([] { small_trainer("cuda"); });
    std::_Exit(0);
  };
  EXPECT_EXIT(report(), ::testing::ExitedWithCode(0), "^cpu.*cannot use cuda:0.*libcublas");
}

TEST(GpuList, DescribesEachGpuAndTakesNothingFromIt) {
  const StrictMachine machine({.gpus = {90, 61}});
  const Devices devices = list_devices();
  ASSERT_EQ(devices.gpus.size(), 2U);
  EXPECT_EQ(devices.gpus[0].compute_capability, "9.0");
  EXPECT_EQ(devices.gpus[0].memory_bytes, machine.options.memory_bytes);
  EXPECT_EQ(devices.gpus[0].problem, "");
  EXPECT_EQ(devices.gpus[1].device, "cuda:1");
  EXPECT_THAT(devices.gpus[1].problem, HasSubstr("not 6.1"));
  EXPECT_EQ(machine.counts.allocations, 0U);
}

TEST(GpuMemory, RunningOutIsAnErrorWithTheRemedyAndTrainingCanGoOn) {
  const StrictMachine machine({.memory_bytes = 8 << 20});
  const Model model = WideDeep({64});
  Trainer trainer(model, table_schema(), {.device = "cuda"});
  Trainer unbroken(model, table_schema(), {.device = "cuda:1"});
  EXPECT_ERROR(Error, "of 8 MiB are free; use a smaller model or batch",
               trainer.step(table_batch(0, 9000)));
  trainer.step(table_batch(0, 5));
  unbroken.step(table_batch(0, 5));
  EXPECT_TRUE(parameters_of(trainer) == parameters_of(unbroken));
  EXPECT_ERROR(Error, "cuda:0: out of GPU memory", small_trainer("cuda"));
}

TEST(GpuMemory, ThatABatchTookBeforeItRanOutServesASmallerOne) {
  // Beside the workspace, the hidden values of the first fit, but not their gradient too.
  const StrictMachine machine({.memory_bytes = 8 << 20});
  Trainer trainer(Mlp({64}), schema_of({3}, 2), {.device = "cuda"});
  EXPECT_ERROR(Error, "out of GPU memory", trainer.step(random_batch(12000, 3, 2, 1)));
  EXPECT_EQ(trainer.evaluate(random_batch(6000, 3, 2, 1)).examples, 6000U);
}

TEST(GpuMemory, TooMuchToCountIsAnError) {
  const StrictMachine machine;
  EXPECT_ERROR(Error, "out of GPU memory",
               detail::make_cuda_backend(0)->allocate(std::size_t{1} << 62));
}

TEST(GpuCrash, IsAnErrorThatNamesTheGpu) {
  StrictMachine machine;
  Trainer trainer = small_trainer("cuda:1");
  trainer.step(random_batch(5, 3, 2, 1));
  machine.crash();
  EXPECT_ERROR(Error, "cuda:1: cannot finish its work: an illegal memory", trainer.take_loss());
  EXPECT_ERROR(Error, "an illegal memory access", trainer.step(random_batch(5, 3, 2, 1)));
}

TEST(GpuCrash, FailsEachGroupOfTheCheck) {
  StrictMachine machine;
  const auto backend = detail::make_cuda_backend(0);
  machine.crash();
  const auto checks = detail::check_kernels(*backend, detail::CheckSize::small, "cuda:0");
  EXPECT_GE(checks.size(), 10U);
  for (const KernelCheck& check : checks) EXPECT_THAT(check.failure, HasSubstr("illegal memory"));
}

TEST(GpuCheck, KeepsItsOtherResultsIfTheTrainerFails) {
  // There is room for one back end's workspace, and for little else.
  const StrictMachine machine({.memory_bytes = (4 << 20) + 64});
  const std::vector<KernelCheck> checks = check_device("cuda:1");
  ASSERT_EQ(checks.size(), 14U);
  EXPECT_THAT(checks.back().name, HasSubstr("a trainer"));
  EXPECT_THAT(checks.back().failure, HasSubstr("cuda:1: out of GPU memory"));
}

TEST(GpuTrainer, MayBeMadeUsedAndDroppedOnDifferentThreads) {
  const StrictMachine machine;
  std::optional<Trainer> trainer = small_trainer("cuda:1");
  Trainer on_one_thread = small_trainer("cuda:0");
  for (std::uint64_t step = 0; step < 3; ++step) {
    std::thread([&] { trainer->step(random_batch(5, 3, 2, step)); }).join();
    on_one_thread.step(random_batch(5, 3, 2, step));
  }
  EXPECT_TRUE(parameters_of(*trainer) == parameters_of(on_one_thread));
  std::thread([&] { trainer.reset(); }).join();
}

}  // namespace
}  // namespace headrace::testing
