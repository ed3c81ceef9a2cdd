# A user's project, which tests/packaging/run copies beside the examples.
cmake_minimum_required(VERSION 3.13)
project(jobs C)

find_package(miniml 99 QUIET)
if(miniml_FOUND)
  message(FATAL_ERROR "miniml ${miniml_VERSION} was taken for version 99")
endif()
find_package(miniml 0.1 REQUIRED)

add_executable(breast_cancer breast_cancer.c)
target_link_libraries(breast_cancer miniml::miniml)

add_executable(reduce_2000_to_50 reduce_2000_to_50.c)
target_link_libraries(reduce_2000_to_50 miniml::static)
