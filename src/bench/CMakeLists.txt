boxgate_part(bench USES replay)
