# The agent is sent through the board's shell, so it is one small file that needs only the C library.
boxgate_part(agent)
boxgate_program(boxgate-agent libexec/boxgate
                SOURCES program/main.c program/peer.c program/command.c program/eviction.c
                        program/folders.c program/runs.c program/trees.c
                LIBS boxgate_agent)
