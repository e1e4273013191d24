# The module that glibc's loader runs under `fpcc exec`. It lives in every process there, before any C library does,
# so it links nothing and is never instrumented.
file(GLOB hook_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(fpcc-overlay MODULE ${hook_sources})
target_compile_options(fpcc-overlay PRIVATE -O2 -ffreestanding -fno-stack-protector -fno-sanitize=all -fno-lto
                                            -fvisibility=hidden -U_FORTIFY_SOURCE)
target_link_options(fpcc-overlay PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)
set_target_properties(fpcc-overlay PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/fpcc)
add_dependencies(fpcc-cli fpcc-overlay)
install(TARGETS fpcc-overlay LIBRARY DESTINATION ${root}/libexec/fpcc)
