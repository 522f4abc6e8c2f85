cmake_minimum_required(VERSION 3.26...4.1)
project(mlir_passes LANGUAGES CXX)

option(MLIR_PASSES_WERROR "Treat compiler warnings as errors" OFF)
option(MLIR_PASSES_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

if(MLIR_PASSES_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=address,undefined)
endif()

# A static nanobind in a domain of its own shares no state with a host's copy.
nanobind_add_module(
  _native NB_STATIC STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN mlir_passes
  cpp/api.cpp
  cpp/gil.cpp
  cpp/module.cpp
  cpp/ir/fingerprint.cpp
  cpp/ir/hook.cpp
  cpp/ir/links.cpp
  cpp/ir/visitor.cpp
  cpp/ir/walk.cpp
  cpp/passes/descriptors.cpp
  cpp/passes/diagnostics.cpp
  cpp/passes/last_words.cpp
  cpp/passes/manager.cpp
  cpp/passes/nesting.cpp
  cpp/runtime/async.cpp
  cpp/runtime/call.cpp
  cpp/runtime/libc.cpp
  cpp/runtime/runner.cpp)
target_include_directories(_native PRIVATE cpp)
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow -Wconversion
                       $<$<BOOL:${MLIR_PASSES_WERROR}>:-Werror>)

install(TARGETS _native LIBRARY DESTINATION mlir_passes)
