boxgate_part(check USES fixture host LIBS ${CMAKE_DL_LIBS})
