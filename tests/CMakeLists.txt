kernelscope_library(ks_test_support support/test_main.cpp support/fixtures.cpp support/trace_fingerprint.cpp)
target_link_libraries(ks_test_support PUBLIC ks_model Qt6::Test Qt6::Widgets)
target_compile_definitions(ks_test_support PRIVATE KERNELSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Few, large programs: each costs a link. `test_model TraceFormats` runs one class.
function(kernelscope_test name directory)
    file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
    kernelscope_program(${name} ${sources})
    target_link_libraries(${name} PRIVATE ks_test_support ${ARGN})
    target_compile_options(${name} PRIVATE -O0)
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    add_dependencies(${name} kernelscope kernelscope-ui)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

kernelscope_test(test_model model PkgConfig::ZSTD PkgConfig::ISAL)
kernelscope_test(test_profiler profiler ks_profiler)
kernelscope_test(test_app app ks_gui)

kernelscope_program(benchmark_window benchmarks/window.cpp)
target_link_libraries(benchmark_window PRIVATE ks_gui)
kernelscope_program(benchmark_peers benchmarks/peers.cpp)
target_link_libraries(benchmark_peers PRIVATE ks_model)
