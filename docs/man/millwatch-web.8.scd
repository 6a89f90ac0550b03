millwatch-web(8)

# NAME

millwatch-web - serve the dashboard and metrics of millwatch

# DESCRIPTION

*millwatch web* runs this program, which must be in the same directory.
It is separate so that no other command loads its network libraries. Start it
through that command, or by _millwatch-web.service_.

# SEE ALSO

*millwatch*(1), *millwatch.yaml*(5)
