boxgate_part(judge USES gate trace)
