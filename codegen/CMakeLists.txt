file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/emit/standalone/")
add_library(tn_codegen OBJECT ${sources})
target_include_directories(tn_codegen PUBLIC .)
target_link_libraries(tn_codegen PUBLIC tn_plan)

file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/shaders/*.glsl")
tn_embed(tn_codegen kernels ${kernels})
include(emit/embed.cmake)
