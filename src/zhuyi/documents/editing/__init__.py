"""These are the parts that formats share to find text units and to write their translations."""
