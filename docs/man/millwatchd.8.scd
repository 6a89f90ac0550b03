millwatchd(8)

# NAME

millwatchd - estimate quality and watch machines from Modbus data

# SYNOPSIS

*millwatchd* [*-c* _CONFIG_]

# DESCRIPTION

*millwatchd* polls the devices in its config, records their values, and gives
an estimate for each monitor at every period. It raises alerts, and retrains its
models in a child process of low priority. It never writes to a device, and
listens on no network.

It stays in the foreground and needs neither root nor systemd. Under systemd it
logs to the journal, with each alert's parts in fields of their own; otherwise it
logs to standard error. It is ready as soon as it takes commands, whether or not
any device answers.

Only one service may run on a state directory.

# OPTIONS

*-c*, *--config* _CONFIG_
	The config; see *millwatch.yaml*(5). The default is
	_/etc/millwatch/millwatch.yaml_.

*--version*, *--help*
	Print the version or the usage.

# RELOADING

*systemctl reload millwatch* or *millwatch reload* applies a new config, and keeps
history and the state of alerts. If the config has a mistake, the reload fails with
its message and the old config stays in use. A new *state_dir* needs a restart.

# SIGNALS

*SIGTERM*, *SIGINT*
	Write all waiting data to the disk, and stop.

*SIGHUP*
	It is ignored, because a signal could not report a mistake in the config.

# EXIT STATUS

*0*
	It was stopped.

*1*
	It failed, or another service runs on the state directory. systemd restarts it.

*2*
	The usage or the config is wrong, or the store is damaged, emptied or from a
	newer version. systemd does not restart it.

# FILES

_/etc/millwatch/millwatch.yaml_
	The config.

_/var/lib/millwatch/millwatch.db_
	The store, with its _-wal_ and _-shm_ files. Copy it with *millwatch backup*.

_/var/lib/millwatch/millwatch.confirmed_
	Counts the writes to the store, so that a loss of data is noticed.

_/var/lib/millwatch/control.sock_
	The socket for *millwatch*(1).

The store and the socket are open to the group _millwatch_ only.

# EXAMPLES

Follow the alerts of one monitor, with their explanations, as root or as a member
of the group _systemd-journal_:

	journalctl -fx MILLWATCH_SUBJECT=internal_bond

Keep the store on another disk, after setting *state_dir*:

```
install -d -o millwatch -g millwatch -m 2770 /srv/millwatch
systemctl edit millwatch    # [Service] ReadWritePaths=/srv/millwatch
```

# SEE ALSO

*millwatch*(1), *millwatch.yaml*(5), *journalctl*(1), and the guides in
_/usr/share/doc/millwatch_.
