cmake_minimum_required(VERSION 3.16)
project(outside CXX)

find_package(stanfuse 0.2 REQUIRED)

add_executable(tutorial "${SOURCE}")
target_link_libraries(tutorial PRIVATE stanfuse::stanfuse)
add_custom_command(TARGET tutorial POST_BUILD COMMAND stanfuse::command --version)
