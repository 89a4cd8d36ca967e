# Each fuzz_NAME.c is a libFuzzer program. `run` builds and runs them.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_custom_target(fuzzers)
foreach(file IN LISTS targets)
  get_filename_component(name "${file}" NAME_WE)
  add_executable(${name} "${file}")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${name} PRIVATE tn_files)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
target_compile_definitions(fuzz_tuning PRIVATE
  TN_DEMO="${PROJECT_SOURCE_DIR}/harness/demo/upscale2x.onnx")
