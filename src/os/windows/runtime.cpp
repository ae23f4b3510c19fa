// Replaces the parts of MinGW's runtime that give wrong results.
#include <cmath>
#include <codecvt>

#include "os/windows/win32.hpp"

// Its fused multiply-adds round more than once, so the host would call a sound card wrong.
extern "C" double fma(double a, double b, double c) {
  static const auto exact =
      gpuvet::os::system_function<double (*)(double, double, double)>(L"ucrtbase.dll", "fma");
  return exact(a, b, c);
}

extern "C" float fmaf(float a, float b, float c) {
  static const auto exact =
      gpuvet::os::system_function<float (*)(float, float, float)>(L"ucrtbase.dll", "fmaf");
  return exact(a, b, c);
}

// Exact for what gpuvet asks: operands that are doubles, rounded up or down.
extern "C" long double fmal(long double a, long double b, long double c) {
  return static_cast<long double>(static_cast<__float128>(a) * b + c);
}

// GCC 12 makes a path from narrow text as if that were Latin-1 (its bug 95048). cmake/Windows.cmake has the
// linker send the conversion here.
extern "C" std::codecvt_base::result __wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_(
    const void* /*facet*/, std::mbstate_t& state, const char* from, const char* from_end,
    const char*& from_next, wchar_t* to, wchar_t* to_end, wchar_t*& to_next) {
  return std::codecvt_utf8_utf16<wchar_t>().in(state, from, from_end, from_next, to, to_end, to_next);
}
