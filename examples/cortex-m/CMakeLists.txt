cmake_minimum_required(VERSION 3.20)
set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_LIST_DIR}/cortex-m0.cmake" CACHE FILEPATH "")
project(forager C)

include(../../cmake/Treegen.cmake)
treegen_classifier(mushrooms DATA ../mushrooms.csv OUT .. OPTIONS --lang c --lang python)

add_executable(forager.elf main.c board.c)
target_link_libraries(forager.elf PRIVATE mushrooms)
target_compile_options(forager.elf PRIVATE -Os -Wall -Wextra -ffreestanding)
target_link_options(forager.elf PRIVATE -nostdlib -T "${CMAKE_CURRENT_SOURCE_DIR}/board.ld")
