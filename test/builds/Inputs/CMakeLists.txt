# A project that knows nothing of Ferry.
cmake_minimum_required(VERSION 3.18)
project(answer C CXX Fortran)
find_package(OpenMP REQUIRED)

add_library(answer STATIC answer.c)
target_link_libraries(answer PRIVATE OpenMP::OpenMP_C)
add_executable(in_c main.c)
target_link_libraries(in_c PRIVATE answer)
add_executable(in_fortran answer.f90)
target_link_libraries(in_fortran PRIVATE OpenMP::OpenMP_Fortran)
