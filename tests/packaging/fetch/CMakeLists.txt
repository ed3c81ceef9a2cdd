# A user's C++ project, which fetches miniml from the git repository at URL.
cmake_minimum_required(VERSION 3.14)
project(jobs CXX)

include(FetchContent)
FetchContent_Declare(miniml GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(miniml)

foreach(job breast_cancer reduce_2000_to_50)
  configure_file(${miniml_SOURCE_DIR}/examples/${job}.c ${job}.cpp COPYONLY)
  add_executable(${job} ${CMAKE_CURRENT_BINARY_DIR}/${job}.cpp)
  target_link_libraries(${job} miniml::miniml)
endforeach()
