boxgate_part(launch USES host records)
