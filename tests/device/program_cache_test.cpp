#include "device/opencl/program_cache.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "support/device.hpp"
#include "support/scoped_variable.hpp"

namespace gpuvet::test {
namespace {

namespace fs = std::filesystem;
using opencl::ProgramCache;

struct Cache : testing::Test {
  Scratch scratch;
  ProgramCache cache{os::CacheFolder(scratch.path())};

  [[nodiscard]] std::string entry() const {
    return os::list_folder(scratch.path()).at(0).filename().string();
  }

  [[nodiscard]] cl::Program build(const opencl::Source& source) const {
    return opencl::Device(test_device(), ProgramCache(os::CacheFolder(scratch.path()))).build(source);
  }
};

TEST_F(Cache, ALaterRunLoadsWhatWasStoredUnderThatKeyAlone) {
  const std::string binary("a\0b\n", 4);
  cache.store("key", binary);
  EXPECT_EQ(ProgramCache(os::CacheFolder(scratch.path())).load("key"), binary);
  EXPECT_FALSE(cache.load("key2"));
}

TEST_F(Cache, AnyFlippedByteOrTruncationIsAMiss) {
  cache.store("key", "binary");
  const std::string whole = scratch.read(entry());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    scratch.write(entry(), damaged);
    EXPECT_FALSE(cache.load("key")) << "flipped at " << at;
    scratch.write(entry(), whole.substr(0, at));
    EXPECT_FALSE(cache.load("key")) << "cut at " << at;
  }
}

TEST_F(Cache, AnotherKeysEntryUnderOurNameIsAMiss) {
  cache.store("other", "binary");
  const std::string others = scratch.read(entry());
  fs::remove(scratch / entry());
  cache.store("key", "binary");
  scratch.write(entry(), others);
  EXPECT_FALSE(cache.load("key"));
}

TEST_F(Cache, AFolderOrEntryThatOthersMayWriteIsNotUsed) {
  cache.store("key", "binary");
  fs::permissions(scratch.path(), fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(ProgramCache(os::CacheFolder(scratch.path())).load("key"));
  fs::permissions(scratch / entry(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.load("key"));
}

TEST_F(Cache, ALinkedFolderIsNotUsed) {
  cache.store("key", "binary");
  const Scratch elsewhere;
  fs::create_directory_symlink(scratch.path(), elsewhere / "link");
  EXPECT_FALSE(ProgramCache(os::CacheFolder(elsewhere / "link")).load("key"));
}

TEST_F(Cache, AnotherUsersFolderIsNotUsed) {
  if (::chown(scratch.path().c_str(), ::geteuid() + 1, ::getegid()) != 0) {
    GTEST_SKIP() << "only root can give a folder away";
  }
  EXPECT_TRUE(os::CacheFolder(scratch.path()).path().empty());
}

TEST_F(Cache, TheDefaultIsAPrivateFolderUnderHome) {
  const ScopedVariable chosen("GPUVET_CACHE_DIR", std::nullopt);
  const ScopedVariable relative("XDG_CACHE_HOME", "not-absolute");
  const ScopedVariable home("HOME", scratch.path().string());
  EXPECT_EQ(os::CacheFolder::for_user().path().string(), scratch / ".cache/gpuvet");
  EXPECT_EQ(fs::status(scratch / ".cache/gpuvet").permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ConcurrentWritersNeverShowAReaderHalfAnEntry) {
  constexpr std::size_t size_bytes = 50'000;
  std::vector<std::thread> writers;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    writers.emplace_back([&, letter] {
      const ProgramCache own{os::CacheFolder(scratch.path())};
      for (int round = 0; round < 25; ++round) {
        own.store("key", std::string(size_bytes, letter));
        const std::string seen = own.load("key").value_or("missed");
        EXPECT_TRUE(seen == std::string(size_bytes, seen[0]));
      }
    });
  }
  for (std::thread& writer : writers) writer.join();
  EXPECT_EQ(os::list_folder(scratch.path()).size(), 1U);
}

TEST_F(Cache, AProgramIsBuiltAgainOnlyWhenItsTextOrOptionsChange) {
  const std::string text = "__kernel void put(__global int* out) { *out = VALUE; }";
  const auto was_compiled = [&](const opencl::Source& source) {
    return build(source).getInfo<CL_PROGRAM_SOURCE>().find("put") != std::string::npos;
  };
  EXPECT_TRUE(was_compiled({"put", text, "-DVALUE=1"}));
  EXPECT_FALSE(was_compiled({"put", text, "-DVALUE=1"}));
  EXPECT_TRUE(was_compiled({"put", text, "-DVALUE=2"}));
  EXPECT_TRUE(was_compiled({"put", text + "\n", "-DVALUE=1"}));
}

TEST_F(Cache, AFailedBuildGivesItsLogAndStoresNothing) {
  EXPECT_THAT(
      [&] {
        return build({"bad", "#error planted\n", ""});
      },
      testing::Throws<opencl::BuildFailed>(
          testing::Field(&opencl::BuildFailed::log, testing::HasSubstr("planted"))));
  EXPECT_TRUE(os::list_folder(scratch.path()).empty());
}

}  // namespace
}  // namespace gpuvet::test
