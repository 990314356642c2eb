# What `cmake --install` puts where. The components are:
#   command  the command, its resources, the Python module and the manual
#   window   the window and its desktop files
#   runtime  the command's shared libraries and their licences; only on request, for the relocatable archive

# The programs find these relative to themselves, so the names are fixed.
set(data share/kernelscope)
set(private_libraries lib/kernelscope)
set(documents share/doc/kernelscope)

install(TARGETS kernelscope RUNTIME DESTINATION bin COMPONENT command)
if(TARGET kernelscope_record)
    install(TARGETS kernelscope_record LIBRARY DESTINATION ${private_libraries} COMPONENT command)
endif()
install(DIRECTORY resources/ DESTINATION ${data} COMPONENT command PATTERN desktop EXCLUDE)
install(DIRECTORY profiler/python DESTINATION ${data} COMPONENT command PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${documents} COMPONENT command)
install(DIRECTORY docs DESTINATION ${documents} COMPONENT command)

# What is compiled in must travel with its notice.
function(install_licences component)
    foreach(package IN LISTS ARGN)
        file(REAL_PATH /usr/share/doc/${package}/copyright licence)
        install(FILES ${licence} DESTINATION ${documents}/licences RENAME ${package} COMPONENT ${component} OPTIONAL)
    endforeach()
endfunction()
install_licences(command libcli11-dev nlohmann-json3-dev libxxhash-dev libboost-dev libprotozero-dev libfmt-dev
    libsimdjson-dev)
if(KERNELSCOPE_WINDOW)
    install(TARGETS kernelscope-ui RUNTIME DESTINATION bin COMPONENT window)
    install_licences(window fonts-inter fonts-jetbrains-mono bootstrap-icons qt6-base-dev libqcustomplot-dev)
endif()

find_library(UNWINDER libunwind.so.8 REQUIRED)
if(SKBUILD)
    include(${CMAKE_CURRENT_LIST_DIR}/Wheels.cmake)
    return()
endif()
install(DIRECTORY python/kernelscope DESTINATION lib/python3/dist-packages COMPONENT command PATTERN __pycache__ EXCLUDE)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/kernelscope.fish DEPENDS kernelscope WORKING_DIRECTORY ${generated}
    COMMAND kernelscope manual > kernelscope.1
    COMMAND gzip -9nf kernelscope.1
    COMMAND kernelscope completion bash > kernelscope
    COMMAND kernelscope completion zsh > _kernelscope
    COMMAND kernelscope completion fish > kernelscope.fish)
add_custom_target(manual_and_completions ALL DEPENDS ${generated}/kernelscope.fish)
install(FILES ${generated}/kernelscope.1.gz DESTINATION share/man/man1 COMPONENT command)
install(FILES ${generated}/kernelscope DESTINATION share/bash-completion/completions COMPONENT command)
install(FILES ${generated}/_kernelscope DESTINATION share/zsh/vendor-completions COMPONENT command)
install(FILES ${generated}/kernelscope.fish DESTINATION share/fish/vendor_completions.d COMPONENT command)

if(KERNELSCOPE_WINDOW)
    install(FILES resources/desktop/kernelscope.desktop DESTINATION share/applications COMPONENT window)
    install(FILES resources/desktop/kernelscope.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT window)
    install(FILES resources/icon.png DESTINATION share/icons/hicolor/128x128/apps RENAME kernelscope.png COMPONENT window)
    execute_process(COMMAND gzip -9nc INPUT_FILE ${PROJECT_SOURCE_DIR}/resources/desktop/kernelscope-ui.1
        OUTPUT_FILE ${generated}/kernelscope-ui.1.gz)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS resources/desktop/kernelscope-ui.1)
    install(FILES ${generated}/kernelscope-ui.1.gz DESTINATION share/man/man1 COMPONENT window)
endif()

install(CODE "set(program $<TARGET_FILE:kernelscope>)
    set(unwinder ${UNWINDER})
    set(private_libraries ${private_libraries})
    set(documents ${documents})
    include(${CMAKE_CURRENT_LIST_DIR}/InstallRuntime.cmake)" COMPONENT runtime EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME kernelscope)
set(CPACK_PACKAGE_CONTACT "Kernelscope developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU trace viewer, kernel benchmark and autotuner")
set(CPACK_PACKAGE_DESCRIPTION "Shows where a GPU program's time goes and which kernel to fix, races a
kernel's configs on a local or remote GPU, and says whether a change helped.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME kernelscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libunwind8)
if(KERNELSCOPE_WINDOW)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", qt6-qpa-plugins")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, openssh-client, python3")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageKinds.cmake)
include(CPack)
