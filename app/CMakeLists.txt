file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
kernelscope_program(kernelscope ${cli_sources})
target_link_libraries(kernelscope PRIVATE ks_profiler CLI11::CLI11)
# CLI11 is most of what these files compile to, and none of it is hot.
target_compile_options(kernelscope PRIVATE -O1)
