# For add_subdirectory and FetchContent. It gives miniml::miniml, a static library unless
# BUILD_SHARED_LIBS is on, and the command as miniml::command. To install, use the Makefile.
cmake_minimum_required(VERSION 3.13...3.25)

file(STRINGS include/miniml.h version REGEX "^#define MINIML_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
string(REPLACE ";" "." version "${version}")
project(miniml VERSION ${version} LANGUAGES C)

option(MINIML_PORTABLE "Keep to ISO C99: no intrinsics, threads or system calls" OFF)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${command_sources})

add_library(miniml ${library_sources})
add_library(miniml::miniml ALIAS miniml)
target_include_directories(miniml PUBLIC include PRIVATE src)
set_target_properties(miniml PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  UNITY_BUILD OFF # the sources' private names would clash
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
if(WIN32 AND BUILD_SHARED_LIBS)
  target_compile_definitions(miniml PRIVATE "MINIML_API=__declspec(dllexport)")
endif()

# A host builds the command only if it asks for it.
add_executable(miniml_command ${command_sources})
add_executable(miniml::command ALIAS miniml_command)
target_include_directories(miniml_command PRIVATE src)
target_link_libraries(miniml_command PRIVATE miniml)
set_target_properties(miniml_command PROPERTIES OUTPUT_NAME miniml UNITY_BUILD OFF)
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set_target_properties(miniml_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# These follow the host's flags, so that its fast maths cannot change a model's bits.
if(MSVC)
  set(flags /fp:precise)
  if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
    list(APPEND flags /std:c11) # for `restrict`
  endif()
  if(CMAKE_C_COMPILER_ID STREQUAL "MSVC" AND CMAKE_C_COMPILER_ARCHITECTURE_ID STREQUAL "x64")
    # Or it would mix in SSE instructions, which stall beside AVX.
    set_source_files_properties(src/kernels/avx2.c src/kernels/avx512.c PROPERTIES
      COMPILE_OPTIONS /arch:AVX2)
  endif()
elseif(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  set(flags -fno-fast-math -fno-unsafe-math-optimizations -ffp-contract=off)
  if(MINGW)
    list(APPEND flags -fno-lto) # it would part the kernels from the fix in vector_x86.h
  endif()
else()
  set(flags "")
endif()

# With no build type and no level of the host's own, CMake would not optimise at all.
if(NOT CMAKE_C_FLAGS MATCHES "(^| )[-/]O")
  list(APPEND flags "$<$<CONFIG:>:-O2>")
endif()

foreach(target miniml miniml_command)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS ON)
  target_compile_options(${target} PRIVATE ${flags})
  target_compile_definitions(${target} PRIVATE
    $<$<NOT:$<CONFIG:Debug>>:NDEBUG> $<$<BOOL:${MINIML_PORTABLE}>:MINIML_PORTABLE>)
endforeach()

if(NOT WIN32)
  target_link_libraries(miniml PUBLIC m)
endif()
if(UNIX AND NOT MINIML_PORTABLE)
  set(THREADS_PREFER_PTHREAD_FLAG ON)
  find_package(Threads REQUIRED)
  target_link_libraries(miniml PRIVATE ${CMAKE_THREAD_LIBS_INIT})
endif()
