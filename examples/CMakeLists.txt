# cmake -S examples -B build -DCMAKE_C_COMPILER=clang-22 -DCMAKE_PREFIX_PATH=PREFIX [-DFERRY_FOR=sm_90]
cmake_minimum_required(VERSION 3.18)
project(FerryExamples C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Ferry REQUIRED)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE m)
ferry_offload(heat)

find_package(MPI)
if(MPI_FOUND)
  add_executable(halo halo.c)
  target_link_libraries(halo PRIVATE MPI::MPI_C m)
  ferry_offload(halo)
endif()
