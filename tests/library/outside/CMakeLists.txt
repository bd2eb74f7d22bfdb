cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(gcac 0.2 REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE gcac::gcac)
