cmake_minimum_required(VERSION 3.18)
project(fpcc VERSION 0.1.0 LANGUAGES C DESCRIPTION "Build with frame pointers, check binaries, prove stacks whole")

option(FPCC_TESTS "Build the unit tests and fuzz replays" OFF)
option(FPCC_WERROR "Treat warnings as errors" OFF)
option(FPCC_STATIC "Link the commands statically, as wrapper/packaging/release.sh does" OFF)
option(FPCC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FPCC_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(FPCC_FUZZ "Build the libFuzzer targets (needs Clang, FPCC_TESTS and FPCC_SANITIZE)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 FPCC_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -fno-omit-frame-pointer -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)
include_directories(wrapper)
if(FPCC_WERROR)
  add_compile_options(-Werror)
endif()
if(FPCC_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(FPCC_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
if(FPCC_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw libarchive jansson zlib libzstd liblzma nettle
                  yaml-0.1)
find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# Sets `variable` to the C files under the given folders.
function(sources_of variable)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# What the shim may link: libc and inih only.
sources_of(core_sources wrapper/base wrapper/config wrapper/sysconfig wrapper/policy wrapper/buildlog)
add_library(fpcc_core STATIC ${core_sources})
target_include_directories(fpcc_core PRIVATE ${INIH_INCLUDE_DIRS})

sources_of(cli_sources wrapper/cli)
sources_of(tool_sources wrapper)
list(REMOVE_ITEM tool_sources ${core_sources} ${cli_sources})
list(FILTER tool_sources EXCLUDE REGEX /wrapper/rebuild/placements/overlay/hook/)

# Makes a text file part of the program, as the string `symbol`.
function(embed symbol file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT embedded/${symbol}.c CONTENT "const unsigned char ${symbol}[] = {${bytes}0};\n")
  set(tool_sources ${tool_sources} ${PROJECT_BINARY_DIR}/embedded/${symbol}.c PARENT_SCOPE)
endfunction()
embed(EMBEDDED_RECIPES wrapper/package/recipes.ini)
embed(EMBEDDED_PROBE wrapper/rebuild/compare/probe.py)
embed(EMBEDDED_INSTALLER wrapper/rebuild/sources/installer.py)

add_library(fpcc_tools STATIC ${tool_sources})
target_include_directories(fpcc_tools SYSTEM PUBLIC ${ZYDIS_INCLUDE_DIR})
# libstdc++ is there for __cxa_demangle alone.
if(FPCC_STATIC)
  # Named here, since pkg-config would add what only libarchive's unused formats need.
  set(libraries -static dw elf archive jansson nettle yaml inih Zydis acl lz4 bz2 lzma zstd z stdc++)
else()
  set(libraries PkgConfig::INIH PkgConfig::TOOL_LIBRARIES ${ZYDIS_LIBRARY} -l:libstdc++.so.6)
endif()
target_link_libraries(fpcc_tools PUBLIC fpcc_core ${libraries} Threads::Threads m)

# The build tree has the installed layout, in which the shim finds the second executable relative to itself.
add_executable(fpcc-cli ${cli_sources})
target_link_libraries(fpcc-cli PRIVATE fpcc_tools)
set_target_properties(fpcc-cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/fpcc)

add_subdirectory(shims)
include(wrapper/packaging/packaging.cmake)
include(wrapper/rebuild/placements/overlay/hook/hook.cmake)
if(FPCC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
