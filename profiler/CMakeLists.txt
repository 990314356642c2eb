# Only the toolkit's headers are needed: its libraries are loaded at run time.
set(has_cuda OFF)
if(KERNELSCOPE_CUDA)
    find_program(NVCC nvcc)
    cmake_path(GET NVCC PARENT_PATH nvcc_directory)
    set(roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${nvcc_directory}/.. /usr/local/cuda /opt/cuda)
    find_path(CUDA_HEADERS nvrtc.h HINTS ${roots} PATH_SUFFIXES include)
    find_path(CUPTI_HEADERS cupti.h HINTS ${roots} PATH_SUFFIXES include extras/CUPTI/include)
    if(CUDA_HEADERS AND CUPTI_HEADERS AND EXISTS ${CUDA_HEADERS}/cuda.h)
        file(STRINGS ${CUDA_HEADERS}/cuda.h has_cuda REGEX "^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]")
    endif()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/*.cpp cpu/*.cpp process/*.cpp record/*.cpp export/*.cpp
    optimize/*.cpp watch/*.cpp stacks/python_layout.cpp)
list(FILTER sources EXCLUDE REGEX /record/injected/)
kernelscope_library(ks_profiler ${sources})
target_link_libraries(ks_profiler PUBLIC ks_model PRIVATE PkgConfig::DW ${CMAKE_DL_LIBS})

if(has_cuda)
    file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
    list(FILTER cuda_sources EXCLUDE REGEX without_toolkit)
    target_sources(ks_profiler PRIVATE ${cuda_sources})
    target_include_directories(ks_profiler SYSTEM PRIVATE ${CUDA_HEADERS} ${CUPTI_HEADERS})
    message(STATUS "CUDA back end: built against ${CUDA_HEADERS}")

    # It is loaded into other people's programs, so it brings its own C++ runtime and shows them two symbols.
    file(GLOB injected CONFIGURE_DEPENDS record/injected/*.cpp stacks/*.cpp)
    add_library(kernelscope_record MODULE ${injected} cuda/cupti_api.cpp cuda/driver.cpp cuda/library.cpp
        cuda/pc_sampler.cpp cuda/pm_sampler.cpp record/gpu_numbers.cpp record/idle_worker.cpp record/launch_gate.cpp
        record/launch_trigger.cpp record/unix_socket.cpp record/window_schedule.cpp
        ../model/io/chrome/chrome_trace_writer.cpp ../model/core/system/abrupt_end.cpp
        ../model/core/system/files.cpp ../model/core/system/locations.cpp ../model/core/text/text.cpp ../model/core/text/units.cpp)
    kernelscope_configure(kernelscope_record)
    set_target_properties(kernelscope_record PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
        INSTALL_RPATH "$ORIGIN")
    target_include_directories(kernelscope_record SYSTEM PRIVATE ${CUDA_HEADERS} ${CUPTI_HEADERS})
    target_link_libraries(kernelscope_record PRIVATE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
    # Unused parts of libstdc++ would ask for a newer glibc than the command does.
    target_link_options(kernelscope_record PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
        LINKER:--no-undefined LINKER:-z,nodelete
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/record/injected/exports.map)
    add_dependencies(ks_profiler kernelscope_record)
else()
    target_sources(ks_profiler PRIVATE cuda/without_toolkit.cpp)
    message(STATUS "CUDA back end: left out; it needs the headers of CUDA 12 or later. Traces and the CPU back end work without it.")
endif()
kernelscope_precompile(ks_profiler)
kernelscope_batch(ks_profiler)
