# Run as a script, writes the files INPUTS into OUTPUT.c and OUTPUT.h as arrays that end in a zero
# byte: conv.glsl becomes tn_file_conv_glsl. Included, it defines tn_embed, which does so at build
# time. Arrays, because C only promises string literals of 4,095 characters.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(tn_embed target name)
    set(output "${PROJECT_BINARY_DIR}/generated/${name}")
    add_custom_command(
      OUTPUT "${output}.c" "${output}.h"
      COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DINPUTS=${ARGN}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Embedding ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}.c" "${output}.h")
    target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/generated")
  endfunction()
  return()
endif()

set(header "#pragma once\n")
set(source "#include \"${OUTPUT}.h\"\n#include <stddef.h>\n")
foreach(input IN LISTS INPUTS)
  get_filename_component(name "${input}" NAME)
  string(MAKE_C_IDENTIFIER "tn_file_${name}" symbol)
  file(READ "${input}" hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(APPEND header "extern const char ${symbol}[];\n")
  string(APPEND source "const char ${symbol}[] = {${bytes}0};\n")
endforeach()
file(WRITE "${OUTPUT}.h" "${header}")
file(WRITE "${OUTPUT}.c" "${source}")
