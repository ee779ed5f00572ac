boxgate_part(verdict USES samples)
