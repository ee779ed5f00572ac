boxgate_part(report USES analysis)
boxgate_embed(boxgate_report report.css)
