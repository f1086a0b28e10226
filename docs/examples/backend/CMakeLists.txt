cmake_minimum_required(VERSION 3.21)
project(Dsp LANGUAGES C)

find_package(Part REQUIRED)
add_executable(dsp dsp.c)
target_link_libraries(dsp PRIVATE Part::Part)
