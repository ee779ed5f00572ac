boxgate_part(samples USES base)
