boxgate_part(evidence USES verdict)
target_sources(boxgate_evidence PRIVATE archive/sources.c)
add_subdirectory(archive)
