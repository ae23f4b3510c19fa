# Cross-builds for 64-bit Windows with Debian's MinGW. scripts/windows gives it the libraries' headers.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_CXX_FLAGS_INIT -D_WIN32_WINNT=0x0A00)
