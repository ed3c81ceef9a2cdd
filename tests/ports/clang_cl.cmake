# clang-cl for 64-bit Windows, with Wine's headers and libraries in place of Microsoft's.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
find_program(CMAKE_C_COMPILER NAMES clang-cl clang-cl-14)
find_program(CMAKE_AR llvm-lib)
find_program(CMAKE_LINKER lld-link)
find_program(CMAKE_RC_COMPILER llvm-rc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(headers /usr/include/wine/wine)
set(CMAKE_C_FLAGS_INIT "-imsvc${CMAKE_CURRENT_LIST_DIR}/wine -D_UCRT /GS- /Zl /WX")
string(APPEND CMAKE_C_FLAGS_INIT " -imsvc${headers}/msvcrt -imsvc${headers}/windows")
# Wine 8's headers lack the first name, and define the second, which is built into clang.
string(APPEND CMAKE_C_FLAGS_INIT " -Dsig_atomic_t=int -D_InterlockedCompareExchange128=unused")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "/libpath:/usr/lib/x86_64-linux-gnu/wine/x86_64-windows /nodefaultlib /manifest:no")
set(CMAKE_C_STANDARD_LIBRARIES "libucrtbase.a libwinecrt0.a libkernel32.a libntdll.a"
  CACHE STRING "")
