#include "os/opencl_drivers.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "os/cache_folder.hpp"
#include "os/folders.hpp"
#include "os/system.hpp"

namespace gpuvet::os {
namespace {

namespace fs = std::filesystem;

constexpr std::array vendor_libraries{"libnvidia-opencl.so.1", "libamdocl64.so", "libigdrcl.so"};

// "libfoo" for "/usr/lib/libfoo.so.1".
std::string library_stem(const std::string& library) {
  const std::string name = fs::path(library).filename().string();
  return name.substr(0, name.find(".so"));
}

// The dynamic linker's folders, and those where vendors' installers and container runtimes put drivers.
std::vector<fs::path> library_folders() {
  std::vector<fs::path> folders;
  const auto add_absolute = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (name.starts_with('/')) folders.emplace_back(trim(name));
    }
  };
  add_absolute(split(variable("LD_LIBRARY_PATH"), ':'));
  for (const fs::path& file : list_folder("/etc/ld.so.conf.d")) {
    add_absolute(split(read_small_file(file).value_or(""), '\n'));
  }
  add_absolute({"/usr/lib64", "/usr/lib", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib",
                "/run/opengl-driver/lib", "/opt/rocm/lib", "/opt/rocm/opencl/lib"});
  const std::vector<fs::path> parents = folders;
  for (const fs::path& parent : parents) folders.push_back(parent / "intel-opencl");
  return folders;
}

// The file behind a library's name, if it is in one of those folders.
std::optional<fs::path> locate(const std::string& library) {
  for (const fs::path& folder : library_folders()) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / library, ignored)) return folder / library;
  }
  return std::nullopt;
}

bool is_same_library(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return one == other || fs::equivalent(locate(one).value_or(one), locate(other).value_or(other), ignored);
}

void add_driver(std::vector<Driver>& drivers, const std::string& library, const std::string& source) {
  const bool known = std::ranges::any_of(
      drivers, [&](const Driver& driver) { return is_same_library(driver.library, library); });
  if (!library.empty() && !known) drivers.push_back({library, source});
}

void add_icd_file(std::vector<Driver>& drivers, const fs::path& file) {
  const std::string text = read_small_file(file).value_or("");
  add_driver(drivers, std::string(trim(split(text, '\n').front())), file.string());
}

void add_unregistered(std::vector<Driver>& drivers) {
  for (const char* name : vendor_libraries) {
    const bool registered = std::ranges::any_of(
        drivers, [&](const Driver& driver) { return library_stem(driver.library) == library_stem(name); });
    const std::optional<fs::path> file = registered ? std::nullopt : locate(name);
    if (file) add_driver(drivers, file->string(), "");
  }
}

// Whether only we can make or change what is at that path or below it.
bool is_ours_alone(fs::path path) {
  std::error_code ignored;
  while (path.has_relative_path() && !fs::exists(path, ignored)) path = path.parent_path();
  const fs::perms shared = fs::perms::group_write | fs::perms::others_write;
  return is_guarded(path) && (fs::status(path, ignored).permissions() & shared) == fs::perms::none;
}

// Drivers keep machine code under HOME and TMPDIR and run it unchecked, and with no HOME PoCL keeps it in a
// folder that anyone may have made. sudo can pass on another user's variables, and Slurm sets none.
void guard_driver_folders() {
  const fs::path cache = CacheFolder::for_user().path();
  // So that the changes below do not move our own cache.
  if (!cache.empty()) ::setenv("GPUVET_CACHE_DIR", cache.c_str(), 1);
  if (!is_guarded(variable("TMPDIR"))) ::unsetenv("TMPDIR");
  if (!is_ours_alone(variable("XDG_CACHE_HOME"))) ::unsetenv("XDG_CACHE_HOME");
  if (is_ours_alone(variable("HOME"))) return;
  if (is_ours_alone(cache)) {
    ::setenv("HOME", cache.c_str(), 1);
  } else if (const passwd* user = ::getpwuid(::geteuid()); user != nullptr && is_ours_alone(user->pw_dir)) {
    ::setenv("HOME", user->pw_dir, 1);
  }
}

}  // namespace

std::vector<Driver> find_drivers() {
  std::vector<Driver> drivers;
  for (const std::string& library : split(variable("OCL_ICD_FILENAMES"), ':')) {
    add_driver(drivers, library, "OCL_ICD_FILENAMES");
  }
  const std::string chosen = variable("OCL_ICD_VENDORS");
  const std::string moved = variable("OPENCL_VENDOR_PATH");
  const fs::path registry = moved.empty() ? "/etc/OpenCL/vendors" : moved;
  std::error_code ignored;
  if (chosen.empty() || fs::is_directory(chosen, ignored)) {
    for (const fs::path& file : list_folder(chosen.empty() ? registry : fs::path(chosen))) {
      if (file.extension() == ".icd") add_icd_file(drivers, file);
    }
  } else if (chosen.ends_with(".icd")) {
    add_icd_file(drivers, fs::exists(chosen, ignored) ? fs::path(chosen) : registry / chosen);
  } else {
    add_driver(drivers, chosen, "OCL_ICD_VENDORS");
  }
  if (chosen.empty()) add_unregistered(drivers);
  // GPU vendors first, so that the first GPU has index 0 and a card is tested through its vendor's driver.
  std::stable_partition(drivers.begin(), drivers.end(), [](const Driver& driver) {
    return std::ranges::any_of(vendor_libraries, [&](const char* name) {
      return library_stem(name) == library_stem(driver.library);
    });
  });
  return drivers;
}

SoleDriver::SoleDriver(const std::string& library) {
  // PoCL otherwise compiles again inside a kernel's first launch, which would count towards a hang.
  ::setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  guard_driver_folders();
  // A folder with one .icd file is the only form that every loader reads. Whoever could swap that folder
  // would choose the library that we load.
  for (const std::string& parent : {variable("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    std::string name = parent + "/gpuvet-XXXXXX";
    if (!is_guarded(parent) || ::mkdtemp(name.data()) == nullptr) continue;
    if (std::ofstream(name + "/driver.icd") << library << std::endl) {
      folder_ = name;
      ::setenv("OCL_ICD_VENDORS", (name + "/").c_str(), 1);  // CUDA's loader does not add the slash
      ::unsetenv("OCL_ICD_FILENAMES");
      return;
    }
    std::error_code ignored;
    fs::remove_all(name, ignored);
  }
  // Nothing is writable. ocl-icd reads the first of these as a library, and Khronos's loader the second.
  ::setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  ::setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
}

SoleDriver::~SoleDriver() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

}  // namespace gpuvet::os
