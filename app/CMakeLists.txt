file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
kernelscope_program(kernelscope ${cli_sources})
target_link_libraries(kernelscope PRIVATE ks_profiler CLI11::CLI11)
# CLI11 is most of what these files compile to, and none of it is hot.
target_compile_options(kernelscope PRIVATE -O1)
kernelscope_batch(kernelscope)

if(KERNELSCOPE_WINDOW)
    file(GLOB_RECURSE gui_sources CONFIGURE_DEPENDS gui/*)
    list(FILTER gui_sources EXCLUDE REGEX /main.cpp$)
    kernelscope_library(ks_gui ${gui_sources})
    target_link_libraries(ks_gui PUBLIC ks_widgets ks_profiler Qt6::DBus)
    set_target_properties(ks_gui PROPERTIES AUTOMOC ON)
    target_compile_options(ks_gui PRIVATE -O1) # It only connects the pages; nothing in it is hot.
    kernelscope_precompile(ks_gui ${WIDGET_HEADERS})
    kernelscope_batch(ks_gui)

    kernelscope_program(kernelscope-ui gui/main.cpp)
    target_link_libraries(kernelscope-ui PRIVATE ks_gui)
    add_dependencies(kernelscope-ui kernelscope) # It starts the engine from there.
endif()
