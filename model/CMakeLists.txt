file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /model/qt/)
kernelscope_library(ks_model ${sources})
target_link_libraries(ks_model
    PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
    PRIVATE Boost::headers SQLite::SQLite3 simdjson::simdjson PkgConfig::ISAL PkgConfig::ZSTD PkgConfig::UTF8PROC PkgConfig::RE2 PkgConfig::MUPARSER)
target_include_directories(ks_model SYSTEM PRIVATE ${PROTOZERO_HEADERS})
if(KERNELSCOPE_SANITIZE)
    target_compile_options(ks_model PRIVATE -O1) # Unoptimised, its loops make the tests take hours.
endif()
