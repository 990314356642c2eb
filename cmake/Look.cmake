# Compiles the fonts and icons into a target, so that the window looks the same on every machine.

find_path(INTER_FONTS Inter-Regular.otf PATHS /usr/share/fonts/opentype/inter REQUIRED)
find_path(MONO_FONTS JetBrainsMono-Regular.ttf PATHS /usr/share/fonts/truetype/jetbrains-mono REQUIRED)
find_path(BOOTSTRAP_ICONS speedometer2.svg PATHS /usr/share/bootstrap-icons/svg REQUIRED)
find_program(FONT_PYTHON python3 HINTS /usr/bin REQUIRED DOC "A Python that has fontTools")

function(kernelscope_embed_look target)
    set(tool ${PROJECT_SOURCE_DIR}/scripts/tabular_font.py)
    foreach(weight Regular SemiBold)
        set(font ${CMAKE_CURRENT_BINARY_DIR}/text-${weight}.otf)
        add_custom_command(OUTPUT ${font} DEPENDS ${tool} VERBATIM
            COMMAND ${FONT_PYTHON} ${tool} ${INTER_FONTS}/Inter-${weight}.otf "Kernelscope Text" ${font})
        list(APPEND fonts ${font})
    endforeach()
    qt_add_resources(${target} text PREFIX /fonts BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${fonts})
    qt_add_resources(${target} code PREFIX /fonts BASE ${MONO_FONTS} FILES ${MONO_FONTS}/JetBrainsMono-Regular.ttf)
    file(GLOB icons ${BOOTSTRAP_ICONS}/*.svg)
    qt_add_resources(${target} icons PREFIX /icons BASE ${BOOTSTRAP_ICONS} FILES ${icons})
endfunction()
