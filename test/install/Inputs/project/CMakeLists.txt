cmake_minimum_required(VERSION 3.18)
project(ThreeLanguages C CXX Fortran)
find_package(Ferry 0.1 REQUIRED)

add_library(archived STATIC archived.c)
add_library(shared SHARED shared.cpp)
add_executable(in_fortran in_fortran.f90)
ferry_offload(archived shared in_fortran)
target_link_libraries(in_fortran PRIVATE archived)

# It has no target region of its own, and is linked as C++ with an archive of C.
add_executable(caller caller.cpp)
target_link_libraries(caller PRIVATE archived shared Ferry::ferry)
