file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(texelnet-view ${sources})
target_include_directories(texelnet-view SYSTEM PRIVATE
  "${PROJECT_BINARY_DIR}/glad/include" "${TN_STB_INCLUDE_DIR}")
target_link_libraries(texelnet-view PRIVATE tn_files glfw)
file(GLOB shaders CONFIGURE_DEPENDS *.glsl)
tn_embed(texelnet-view viewer_shaders ${shaders})
