# cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/the/archive/is/unpacked && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(validate CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(spirule REQUIRED)
find_package(Threads REQUIRED)

foreach(linkage static shared)
  add_executable(validate-${linkage} validate.cpp)
  target_link_libraries(validate-${linkage} PRIVATE spirule::${linkage} Threads::Threads)
endforeach()
