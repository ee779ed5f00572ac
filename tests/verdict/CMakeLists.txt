# What test_random_histories.py needs besides boxgate itself.
add_executable(standings_driver programs/standings.c)
target_link_libraries(standings_driver PRIVATE boxgate_verdict)
add_executable(board_driver programs/board.c)
target_link_libraries(board_driver PRIVATE boxgate_gate)

add_library(obedient_provider MODULE programs/obedient_provider.c)
target_link_libraries(obedient_provider PRIVATE boxgate::static)
add_library(wrong_date MODULE programs/wrong_date.c)
target_link_libraries(wrong_date PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(wrong_date PRIVATE _GNU_SOURCE)
