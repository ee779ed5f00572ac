boxgate_part(check USES fixture host LIBS m ${CMAKE_DL_LIBS})
target_sources(boxgate_check PRIVATE python/interpreter.c python/preload.c python/provider.c)
boxgate_embed(boxgate_check python/host.py python/probe.py)
