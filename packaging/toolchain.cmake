# The compiler and libraries that toolchain.sh prepares.
get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../build/wheel-tools ABSOLUTE)
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_C_COMPILER ${tools}/compiler/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${tools}/compiler/bin/${triple}-g++)
set(CMAKE_PREFIX_PATH ${tools}/static ${tools}/compiler ${tools}/qt)
set(CMAKE_IGNORE_PREFIX_PATH /usr /usr/local /)
set(ENV{PKG_CONFIG_LIBDIR} ${tools}/static/lib/pkgconfig:${tools}/compiler/lib/pkgconfig)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${tools}/static/include ${tools}/compiler/include)

# Qt runs on the machine's libstdc++, so the programs keep theirs to themselves. What Qt's libraries need in turn is
# settled when the wheel is repaired.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -Wl,--exclude-libs,ALL,--gc-sections,--as-needed,--allow-shlib-undefined")
