cmake_minimum_required(VERSION 3.25)
project(Kernelscope VERSION 0.1.0 LANGUAGES CXX)

option(KERNELSCOPE_CUDA "Build the CUDA back end where the toolkit's headers are found" ON)
option(KERNELSCOPE_WINDOW "Build the window and the tests, which need Qt" ON)
option(KERNELSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(KERNELSCOPE_FUZZ "Build only the libFuzzer targets" OFF)

include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# Debian's re2.pc asks for -std=c++11, which would override ours.
set_target_properties(PkgConfig::RE2 PROPERTIES INTERFACE_COMPILE_OPTIONS "")

add_subdirectory(model)
add_subdirectory(profiler)
add_subdirectory(app)
