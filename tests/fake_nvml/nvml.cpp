// A stand-in for libnvidia-ml.so.1 that knows the fault layer's first two GPUs, and lists them in the other
// order. The second is always healthy. FAKE_NVML describes the first, as in "celsius=90 block=nvmlInit_v2":
//
//   KEY=N        a reading; the keys and their defaults are in the calls of `give` below
//   KEY=N:M      N when it is first read, and M afterwards; with once=FILE, first across all processes
//   KEY=-        not supported
//   block=NAME   that function never returns
#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <sstream>
#include <string>

namespace {

constexpr int not_supported = 3;
constexpr int not_found = 6;

struct Card {
  const char* uuid;
  bool healthy;
};
constexpr Card cards[] = {{"GPU-22222222-2222-2222-2222-222222222222", true},
                          {"GPU-11111111-1111-1111-1111-111111111111", false}};

std::string setting(const std::string& key) {
  const char* text = std::getenv("FAKE_NVML");
  std::istringstream words(text != nullptr ? text : "");
  for (std::string word; words >> word;) {
    if (word.starts_with(key + "=")) return word.substr(key.size() + 1);
  }
  return "";
}

void enter(const char* function) {
  while (setting("block") == function) ::pause();
}

bool is_first_read(const std::string& key) {
  if (const std::string file = setting("once"); !file.empty()) {
    return ::close(::open((file + key).c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600)) == 0;
  }
  static std::mutex mutex;
  static std::set<std::string> read;
  const std::lock_guard lock(mutex);
  return read.insert(key).second;
}

template <class Number>
int give(const char* function, const Card* card, const char* key, std::uint64_t usual, Number* answer) {
  std::string text = card->healthy ? "" : setting(key);
  if (!card->healthy) enter(function);
  if (const std::size_t colon = text.find(':'); colon != std::string::npos) {
    text = is_first_read(key) ? text.substr(0, colon) : text.substr(colon + 1);
  }
  if (text == "-") return not_supported;
  *answer = static_cast<Number>(text.empty() ? usual : std::stoull(text, nullptr, 0));
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  enter(__func__);
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const Card** handle) {
  for (const Card& card : cards) {
    if (std::string(uuid) != card.uuid) continue;
    *handle = &card;
    return 0;
  }
  return not_found;
}

int nvmlDeviceGetSerial(const Card* card, char* text, unsigned length) {
  std::snprintf(text, length, "serial-%c", card->uuid[4]);
  return 0;
}

int nvmlDeviceGetVbiosVersion(const Card* /*card*/, char* text, unsigned length) {
  std::snprintf(text, length, "96.00.01");
  return 0;
}

int nvmlDeviceGetMemoryInfo(const Card* card, unsigned long long* total_free_used) {
  return give(__func__, card, "free", 30 << 20, &total_free_used[1]);
}

int nvmlDeviceGetTemperature(const Card* card, int /*sensor*/, unsigned* celsius) {
  return give(__func__, card, "celsius", 50, celsius);
}

int nvmlDeviceGetPowerUsage(const Card* card, unsigned* power) {
  return give(__func__, card, "milliwatts", 350'000, power);
}

int nvmlDeviceGetEnforcedPowerLimit(const Card* card, unsigned* power) {
  return give(__func__, card, "limit", 700'000, power);
}

int nvmlDeviceGetClockInfo(const Card* card, int clock, unsigned* mhz) {
  return give(__func__, card, "mhz", clock == 2 ? 3200 : 1980, mhz);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const Card* card, unsigned long long* reasons) {
  return give(__func__, card, "reasons", 0, reasons);
}

int nvmlDeviceGetCurrPcieLinkWidth(const Card* card, unsigned* lanes) {
  return give(__func__, card, "width", 16, lanes);
}

int nvmlDeviceGetMaxPcieLinkWidth(const Card* card, unsigned* lanes) {
  return give(__func__, card, "max_width", 16, lanes);
}

int nvmlDeviceGetCurrPcieLinkGeneration(const Card* card, unsigned* number) {
  return give(__func__, card, "generation", 5, number);
}

int nvmlDeviceGetPcieReplayCounter(const Card* card, unsigned* count) {
  return give(__func__, card, "replays", 0, count);
}

int nvmlDeviceGetTotalEccErrors(const Card* card, int kind, int /*span*/, unsigned long long* count) {
  return give(__func__, card, kind == 0 ? "corrected" : "uncorrected", 0, count);
}

int nvmlDeviceGetRemappedRows(const Card* card, unsigned* for_corrected, unsigned* for_uncorrected,
                              unsigned* pending, unsigned* failed) {
  *for_corrected = 0;
  give(__func__, card, "pending", 0, pending);
  give(__func__, card, "failed", 0, failed);
  return give(__func__, card, "rows", 0, for_uncorrected);
}
}
