millwatch-publish(8)

# NAME

millwatch-publish - send estimates and alerts to MQTT and an HMI

# DESCRIPTION

*millwatch publish* runs this program, which must be in the same directory.
It is separate so that no other command loads its network libraries. Start it
through that command, or by _millwatch-publish.service_.

# SEE ALSO

*millwatch*(1), *millwatch.yaml*(5)
