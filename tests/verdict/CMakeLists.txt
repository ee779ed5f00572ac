# What the tests of histories need besides boxgate itself.
add_executable(standings_driver programs/standings.c)
target_link_libraries(standings_driver PRIVATE boxgate_analysis)
add_executable(board_driver programs/board.c)
target_link_libraries(board_driver PRIVATE boxgate_gate)

add_library(obedient_provider MODULE programs/obedient_provider.c)
target_link_libraries(obedient_provider PRIVATE boxgate::static)
add_library(wrong_date MODULE programs/wrong_date.c)
target_link_libraries(wrong_date PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(wrong_date PRIVATE _GNU_SOURCE)

foreach(broken 0 1)
  add_library(dec_${broken} SHARED programs/dec.c)
  target_compile_definitions(dec_${broken} PRIVATE BROKEN=${broken})
  set_target_properties(dec_${broken} PROPERTIES OUTPUT_NAME dec
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/dec-${broken}")
endforeach()
add_library(linked_provider MODULE programs/obedient_provider.c)
target_link_options(linked_provider PRIVATE LINKER:--no-as-needed)
target_link_libraries(linked_provider PRIVATE boxgate::static dec_0)
set_target_properties(linked_provider PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
