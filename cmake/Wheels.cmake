# What the wheels have beyond an installation. auditwheel adds the libraries that these files link.

if(NOT SKBUILD_PROJECT_VERSION STREQUAL PROJECT_VERSION)
    message(FATAL_ERROR "pyproject.toml has version ${SKBUILD_PROJECT_VERSION}, and the project ${PROJECT_VERSION}")
endif()

# The recorder loads this one itself.
file(REAL_PATH ${UNWINDER} unwinder)
install(PROGRAMS ${unwinder} DESTINATION ${private_libraries} RENAME libunwind.so.8 COMPONENT command)
install_licences(command libdw-dev libisal-dev libmuparser-dev libre2-dev libsqlite3-dev libunwind8 libutf8proc-dev
    libzstd-dev libbz2-1.0 liblzma5 libstdc++6 zlib1g)

if(KERNELSCOPE_WINDOW)
    set(QT_PLUGINS "" CACHE PATH "The plugins of the Qt that the window's wheel carries")
    # Qt looks for them beside the program.
    install(PROGRAMS ${QT_PLUGINS}/platforms/libqxcb.so ${QT_PLUGINS}/platforms/libqoffscreen.so
        DESTINATION bin/platforms COMPONENT window)
    install(PROGRAMS ${QT_PLUGINS}/platforminputcontexts/libcomposeplatforminputcontextplugin.so
        DESTINATION bin/platforminputcontexts COMPONENT window)
    install_licences(window libicu72 libdbus-1-3 libegl1 libx11-xcb1 libxkbcommon0 libxcb1 libxcb-icccm4 libxcb-image0
        libxcb-keysyms1 libxcb-render-util0 libxcb-util1 libxcb-cursor0)
    install(FILES /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-3 DESTINATION ${documents}/licences
        COMPONENT window)
endif()
