boxgate_part(bench USES scenario)
