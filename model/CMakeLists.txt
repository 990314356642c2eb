file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /model/qt/)
# A cached trace is used only by the code that read it, which both programs share.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
add_custom_command(OUTPUT build_id.cpp
    COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=build_id.cpp
        -DCOMPILER=${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake
    DEPENDS ${sources} ${headers} ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake)
add_library(ks_build_id STATIC ${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp)
kernelscope_library(ks_model ${sources})
target_link_libraries(ks_model
    PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE ks_build_id Boost::headers SQLite::SQLite3 simdjson::simdjson PkgConfig::DW PkgConfig::ISAL PkgConfig::ZSTD PkgConfig::UTF8PROC PkgConfig::RE2 PkgConfig::MUPARSER)
target_include_directories(ks_model SYSTEM PRIVATE ${PROTOZERO_HEADERS})
kernelscope_precompile(ks_model)
kernelscope_batch(ks_model)
# In a large batch GCC inlines less, and these loops see every byte of a trace.
set(alone io/chrome/event_decoder.cpp io/chrome/event_fields.cpp)
# Each of these has its own kind of Row.
file(GLOB tables report/tables/*.cpp)
set_source_files_properties(${alone} ${tables} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(KERNELSCOPE_SANITIZE)
    target_compile_options(ks_model PRIVATE -O1) # Unoptimised, its loops make the tests take hours.
endif()
