# A C++ compiler with Downhaul's rules in it:
#   cmake -S examples/cmake -B build -DMLIR_DIR=/usr/lib/llvm-22/lib/cmake/mlir && cmake --build build
#   build/my-opt examples/cmake/program.mlir --lower-act --simplify
cmake_minimum_required(VERSION 3.20)
project(my-opt LANGUAGES C CXX)

set(DOWNHAUL_DIR "${PROJECT_SOURCE_DIR}/../.." CACHE PATH "A checkout of Downhaul")
set(CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds the rules")

find_package(MLIR REQUIRED CONFIG)

if(CMAKE_BUILD_TYPE MATCHES "Rel")
  set(cargo_flags --release)
  set(rules_library "${CARGO_TARGET_DIR}/release/libmy_rules.so")
else()
  set(rules_library "${CARGO_TARGET_DIR}/debug/libmy_rules.so")
endif()

# Cargo knows best whether anything has changed, so it is always asked.
add_custom_target(build_rules
  COMMAND cargo build ${cargo_flags} --target-dir "${CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/rules"
  BYPRODUCTS "${rules_library}"
  USES_TERMINAL VERBATIM)

add_library(my_rules SHARED IMPORTED)
set_target_properties(my_rules PROPERTIES IMPORTED_LOCATION "${rules_library}" IMPORTED_NO_SONAME ON)
target_include_directories(my_rules INTERFACE "${DOWNHAUL_DIR}/plugin/include" ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(my_rules INTERFACE MLIR LLVM)
add_dependencies(my_rules build_rules)

add_executable(my-opt my-opt.cpp)
target_compile_features(my-opt PRIVATE cxx_std_17)
target_link_libraries(my-opt PRIVATE my_rules)
