# This also builds on its own, against an installed texelnet.
cmake_minimum_required(VERSION 3.21)
project(texelnet-example LANGUAGES C)

if(NOT TARGET texelnet::texelnet)
  find_package(texelnet 0.1 REQUIRED)
endif()
add_executable(texelnet-example example.c)
target_link_libraries(texelnet-example PRIVATE texelnet::texelnet EGL GLESv2)
