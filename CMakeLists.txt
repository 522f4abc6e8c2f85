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

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS cpp/*.cpp)

# A static nanobind in a domain of its own shares no state with a host's copy.
nanobind_add_module(
  _native NB_STATIC STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN mlir_passes
  ${SOURCES})
target_include_directories(_native PRIVATE cpp)
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow -Wconversion
                       $<$<BOOL:${MLIR_PASSES_WERROR}>:-Werror>)

install(TARGETS _native LIBRARY DESTINATION mlir_passes)
