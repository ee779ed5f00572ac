boxgate_part(gate USES options fixture launch evidence trace)
file(GLOB recording_sources CONFIGURE_DEPENDS recording/*.c)
target_sources(boxgate_gate PRIVATE ${recording_sources})
