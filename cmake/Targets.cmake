# Settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE}) # A miss then runs no preprocessor.
endif()

# The programs look for resources beside their own directory; a link lets edits take effect without a build.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources ${PROJECT_BINARY_DIR}/share/kernelscope SYMBOLIC)

function(kernelscope_configure target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE KERNELSCOPE_VERSION="${PROJECT_VERSION}")
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
        # GCC 12 warns falsely about std::string concatenation and std::optional.
        $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
        $<$<BOOL:${KERNELSCOPE_WERROR}>:-Werror>)
endfunction()

# Most of a file's time goes to the libraries' headers, and to their templates that the next file needs too. So those
# headers are compiled once for each target, and a folder's files are compiled as one. Names in unnamed namespaces must
# therefore differ within a folder.
set(STANDARD_HEADERS <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <ranges> <set> <stop_token> <string> <thread> <unordered_map> <vector> <fmt/core.h> <nlohmann/json.hpp>)
set(WIDGET_HEADERS <QApplication> <QBoxLayout> <QLabel> <QMenu> <QMouseEvent> <QPainter> <QPushButton> <QTreeView>)

function(kernelscope_precompile target)
    target_precompile_headers(${target} PRIVATE ${STANDARD_HEADERS} ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>) # For ccache.
endfunction()

function(kernelscope_batch target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
        cmake_path(GET name PARENT_PATH folder)
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Not for the recorder, which is loaded into programs that have no sanitizer.
function(kernelscope_sanitize target)
    if(KERNELSCOPE_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=${KERNELSCOPE_SANITIZE} -fno-sanitize-recover=all
            -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
        target_link_options(${target} PRIVATE -fsanitize=${KERNELSCOPE_SANITIZE})
    endif()
endfunction()

function(kernelscope_library target)
    add_library(${target} STATIC ${ARGN})
    kernelscope_sanitize(${target})
    kernelscope_configure(${target})
endfunction()

function(kernelscope_program target)
    add_executable(${target} ${ARGN})
    kernelscope_sanitize(${target})
    # Libraries beside the program win, so that the archive runs anywhere. The old tag also serves the libraries' own
    # dependencies.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kernelscope" BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
    kernelscope_configure(${target})
endfunction()
