// A stand-in for libnvidia-ml.so.1 that knows the fault layer's first two GPUs, and lists them in the other
// order. The second is always healthy. FAKE_NVML describes the first, as in "celsius=90 block=nvmlInit_v2":
//
//   KEY=N        a reading; the keys and their defaults are in the calls of `give` below
//   KEY=N:M      N when it is first read, and M afterwards; with once=FILE, first across all processes
//   KEY=N:M@K    N for the first K reads
//   KEY=-        not supported; in place of N or M, as is the next
//   KEY=block    the call never returns
//   block=NAME   that function never returns
//   error=N      the status of every call for a reading
//   xid=N        one event
//   mig=1        it is a MIG instance
//   file=PATH    more of these, which come first, and are read again at each call
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>

#include "../../../src/sensors/nvml_api.hpp"

namespace {

namespace nvml = gpuvet::sensors::nvml;

constexpr std::uint64_t absent = UINT64_MAX;
constexpr int not_supported = 3;
constexpr int timed_out = 10;
constexpr int not_found = 6;

struct Card {
  const char* uuid;
  bool healthy;
};
constexpr Card cards[] = {{"GPU-22222222-2222-2222-2222-222222222222", true},
                          {"GPU-11111111-1111-1111-1111-111111111111", false}};
constexpr Card whole_card{cards[1]};

std::string value_in(std::istream&& words, const std::string& key) {
  for (std::string word; words >> word;) {
    if (word.starts_with(key + "=")) return word.substr(key.size() + 1);
  }
  return "";
}

std::string setting(const std::string& key) {
  const char* variable = std::getenv("FAKE_NVML");
  const std::string text = variable != nullptr ? variable : "";
  const std::string file = value_in(std::istringstream(text), "file");
  const std::string current = file.empty() ? "" : value_in(std::ifstream(file), key);
  return current.empty() ? value_in(std::istringstream(text), key) : current;
}

void enter(const char* function) {
  while (setting("block") == function) ::pause();
}

bool is_early_read(const std::string& key, int early_reads) {
  if (const std::string file = setting("once"); !file.empty()) {
    return ::close(::open((file + key).c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600)) == 0;
  }
  static std::mutex mutex;
  static std::map<std::string, int> reads;
  const std::lock_guard lock(mutex);
  return reads[key]++ < early_reads;
}

std::string reading(const Card* card, const char* key) {
  std::string text = card->healthy ? "" : setting(key);
  const std::size_t colon = text.find(':');
  const std::size_t at = text.find('@');
  if (colon == std::string::npos) return text;
  return is_early_read(key, at != std::string::npos ? std::stoi(text.substr(at + 1)) : 1)
             ? text.substr(0, colon)
             : text.substr(colon + 1, at - colon - 1);
}

template <class Number>
int give(const char* function, const Card* card, const char* key, std::uint64_t usual, Number* answer) {
  if (!card->healthy) enter(function);
  if (const int status = std::atoi(reading(card, "error").c_str()); status != 0) return status;
  const std::string text = reading(card, key);
  while (text == "block") ::pause();
  if (text == "-" || (text.empty() && usual == absent)) return not_supported;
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

int nvmlDeviceGetComputeMode(const Card* card, int* mode) { return give(__func__, card, "mode", 0, mode); }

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
  return clock == 2 ? give(__func__, card, "memory_mhz", 3200, mhz) : give(__func__, card, "mhz", 1980, mhz);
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

int nvmlDeviceGetTotalEccErrors(const Card* card, int kind, int span, unsigned long long* count) {
  const std::string key = std::string(span == 0 ? "" : "life_") + (kind == 0 ? "corrected" : "uncorrected");
  return give(__func__, card, key.c_str(), 0, count);
}

// Both cards have four ports, and `port` is the state of the third.
int nvmlDeviceGetNvLinkState(const Card* card, unsigned port, int* active) {
  *active = 1;
  return port >= 4 ? not_supported : port == 2 ? give(__func__, card, "port", 1, active) : 0;
}

int nvmlDeviceGetNvLinkErrorCounter(const Card* card, unsigned port, int kind, unsigned long long* count) {
  return give(__func__, card, port == 1 && kind == 0 ? "port_replays" : "other_port_errors", 7, count);
}

int nvmlDeviceGetMaxPcieLinkGeneration(const Card* card, unsigned* number) {
  return give(__func__, card, "max_generation", absent, number);
}

int nvmlDeviceGetTemperatureThreshold(const Card* card, int which, unsigned* celsius) {
  return give(__func__, card, which == nvml::slowdown_threshold ? "slowdown_celsius" : "memory_limit", absent,
              celsius);
}

int nvmlDeviceGetPowerManagementDefaultLimit(const Card* card, unsigned* power) {
  return give(__func__, card, "default_limit", 700'000, power);
}

int nvmlDeviceGetMaxClockInfo(const Card* card, int clock, unsigned* mhz) {
  return give(__func__, card, "max_mhz", clock == 2 ? 3200 : 1980, mhz);
}

int nvmlDeviceGetMemoryBusWidth(const Card* card, unsigned* bits) {
  return give(__func__, card, "bus_bits", absent, bits);
}

int nvmlDeviceGetFanSpeed(const Card* card, unsigned* percent) {
  return give(__func__, card, "fan", absent, percent);
}

int nvmlDeviceGetUtilizationRates(const Card* card, nvml::Utilisation* use) {
  return give(__func__, card, "busy", 0, &use->gpu);
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Card* card, unsigned* count, void* /*list*/) {
  const int status = give(__func__, card, "processes", 1, count);
  return status == 0 && *count > 0 ? nvml::insufficient_size : status;
}

int nvmlDeviceGetFieldValues(const Card* card, int /*count*/, nvml::FieldValue* field) {
  static const std::map<unsigned, std::pair<const char*, std::uint64_t>> keys{
      {29, {"retired_for_corrected", 0}},
      {30, {"retired", absent}},
      {82, {"memory_celsius", absent}},
      {173, {"link_corrected", 0}},
      {179, {"link_non_fatal", 0}},
      {180, {"link_fatal", 0}},
      {230, {"recovery", 0}}};
  const auto [key, usual] = keys.at(field->field);
  field->type = nvml::unsigned_long_long;
  field->status = give(__func__, card, key, usual, &field->value);
  return 0;
}

int nvmlDeviceGetSramEccErrorStatus(const Card* card, nvml::SramErrors* errors) {
  return give(__func__, card, "sram", 0, &errors->threshold_exceeded);
}

int nvmlDeviceGetUnrepairableMemoryFlag_v1(const Card* card, unsigned* flag) {
  return give(__func__, card, "unrepairable", 0, flag);
}

int nvmlDeviceGetRowRemapperHistogram(const Card* card, nvml::SpareRows* banks) {
  return give(__func__, card, "no_spares", 0, &banks->none);
}

int nvmlDeviceValidateInforom(const Card* card) {
  int status = 0;
  give(__func__, card, "inforom", 0, &status);
  return status;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const Card* card, const Card** whole) {
  *whole = &whole_card;
  return reading(card, "mig") == "1" ? 0 : not_supported;
}

int nvmlEventSetCreate(const Card*** set) {
  static std::array<const Card*, 64> watched{};
  static std::atomic<std::size_t> made = 0;
  *set = &watched.at(made++ % watched.size());
  return 0;
}

int nvmlDeviceRegisterEvents(const Card* card, unsigned long long /*kinds*/, const Card** set) {
  *set = card;
  return 0;
}

int nvmlEventSetWait_v2(const Card** set, nvml::Event* event, unsigned /*milliseconds*/) {
  static std::atomic<bool> given = false;
  return give(__func__, *set, "xid", absent, &event->data) != 0 || given.exchange(true) ? timed_out : 0;
}

int nvmlDeviceGetRemappedRows(const Card* card, unsigned* for_corrected, unsigned* for_uncorrected,
                              unsigned* pending, unsigned* failed) {
  *for_corrected = 0;
  give(__func__, card, "pending", 0, pending);
  give(__func__, card, "failed", 0, failed);
  return give(__func__, card, "rows", 0, for_uncorrected);
}
}
