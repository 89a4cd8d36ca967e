file(GLOB plan_sources CONFIGURE_DEPENDS plan/*.c)
add_library(tn_plan OBJECT ${plan_sources})
target_include_directories(tn_plan PUBLIC include .)
