cmake_minimum_required(VERSION 3.22)
project(program LANGUAGES CXX)

find_package(gmplab REQUIRED)

add_executable(on-this-host main.cpp)
target_link_libraries(on-this-host PRIVATE gmplab::gmplab)

add_executable(simulated main.cpp)
target_link_libraries(simulated PRIVATE gmplab::sim)
