find_path(TN_EGL_INCLUDE_DIR EGL/egl.h REQUIRED)
find_library(TN_EGL_LIBRARY EGL REQUIRED)

add_library(tn_headless STATIC headless.c)
target_include_directories(tn_headless PUBLIC .. "${PROJECT_SOURCE_DIR}/src/include")
target_include_directories(tn_headless SYSTEM PRIVATE "${TN_EGL_INCLUDE_DIR}")
target_link_libraries(tn_headless PUBLIC "${TN_EGL_LIBRARY}")
