# A host that takes miniml in by add_subdirectory, for the ports that build with CMake.
cmake_minimum_required(VERSION 3.13)
project(ports C)
add_subdirectory(../.. miniml)

foreach(program self_test same_bits)
  add_executable(${program} ${program}.c)
  target_compile_definitions(${program} PRIVATE _CRT_SECURE_NO_WARNINGS)
  target_link_libraries(${program} miniml::miniml)
endforeach()
