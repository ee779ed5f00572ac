boxgate_part(verdict USES records)
